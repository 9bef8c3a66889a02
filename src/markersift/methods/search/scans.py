"""Cheap passes over whole families of terms, each a matrix product with the residual.

A scan's scores are rough z values that only pick candidates; `evidence` judges those. Residuals have the shape
(outputs, samples) and are standardised. A term scores the best of its outputs.
"""

from math import comb, prod
from typing import NamedTuple

import torch
from torch import Tensor

from markersift.methods.search.features import BLOCK_VALUES, CURVES, FIRST_CURVE, LINE, SIZE, Features, as_terms, runs

_ROWS = 2048


class Found(NamedTuple):
    """A scan's best terms and their scores, best first, and how many terms it tried."""

    terms: Tensor
    scores: Tensor
    tried: int


class _Best:
    """The largest absolute entries of a matrix that arrives in blocks.

    Here and in the scans, results go into room made beforehand. Small arrays kept between large temporary ones would
    fragment the heap to many times the size of the data.
    """

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.floor, self.held = count, 0.0, 0
        self.values = torch.empty(3 * count, device=device)
        self.names = torch.empty((3 * count, 2), dtype=torch.long, device=device)

    def offer(self, block: Tensor, row_names: Tensor, column_names: Tensor) -> None:
        """Take a block of shape (outputs, rows, columns), which is overwritten."""
        block = block[0].abs_() if len(block) == 1 else block.abs_().amax(0)
        # Once the floor is high, few rows reach it, and a row's maximum is far cheaper than a search of it.
        rows = (block.amax(1) > self.floor).nonzero()[:, 0]
        entries = block[rows].flatten()
        places = (entries > self.floor).nonzero()[:, 0]
        if len(places) > self.count:
            places = places[entries[places].topk(self.count, sorted=False).indices]
        room = slice(self.held, self.held + len(places))
        self.values[room] = entries[places]
        self.names[room, 0] = row_names[rows[places // len(column_names)]]
        self.names[room, 1] = column_names[places % len(column_names)]
        self.held = room.stop
        if self.held >= (2 if self.floor else 1) * self.count:
            self.floor = float(self.result()[0][-1])

    def result(self) -> tuple[Tensor, Tensor]:
        """The entries, largest first, and the names of their row and column."""
        best = self.values[: self.held].argsort(descending=True, stable=True)[: self.count]
        self.held = len(best)
        self.values[: self.held], self.names[: self.held] = self.values[best], self.names[best]
        return self.values[: self.held], self.names[: self.held]


def line_covariances(features: Features, residuals: Tensor) -> Tensor:
    """Every line's covariance with residuals (rows, samples), of shape (features, rows)."""
    covariances = residuals.new_empty(features.count, len(residuals))
    for block in features.blocks():
        covariances[block] = features.form(LINE, block) @ residuals.T
    return covariances / features.samples


def scan_curves(features: Features, residual: Tensor, among: Tensor, keep: int) -> Found:
    """Each feature of `among` alone, in its best curve. Sums by level make all the curves cost one pass."""
    curves, scores, forms = CURVES.to(features.device), residual.new_empty(len(among)), torch.empty_like(among)
    for block in runs(len(among), max(2, BLOCK_VALUES // max(features.samples, 256))):
        levels = features.levels_of(among[block]).long().add_(128)
        counts, *sums = (
            residual.new_zeros(len(levels), 256).scatter_add_(1, levels, weights.expand_as(levels))
            for weights in (torch.ones_like(residual[0]), *residual)
        )
        spread = counts @ curves.square().T - (counts @ curves.T).square() / features.samples
        z = (torch.stack(sums) @ curves.T).abs().amax(0) * torch.where(spread > 0.1, spread.rsqrt(), 0)
        scores[block], forms[block] = z.max(1)
    best = scores.argsort(descending=True, stable=True)[:keep]
    numbers = (forms + FIRST_CURVE) * features.count + among
    return Found(as_terms(numbers[best]), scores[best], len(among) * len(curves))


def scan_partners(
    features: Features, residual: Tensor, anchors: Tensor, among: Tensor, forms: tuple[int, ...], keep: int
) -> Found:
    """Each of the terms `anchors`, times each form of each feature of `among`."""
    best, positions = _Best(keep, features.device), torch.arange(len(anchors), device=features.device)
    width = min(max(256, BLOCK_VALUES // features.samples), 1024)
    # Each lot of anchors costs a pass over the table, so lots are as large as a quarter of the table's memory allows.
    lot = min(max(16 * BLOCK_VALUES // features.samples, features.count // 4, 16), 1024) // len(residual) + 1
    room = residual.new_empty(min(lot, len(anchors)), *residual.shape)
    for chosen in positions.split(lot):
        for part in runs(len(chosen), max(2, BLOCK_VALUES // features.samples)):
            room[part] = features.products(anchors[chosen[part]])[:, None] * residual
        weights = room[: len(chosen)].flatten(0, 1)
        weights /= torch.linalg.vector_norm(weights, dim=1, keepdim=True).clamp(min=1e-10)
        for block in among.split(width):
            for form in forms:
                sums = residual.new_zeros(len(weights), len(block))
                for rows in runs(features.samples, _ROWS):
                    sums.addmm_(weights[:, rows], features.form(form, block, rows).T)
                best.offer(
                    sums.view(len(chosen), len(residual), -1).transpose(0, 1), chosen, form * features.count + block
                )
    scores, names = best.result()
    terms = as_terms(torch.column_stack([anchors[names[:, 0]], names[:, 1]]))
    return Found(terms, scores, len(anchors) * len(among) * len(forms))


def scan_pairs(
    features: Features, residual: Tensor, order: Tensor, leading: int, keep: int, keep_sized: int
) -> list[Found]:
    """The first `leading` features of `order` in pairs with all of it, as blocks of half of Xᵀ diag(r) X.

    Gives the best `keep` products of two lines and, unless `keep_sized` is zero, the best that have a size in them.
    """
    lines, sized = _Best(keep, features.device), _Best(keep_sized, features.device)
    forms, width = (LINE, SIZE) if keep_sized else (LINE,), 512 if len(order) > 2048 else 256
    blocks = [*order[:leading].split(width), *(order[leading:].split(width) if leading < len(order) else ())]
    residual = residual * features.samples**-0.5
    room = residual.new_empty(4 * len(residual) * width * width)
    for index, first in enumerate(blocks[: -(-leading // width)]):
        for second in blocks[index:]:
            same = second is first
            pairings = [(one, other) for one in forms for other in forms if one <= other or not same]
            shape = len(pairings), len(residual) * len(first), len(second)
            sums = room[: prod(shape)].view(shape)
            for rows in runs(features.samples, _ROWS):
                right = [features.form(form, second, rows) for form in forms]
                left = right if same else [features.form(form, first, rows) for form in forms]
                left = [(values * residual[:, None, rows]).flatten(0, 1) for values in left]
                for total, (one, other) in zip(sums, pairings, strict=True):
                    total.addmm_(left[one], right[other].T, beta=bool(rows.start))
            for total, (one, other) in zip(sums, pairings, strict=True):
                total = total.view(len(residual), len(first), len(second))
                if same:
                    total.diagonal(dim1=1, dim2=2).zero_()
                    total = total.triu_() if one == other else total
                best = lines if one == other == LINE else sized
                best.offer(total, one * features.count + first, other * features.count + second)
    pairs = comb(len(order), 2) - comb(len(order) - leading, 2)
    results = [(best.result(), kinds) for best, kinds in ((lines, 1), (sized, 3)) if best.count]
    return [Found(as_terms(names), scores, pairs * kinds) for (scores, names), kinds in results]
