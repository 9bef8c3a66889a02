"""The middle of each column."""

import numpy as np
from numpy.typing import NDArray

MAD_TO_SD = 1.48
"""Turns a median absolute deviation into a normal distribution's standard deviation."""


def medians(X: NDArray) -> NDArray:
    """The median of each column of X (samples, columns), skipping gaps. A column of nothing but gaps gives NaN.

    One sort is several times as fast as NumPy's `nanmedian`, and raises no warning for an empty column.
    """
    ordered = np.sort(X, axis=0)  # Gaps go last.
    counts = (~np.isnan(ordered)).sum(0)
    columns = np.arange(X.shape[1])
    return (ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2
