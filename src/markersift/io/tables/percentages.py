"""A percentage is read as its number: 45% is 45. That is wrong where the same quantity is also written as 0.45."""

import numpy as np
from numpy.typing import NDArray

_PERCENT = 100
_HALFWAY_TO_FRACTIONS = 10
"""Bare numbers that are usually smaller than the percentages by more than this factor are nearer to their fractions."""
_LARGEST_FRACTION = 2
"""As a multiple of the largest percentage's fraction, for those quantities that may pass 100%."""


def fraction_among_percentages(values: NDArray, is_percentage: NDArray) -> int | None:
    """The position of a bare number in one quantity's values, if its bare numbers look like fractions."""
    sizes = np.abs(values)
    bare = np.flatnonzero(~is_percentage & (sizes > 0))
    percentages = sizes[is_percentage & (sizes > 0)]
    if not len(bare) or not len(percentages):
        return None
    are_far_smaller = np.median(sizes[bare]) * _HALFWAY_TO_FRACTIONS < np.median(percentages)
    could_be_fractions = sizes[bare].max() <= max(1, _LARGEST_FRACTION * percentages.max() / _PERCENT)
    return int(bare[0]) if are_far_smaller and could_be_fractions else None
