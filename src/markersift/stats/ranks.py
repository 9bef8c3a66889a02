"""Ranks. SciPy has them in `scipy.stats`, whose import would be a third of the time that `inspect` takes."""

import numpy as np
from numpy.typing import NDArray


def midranks(values: NDArray) -> NDArray:
    """Ranks from 1 along the last axis, for values without NaN. Ties share the mean of their ranks."""
    order = np.argsort(values, axis=-1)
    in_order = np.take_along_axis(values, order, axis=-1)
    starts_a_tie = np.ones(values.shape, dtype=bool)
    starts_a_tie[..., 1:] = in_order[..., 1:] != in_order[..., :-1]
    starts = np.flatnonzero(starts_a_tie)
    lengths = np.diff(starts, append=values.size)
    of_ties = starts % values.shape[-1] + (lengths + 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, of_ties.repeat(lengths).reshape(values.shape), axis=-1)
    return ranks


def equal_groups(values: NDArray, count: int) -> NDArray:
    """Sort values into so many groups of one size, and give each value's group, from 0 for the lowest."""
    ranks = values.argsort(kind="stable").argsort()
    return ranks * count // len(ranks)
