"""The prepared table as a reader would want it: each feature on its own scale, with its gaps open."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.design import Design
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.preprocess.step import Stage
from markersift.preprocess.steps.logarithm import LARGEST_LOGARITHM, spreads_follow_levels

# These decide only whether a difference is called a fold change. In a table of logarithms the features' spreads are
# alike: the middle 80% lie within this factor. Among fewer features than the first number, that may be luck.
_FEWEST_LOGARITHMS = 10
_SPREAD_RANGE = 10
# Amounts spread more the higher they are. Only levels that differ by this factor can show that.
_LEVEL_RANGE = 2
# Standard scores have means and spreads this near to 0 and 1. They have lost the scale that a fold change needs.
_STANDARDISED = 0.02
# A feature with no more values than this is a code, such as a genotype, and has no fold change.
_MOST_CODE_VALUES = 5
_BASES = {"auto": 2, "2": 2, "e": np.e, "10": 10, "none": 2}
# Only saves time: so many evenly spread features show a table's scale.
_MOST_JUDGED = 1000


def _look_like_logarithms(X: NDArray) -> bool:
    """Whether columns (samples, columns) that the preparation left as they were had been logged before."""
    X = X[:, :: X.shape[1] // _MOST_JUDGED + 1]
    if np.nanmax(np.abs(X)) > LARGEST_LOGARITHM:
        return False
    levels = np.nanmean(X, 0)
    spreads = np.nanstd(X, 0)
    narrow, wide = np.quantile(spreads, [0.1, 0.9])
    are_standardised = max(np.median(np.abs(levels)), wide / narrow - 1 if narrow else 1) < _STANDARDISED
    are_counts = (X % 1 == 0).sum() > (~np.isnan(X)).sum() / 2
    low, high = np.quantile(levels, [0.1, 0.9])
    are_amounts = np.nanmin(X) >= 0 and high > _LEVEL_RANGE * low and spreads_follow_levels(X[:, spreads > 0])
    return bool(wide < _SPREAD_RANGE * narrow and not (are_standardised or are_counts or are_amounts))


def _came_as_logarithms(X: NDArray, logged: NDArray, tables: NDArray, log_base: str) -> tuple[NDArray, NDArray]:
    """Mark the columns of each table that was given as logarithms, and those of each that may have been."""
    are_given = np.full(len(logged), log_base not in ("auto", "none"))
    are_doubtful = np.zeros(len(logged), dtype=bool)
    for table in np.unique(tables) if log_base == "auto" else ():
        own = tables == table
        if logged[own].mean() < 1 / 2 and _look_like_logarithms(X[:, own & ~logged]):
            (are_given if own.sum() >= _FEWEST_LOGARITHMS else are_doubtful)[own] = True
    return are_given, are_doubtful


def _are_codes(X: NDArray) -> NDArray:
    is_whole = ~(X % 1 > 0).any(0)
    return is_whole & (np.fmax.reduce(X) - np.fmin.reduce(X) < _MOST_CODE_VALUES)


def _with_gaps_open(data: Dataset, unlogged: NDArray) -> NDArray:
    X = np.array(data.X, dtype=float)
    X[:, unlogged] = np.exp2(X[:, unlogged])
    if data.imputed is not None:
        X[data.imputed] = np.nan
    return X


@dataclass(frozen=True)
class DescribedTable:
    """The columns that passed the filter.

    Attributes
    ----------
    data : Dataset
        Prepared, but neither filled with medians nor standardised. Its `logged` marks the columns that were made
        logarithms here.
    before : Dataset
        The same columns with nothing done but those logarithms.
    features : ndarray of shape (columns,)
        Each column's position among all the features.
    is_logarithm : ndarray of shape (columns,)
        Whether it is one now, whoever took it.
    is_amount : ndarray of shape (columns,)
        Whether it is not, and a ratio of its means has a meaning.
    to_log2 : ndarray of shape (columns,)
        What turns a difference of its logarithms, or the base-2 logarithm of that ratio, into a log₂ fold change.
    detected : ndarray of shape (samples, columns)
    """

    data: Dataset[Design]
    before: Dataset[Design]
    features: NDArray
    is_logarithm: NDArray
    is_amount: NDArray
    to_log2: NDArray
    detected: NDArray

    @classmethod
    def of(cls, read: Dataset[Design], measured: Dataset[Design], preparation: Preparation, log_base: str) -> Self:
        """From the data before and after the preparation's measuring stage. `log_base` is the user's option."""
        data = preparation.only(Stage.PREPARING).for_describing().apply(measured)
        width = data.X.shape[1]
        features = preparation.features_of(np.arange(width))
        before = measured.take_columns(features)
        logged = np.zeros(width, dtype=bool) if data.logged is None else data.logged
        tables = np.zeros(width) if data.tables is None else data.tables
        are_peaks = preparation.peaks is not None
        given, doubtful = _came_as_logarithms(before.X, logged, tables, "none" if are_peaks else log_base)
        # A model is helped by the logarithm of a skewed logarithm, but a difference of those is no fold change.
        twice = logged & given
        logged = logged & ~given

        # In a table of amounts, a feature that was too rare to be logged is absent where it is zero, like the others.
        is_of_amounts = pd.Series(logged).groupby(tables).transform("mean").to_numpy() > 1 / 2
        zero_is_undetected = logged | (is_of_amounts & (np.fmin.reduce(before.X) >= 0))

        def on_its_own_scale(part: Dataset) -> Dataset:
            references = part.references and on_its_own_scale(part.references)
            return replace(part, X=_with_gaps_open(part, twice), references=references, logged=logged, imputed=None)

        def as_logarithms(part: Dataset) -> Dataset:
            X = np.array(part.X, dtype=float)
            X[(X <= 0) & zero_is_undetected] = np.nan
            X[:, logged] = np.log2(X[:, logged])
            return replace(part, X=X, references=part.references and as_logarithms(part.references))

        is_logarithm = logged | given
        is_amount = ~(is_logarithm | doubtful) & (np.fmin.reduce(data.X) >= 0)
        is_amount[is_amount] = ~_are_codes(before.X[:, is_amount])
        # A spectrum's peaks are square roots.
        to_log2 = np.where(given, np.log2(_BASES[log_base]), 2 if are_peaks else 1)
        before = as_logarithms(before)
        detected = ~np.isnan(before.X)
        if not are_peaks:
            detected &= ~np.isneginf(read.X[:, features])
        return cls(on_its_own_scale(data), before, features, is_logarithm, is_amount, to_log2, detected)

    @property
    def families(self) -> NDArray:
        """A number for each column, which those of one table share."""
        tables = self.data.tables
        return np.zeros(len(self.features), dtype=int) if tables is None else np.unique(tables, return_inverse=True)[1]
