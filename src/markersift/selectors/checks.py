"""Checks of parameters and data, with messages that name the cause."""

from collections.abc import Collection, Sequence
from itertools import compress
from numbers import Integral, Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError, counted, examples
from markersift.network.activations import ACTIVATIONS


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    """Require one of the allowed words."""
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {examples(allowed, 10)}, not {value!r}.")
    return value


def whole(name: str, value: object, least: int) -> int:
    """Require a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def number(name: str, value: object, zero: bool = True) -> float:
    """Require a finite number above zero, or zero too."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or not (zero or value):
        raise InputError(f"{name} must be a finite number {'of at least' if zero else 'above'} 0, not {value!r}.")
    return float(value)


def architecture(sizes: int | Sequence[int], activation: object) -> tuple[tuple[int, ...], str]:
    """Check `hidden_layer_sizes` and `activation`."""
    hidden = tuple(whole("Each of hidden_layer_sizes", size, 1) for size in np.atleast_1d(sizes))
    return hidden, choice("activation", activation, ACTIVATIONS)


def refuse_text(X: object) -> None:
    """Name the columns of a frame that hold something other than numbers."""
    if not isinstance(X, pd.DataFrame):
        return
    others = X.select_dtypes(exclude=["number", "bool"])
    text = [
        name
        for name, column in others.items()
        if column.dtype.kind == "M"
        or (pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()).any()
    ]
    if text:
        raise InputError(f"These columns hold text, not numbers: {examples(text)}. Leave them out, or encode them.")


def refuse_non_finite(X: NDArray, names: Sequence[object], allow_nan: bool) -> None:
    """Name the columns that hold infinity or, unless allowed, NaN."""
    # Extremes show both faults without a mask as large as the data.
    infinite = np.isinf(np.fmax.reduce(X)) | np.isinf(np.fmin.reduce(X))
    if infinite.any():
        raise InputError(
            f"These columns contain infinity: {examples(compress(names, infinite))}. "
            "A logarithm of zero is the usual cause."
        )
    if not allow_nan and (missing := np.isnan(X.max(0))).any():
        raise InputError(
            f"These columns have missing values (NaN): {examples(compress(names, missing))}. "
            "Fill them in first, for example with SimpleImputer in a Pipeline."
        )


def subjects(groups: ArrayLike | None, samples: int) -> NDArray:
    """Number the subjects from 0. Without groups, each sample is one."""
    if groups is None:
        return np.arange(samples)
    groups = np.asarray(groups)
    if groups.shape != (samples,):
        raise InputError(f"groups must have one value for each of {counted(samples, 'sample')}, not {groups.shape}.")
    codes = pd.factorize(groups)[0]
    if absent := int((codes < 0).sum()):
        raise InputError(f"groups is missing for {counted(absent, 'sample')}.")
    if codes.max() < 1:
        raise InputError("Too few subjects: groups has only one value, so no sample can be held out.")
    return codes
