"""Cheap passes over whole families of terms, each a matrix product with the residual.

A scan's rough z values only pick candidates, which `score_tests` then judges. Residuals have the shape
(outputs, samples) and are standardised. A term counts at the best of its outputs.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from markersift.methods.search.features import BLOCK_VALUES, Features, slices
from markersift.methods.search.largest import LargestEntries
from markersift.methods.search.terms import CURVES, FIRST_CURVE, LEVEL_COUNT, LINE, ZERO_LEVEL, as_terms
from markersift.network.standard_scores import NEGLIGIBLE

SAMPLES_A_PRODUCT = 2048
"""Saves memory: sums over more samples than this are made in parts."""

# These only save time and memory. Matrix products are slow on narrow blocks, and wide ones need large buffers.
_NARROWEST_BLOCK = 256
_WIDEST_BLOCK = 1024
_FEWEST_ANCHORS_A_CHUNK = 16
_MOST_ANCHORS_A_CHUNK = 1024
_BLOCKS_A_CHUNK = 16
_BYTES_A_FLOAT = 4
# A curve whose sum of squares is below this is flat over the feature's values, and gets a z of zero.
_LEAST_SUM_OF_SQUARES = 0.1


class ScanResult(NamedTuple):
    """A scan's best terms and their rough z values, best first, and how many terms it tried."""

    terms: Tensor
    rough_z: Tensor
    tried: int

    def best(self, count: int) -> "ScanResult":
        """The same with at most `count` terms."""
        return ScanResult(self.terms[:count], self.rough_z[:count], self.tried)


def line_covariances(features: Features, residuals: Tensor) -> Tensor:
    """Every line's covariance with residuals (rows, samples), of shape (features, rows)."""
    covariances = residuals.new_empty(features.count, len(residuals))
    for block in features.blocks():
        covariances[block] = features.form(LINE, block) @ residuals.T
    return covariances / features.samples


def _sums_by_level(levels: Tensor, values: Tensor) -> Tensor:
    """For each feature of `levels` (features, samples), the sum of `values` (samples,) at each of its levels."""
    sums = values.new_zeros(len(levels), LEVEL_COUNT)
    return sums.scatter_add_(1, levels, values.expand_as(levels))


def scan_curves(features: Features, residual: Tensor, among: Tensor, keep: int) -> ScanResult:
    """Each feature of `among` alone, in its best curve. Sums by level make all the curves cost one pass."""
    curves = CURVES.to(features.device)
    rough_z = residual.new_empty(len(among))
    best_curves = torch.empty_like(among)
    width = max(2, BLOCK_VALUES // max(features.samples, LEVEL_COUNT))
    for block in slices(len(among), width):
        levels = features.levels_of(among[block]).long().add_(ZERO_LEVEL)
        counts = _sums_by_level(levels, torch.ones_like(residual[0]))
        residual_sums = torch.stack([_sums_by_level(levels, output) for output in residual])
        sums_of_squares = counts @ curves.square().T - (counts @ curves.T).square() / features.samples
        scale = torch.where(sums_of_squares > _LEAST_SUM_OF_SQUARES, sums_of_squares.rsqrt(), 0)
        z_by_curve = (residual_sums @ curves.T).abs().amax(0) * scale
        rough_z[block], best_curves[block] = z_by_curve.max(1)
    best = rough_z.argsort(descending=True, stable=True)[:keep]
    factors = features.factor_numbers(FIRST_CURVE + best_curves, among)
    return ScanResult(as_terms(factors[best]), rough_z[best], len(among) * len(curves))


def _anchors_a_chunk(features: Features, outputs: int) -> int:
    """Each chunk costs a pass over the table, so its floats may take as much memory as the table's own bytes."""
    rows = max(
        _BLOCKS_A_CHUNK * BLOCK_VALUES // features.samples,
        features.count // _BYTES_A_FLOAT,
        _FEWEST_ANCHORS_A_CHUNK,
    )
    return min(rows, _MOST_ANCHORS_A_CHUNK) // outputs + 1


def _weigh_residual(features: Features, residual: Tensor, anchors: Tensor, buffer: Tensor) -> Tensor:
    """Each anchor times the residual, at unit length, as a view of `buffer` of shape (anchors × outputs, samples)."""
    for part in slices(len(anchors), max(2, BLOCK_VALUES // features.samples)):
        buffer[part] = features.products(anchors[part])[:, None] * residual
    weights = buffer[: len(anchors)].flatten(0, 1)
    weights /= torch.linalg.vector_norm(weights, dim=1, keepdim=True).clamp(min=NEGLIGIBLE)
    return weights


def scan_partners(
    features: Features, residual: Tensor, anchors: Tensor, among: Tensor, forms: tuple[int, ...], keep: int
) -> ScanResult:
    """Each of the terms `anchors`, times each form of each feature of `among`."""
    largest = LargestEntries(keep, features.device)
    width = min(max(_NARROWEST_BLOCK, BLOCK_VALUES // features.samples), _WIDEST_BLOCK)
    chunk_size = _anchors_a_chunk(features, len(residual))
    buffer = residual.new_empty(min(chunk_size, len(anchors)), *residual.shape)
    for chunk in torch.arange(len(anchors), device=features.device).split(chunk_size):
        weights = _weigh_residual(features, residual, anchors[chunk], buffer)
        for block in among.split(width):
            for form in forms:
                sums = residual.new_zeros(len(weights), len(block))
                for rows in slices(features.samples, SAMPLES_A_PRODUCT):
                    sums.addmm_(weights[:, rows], features.form(form, block, rows).T)
                by_output = sums.view(len(chunk), len(residual), -1).transpose(0, 1)
                largest.offer(by_output, chunk, features.factor_numbers(form, block))
    rough_z, labels = largest.result()
    anchor_positions, partners = labels.T
    terms = as_terms(torch.column_stack([anchors[anchor_positions], partners]))
    return ScanResult(terms, rough_z, len(anchors) * len(among) * len(forms))
