"""The scan of all pairs: half of Xᵀ diag(r) X for the residual r, a block at a time."""

from math import ceil, comb, prod

from torch import Tensor

from markersift.methods.search.features import Features, slices
from markersift.methods.search.largest import LargestEntries
from markersift.methods.search.scans import SAMPLES_A_PRODUCT, ScanResult
from markersift.methods.search.terms import DISTANCE, LINE, as_terms

# These only save time. Wide blocks multiply faster, but a block on the diagonal computes each of its pairs twice.
_NARROW_BLOCK = 256
_WIDE_BLOCK = 512
_MOST_FEATURES_IN_NARROW_BLOCKS = 2048

_LINES_ONLY = [(LINE, LINE)]
_WITH_DISTANCES = [(LINE, DISTANCE), (DISTANCE, LINE), (DISTANCE, DISTANCE)]


def _block_products(
    features: Features, residual: Tensor, first: Tensor, second: Tensor, pairings: list[tuple[int, int]], buffer: Tensor
) -> Tensor:
    """Rough z values for two blocks of features, in each pairing of their forms.

    The result is a view of `buffer`, of shape (pairings, outputs, first, second).
    """
    forms = sorted({form for _, form in pairings})
    shape = (len(pairings), len(residual) * len(first), len(second))
    sums = buffer[: prod(shape)].view(shape)
    for rows in slices(features.samples, SAMPLES_A_PRODUCT):
        right = {form: features.form(form, second, rows) for form in forms}
        left = right if first is second else {form: features.form(form, first, rows) for form in forms}
        left = {form: (values * residual[:, None, rows]).flatten(0, 1) for form, values in left.items()}
        kept_share = 0 if rows.start == 0 else 1  # The first part overwrites what the buffer held.
        for total, (left_form, right_form) in zip(sums, pairings, strict=True):
            total.addmm_(left[left_form], right[right_form].T, beta=kept_share)
    return sums.view(len(pairings), len(residual), len(first), len(second))


def _clear_repeats(rough_z: Tensor, is_symmetric: bool) -> None:
    """In a block paired with itself, zero each feature's pair with itself, and the second copy of each pair."""
    rough_z.diagonal(dim1=1, dim2=2).zero_()
    if is_symmetric:
        rough_z.triu_()


def _result(largest: LargestEntries, tried: int) -> ScanResult:
    rough_z, factors = largest.result()
    return ScanResult(as_terms(factors), rough_z, tried)


def scan_pairs(
    features: Features, residual: Tensor, order: Tensor, leading: int, keep: int, keep_distances: int = 0
) -> tuple[ScanResult, ScanResult | None]:
    """Pair the first `leading` features of `order` with all of it.

    Returns the best `keep` products of two lines, and the best `keep_distances` products that have a distance in
    them. If that is zero, those are not scanned, and the second result is None.
    """
    best_lines = LargestEntries(keep, features.device)
    best_distances = LargestEntries(keep_distances, features.device)
    all_pairings = _LINES_ONLY + _WITH_DISTANCES if keep_distances else _LINES_ONLY
    # Within one block, distance × line has the same pairs as line × distance.
    own_pairings = [pairing for pairing in all_pairings if pairing != (DISTANCE, LINE)]

    width = _WIDE_BLOCK if len(order) > _MOST_FEATURES_IN_NARROW_BLOCKS else _NARROW_BLOCK
    blocks = list(order[:leading].split(width))
    if leading < len(order):
        blocks += order[leading:].split(width)
    residual = residual * features.samples**-0.5
    buffer = residual.new_empty(len(all_pairings) * len(residual) * width * width)

    for index, first in enumerate(blocks[: ceil(leading / width)]):
        for second in blocks[index:]:
            pairings = own_pairings if first is second else all_pairings
            products = _block_products(features, residual, first, second, pairings, buffer)
            for rough_z, (left_form, right_form) in zip(products, pairings, strict=True):
                if first is second:
                    _clear_repeats(rough_z, is_symmetric=left_form == right_form)
                largest = best_lines if left_form == right_form == LINE else best_distances
                left_factors = features.factor_numbers(left_form, first)
                right_factors = features.factor_numbers(right_form, second)
                largest.offer(rough_z, left_factors, right_factors)

    pairs = comb(len(order), 2) - comb(len(order) - leading, 2)
    distances = _result(best_distances, pairs * len(_WITH_DISTANCES)) if keep_distances else None
    return _result(best_lines, pairs), distances
