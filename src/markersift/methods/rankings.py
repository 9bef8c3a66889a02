"""Rankings from scores, and the comparison of two rankings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError


def ranks(*scores: NDArray) -> NDArray[np.int64]:
    """Rank by the first score, highest first. Later scores break ties, and then position does."""
    # lexsort takes its main key last, and sorts upwards.
    keys = [-np.asarray(score, dtype=float) for score in reversed(scores)]
    best_first = np.lexsort(keys)
    return best_first.argsort() + 1


class Agreement(NamedTuple):
    """How many features two top lists share, and the mean difference in rank of those (NaN if there are none)."""

    overlap: int
    mean_distance: float


def compare_rankings(first: ArrayLike, second: ArrayLike, top: int = 48) -> Agreement:
    """Compare two rankings as Torstensson's table 7 does.

    Parameters
    ----------
    first, second : array of shape (features,)
        Each feature's rank, 1 the best, as in a selector's `ranking_`.
    top : int
        The length of the lists compared.
    """
    first = np.asarray(first)
    second = np.asarray(second)
    if first.shape != second.shape:
        raise InputError(f"The rankings cover different numbers of features: {first.size} and {second.size}.")
    in_both = (first <= top) & (second <= top)
    if not in_both.any():
        return Agreement(0, np.nan)
    distances = np.abs(first - second)[in_both]
    return Agreement(len(distances), float(distances.mean()))
