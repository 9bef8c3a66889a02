"""Checks of a table of measurements that name the columns at fault. They need no PyTorch."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.prose import examples


def _holds_text(column: pd.Series) -> bool:
    if column.dtype.kind == "M":  # Dates would convert to numbers.
        return True
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    return bool((numbers.isna() & column.notna()).any())


def refuse_text(X: object) -> None:
    """Name the columns of a frame that hold something other than numbers."""
    if not isinstance(X, pd.DataFrame):
        return
    not_numeric = X.select_dtypes(exclude=["number", "bool"])
    text = [name for name, column in not_numeric.items() if _holds_text(column)]
    if text:
        raise InputError(f"These columns hold text, not numbers: {examples(text)}. Leave them out, or encode them.")


def refuse_non_finite(X: NDArray, names: Sequence[object], allow_nan: bool) -> None:
    """Name the columns of X, of shape (samples, features), that hold infinity or, unless allowed, NaN."""
    # Extremes show both faults without a mask as large as the data.
    infinite = np.isinf(np.fmax.reduce(X)) | np.isinf(np.fmin.reduce(X))
    if infinite.any():
        raise InputError(
            f"These columns contain infinity: {examples(compress(names, infinite))}. "
            "A logarithm of zero is the usual cause."
        )
    if allow_nan:
        return
    missing = np.isnan(X.max(0))
    if missing.any():
        raise InputError(
            f"These columns have missing values (NaN): {examples(compress(names, missing))}. "
            "Fill them in first, for example with SimpleImputer in a Pipeline."
        )


def varying_columns(X: NDArray) -> NDArray:
    """Mark the columns of X, of shape (samples, features), that have two different values besides NaN."""
    return np.fmax.reduce(X) > np.fmin.reduce(X)
