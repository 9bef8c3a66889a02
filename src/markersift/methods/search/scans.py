"""Cheap passes over whole families of terms, each a matrix product with the residual.

A scan's scores are rough z values that only pick candidates; `evidence` judges those. Residuals have the shape
(outputs, samples) and are standardised. A term scores the best of its outputs.
"""

from math import comb
from typing import NamedTuple

import torch
from torch import Tensor

from markersift.methods.search.features import BLOCK_VALUES, CURVES, FIRST_CURVE, LINE, SIZE, Features, as_terms

_ROWS = 2048


class Found(NamedTuple):
    """A scan's best terms and their scores, best first, and how many terms it tried."""

    terms: Tensor
    scores: Tensor
    tried: int


class _Best:
    """The largest absolute entries of a matrix that arrives in blocks."""

    def __init__(self, count: int) -> None:
        self.count, self.floor, self.held = count, 0.0, 0
        self.parts: list[tuple[Tensor, Tensor, Tensor]] = []

    def offer(self, block: Tensor, row_names: Tensor, column_names: Tensor) -> None:
        """Take a block of shape (outputs, rows, columns), which is overwritten."""
        block = block[0].abs_() if len(block) == 1 else block.abs_().amax(0)
        if not self.floor and block.numel() > 4 * self.count:
            self.floor = 0.999 * float(block.flatten().topk(self.count, sorted=False).values.min())
        # Once the floor is high, few rows reach it, and a row's maximum is far cheaper than a search of it.
        rows = (block.amax(1) > self.floor).nonzero()[:, 0]
        within, columns = (block[rows] > self.floor).nonzero().T
        rows = rows[within]
        self.parts.append((block[rows, columns], row_names[rows], column_names[columns]))
        self.held += len(rows)
        if self.held > 2 * self.count:
            self.floor = float(self.result()[0][-1])

    def result(self) -> tuple[Tensor, Tensor, Tensor]:
        """The entries, largest first, with the names of their rows and columns."""
        values, rows, columns = (torch.cat(part) for part in zip(*self.parts, strict=True))
        best = values.argsort(descending=True, stable=True)[: self.count]
        self.parts, self.held = [(values[best], rows[best], columns[best])], len(best)
        return self.parts[0]


def line_covariances(features: Features, residuals: Tensor) -> Tensor:
    """Every line's covariance with residuals (rows, samples), of shape (features, rows)."""
    return torch.cat([features.form(LINE, block) @ residuals.T for block in features.blocks()]) / features.samples


def scan_curves(features: Features, residual: Tensor, among: Tensor, keep: int) -> Found:
    """Each feature of `among` alone, in its best curve. Sums by level make all the curves cost one pass."""
    curves, scores, forms = CURVES.to(features.device), [], []
    for block in among.split(max(16, BLOCK_VALUES // max(features.samples, 256))):
        levels = features.levels[block].long().add_(128)
        counts, *sums = (
            residual.new_zeros(len(block), 256).scatter_add_(1, levels, weights.expand_as(levels))
            for weights in (torch.ones_like(residual[0]), *residual)
        )
        spread = counts @ curves.square().T - (counts @ curves.T).square() / features.samples
        z = (torch.stack(sums) @ curves.T).abs().amax(0) * torch.where(spread > 0.1, spread.rsqrt(), 0)
        scores.append(z.amax(1))
        forms.append(z.argmax(1) + FIRST_CURVE)
    best = torch.cat(scores).argsort(descending=True, stable=True)[:keep]
    numbers = torch.cat(forms) * features.count + among
    return Found(as_terms(numbers[best]), torch.cat(scores)[best], len(among) * len(curves))


def scan_partners(
    features: Features, residual: Tensor, anchors: Tensor, among: Tensor, forms: tuple[int, ...], keep: int
) -> Found:
    """Each of the terms `anchors`, times each form of each feature of `among`."""
    best, positions = _Best(keep), torch.arange(len(anchors), device=features.device)
    width = int(min(max(256, BLOCK_VALUES // features.samples), 1024))
    for chosen in positions.split(max(16, min(16 * BLOCK_VALUES // residual.numel(), 1024))):
        weights = (features.products(anchors[chosen]) * residual[:, None]).flatten(0, 1)
        weights /= torch.linalg.vector_norm(weights, dim=1, keepdim=True).clamp(min=1e-10)
        for block in among.split(width):
            for form in forms:
                sums = residual.new_zeros(len(weights), len(block))
                for rows in _row_runs(features.samples):
                    sums.addmm_(weights[:, rows], features.form(form, block, rows).T)
                best.offer(sums.view(len(residual), len(chosen), -1), chosen, form * features.count + block)
    scores, anchor, partner = best.result()
    terms = as_terms(torch.column_stack([anchors[anchor], partner]))
    return Found(terms, scores, len(anchors) * len(among) * len(forms))


def _row_runs(samples: int) -> list[slice]:
    return [slice(start, start + _ROWS) for start in range(0, samples, _ROWS)]


def scan_pairs(
    features: Features, residual: Tensor, order: Tensor, leading: int, keep: int, keep_sized: int
) -> list[Found]:
    """The first `leading` features of `order` in pairs with all of it, as blocks of half of Xᵀ diag(r) X.

    Gives the best `keep` products of two lines and, unless `keep_sized` is zero, the best that have a size in them.
    """
    lines, sized = _Best(keep), _Best(keep_sized)
    forms, width = (LINE, SIZE) if keep_sized else (LINE,), 512 if len(order) > 2048 else 256
    blocks = [*order[:leading].split(width), *(order[leading:].split(width) if leading < len(order) else ())]
    residual = residual * features.samples**-0.5
    for index, first in enumerate(blocks[: -(-leading // width)]):
        for second in blocks[index:]:
            same = second is first
            pairings = [(one, other) for one in forms for other in forms if one <= other or not same]
            sums = residual.new_zeros(len(pairings), len(residual) * len(first), len(second))
            for rows in _row_runs(features.samples):
                right = [features.form(form, second, rows) for form in forms]
                left = right if same else [features.form(form, first, rows) for form in forms]
                left = [(values * residual[:, None, rows]).flatten(0, 1) for values in left]
                for total, (one, other) in zip(sums, pairings, strict=True):
                    total.addmm_(left[one], right[other].T)
            for total, (one, other) in zip(sums, pairings, strict=True):
                total = total.view(len(residual), len(first), len(second))
                if same:
                    total.diagonal(dim1=1, dim2=2).zero_()
                    total = total.triu_() if one == other else total
                best = lines if one == other == LINE else sized
                best.offer(total, one * features.count + first, other * features.count + second)
    pairs = comb(len(order), 2) - comb(len(order) - leading, 2)
    results = [(best.result(), kinds) for best, kinds in ((lines, 1), (sized, 3)) if best.count]
    return [Found(as_terms(torch.column_stack(names)), scores, pairs * kinds) for (scores, *names), kinds in results]
