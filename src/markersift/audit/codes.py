"""Numbers such as −999 that stand for "not measured"."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.notices import Notice
from markersift.prose import counted, examples

_NEGATIVE_CODES = (-9, -99, -99.9, -888, -999, -999.9, -999.99, -9999, -99999, -999999)
_POSITIVE_CODES = (999, 999.9, 9999, 99999, 999999)
# A positive code could be a measurement, so it must stand this many times above every other value.
_LEAST_FOLD = 3


def _stands_apart(column: NDArray, code: float) -> bool:
    """Whether a column's other values show that the code is not one of them."""
    others = column[(column != code) & ~np.isnan(column)]
    if not len(others):
        return True
    if code > 0:
        return bool(code > _LEAST_FOLD * others.max())
    return bool(others.min() >= 0 or others.min() - code > np.ptp(others))


def find_codes(values: NDArray) -> list[float]:
    """The codes in `values` (samples, columns): those that stand apart in every column that has them."""
    extremes = np.concatenate([np.fmin.reduce(values), np.fmax.reduce(values)])
    found = []
    for code in np.array([*_NEGATIVE_CODES, *_POSITIVE_CODES], values.dtype):
        # Only saves time: a code that stands apart is the lowest or the highest value of some column.
        if code in extremes and all(_stands_apart(column, code) for column in values[:, (values == code).any(0)].T):
            found.append(float(code))
    return found


def without_codes(X: pd.DataFrame) -> tuple[pd.DataFrame, list[float], list[Notice]]:
    """X with gaps in place of its codes, the codes, and a notice that names the cells."""
    codes = find_codes(X.to_numpy())
    if not codes:
        return X, [], []
    is_code = np.isin(X.to_numpy(), codes)
    rows, columns = np.nonzero(is_code)
    cells = examples(f"{X.columns[column]} of {X.index[row]}" for row, column in zip(rows, columns, strict=True))
    listed = " and ".join(f"{code:g}" for code in codes)
    notice = Notice(f"Read {listed} as a code for missing, in {counted(len(rows), 'cell')}: {cells}.", "skip")
    return X.mask(is_code), codes, [notice]
