"""The scan of all pairs: half of Xᵀ diag(r) X for the residual r, a block at a time."""

from math import comb

from torch import Tensor

from markersift.methods.search.byte_products import byte_products
from markersift.methods.search.features import Features, slices
from markersift.methods.search.largest import LargestEntries
from markersift.methods.search.scans import BLOCK_WIDTH, ScanResult, anchors_a_pass, weigh_residual
from markersift.methods.search.terms import LINE, as_terms

# Saves time: a block on the diagonal computes each of its pairs twice, so few features go in narrower blocks.
_MOST_FEATURES_IN_NARROW_BLOCKS = 2048


def pair_count(features: int, leading: int) -> int:
    """How many pairs have a member among the `leading` ones of so many `features`."""
    return comb(features, 2) - comb(features - leading, 2)


def scan_pairs(
    features: Features,
    residual: Tensor,
    order: Tensor,
    leading: int,
    keep: int,
    pairings: tuple[tuple[int, int], ...] = ((LINE, LINE),),
    least_z: float = 0,
) -> ScanResult:
    """Pair the first `leading` features of `order` with all that follow them, in each pairing of two forms."""
    largest = LargestEntries(keep, features.device, least_z)
    width = BLOCK_WIDTH if len(order) > _MOST_FEATURES_IN_NARROW_BLOCKS else BLOCK_WIDTH // 2
    blocks_a_pass = max(anchors_a_pass(features, len(residual)) // width, 1)
    for chunk in slices(leading, blocks_a_pass * width):
        numbers = {form: features.factor_numbers(form, order[chunk]) for form, _ in pairings}
        weights = {form: weigh_residual(features, residual, as_terms(numbers[form]), False) for form in numbers}
        following = order[chunk.start :]
        for columns in slices(len(following), width):
            partners = {form: features.form_bytes(form, following[columns]) for form in numbers}
            for rows in slices(min(chunk.stop - chunk.start, columns.stop), width):
                for left, right in pairings:
                    sums = byte_products(weights[left].steps[rows], partners[right])
                    if rows.start == columns.start:  # Each feature meets itself here, and each pair comes twice.
                        sums.transpose(0, 1).triu_(1)
                    partner_numbers = features.factor_numbers(right, following[columns])
                    largest.offer(sums, weights[left].scales[rows], numbers[left][rows], partner_numbers)

    rough_z, factors = largest.result()
    return ScanResult(as_terms(factors), rough_z, pair_count(len(order), leading) * len(pairings))
