"""Filter, logarithm, imputation and scaling, each for one column at a time."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import spearmanr
from sklearn.base import BaseEstimator, TransformerMixin

from markersift.errors import InputError, counted

LEAST_OBSERVED = 0.5
LIMIT = 6.0


class ColumnRules(NamedTuple):
    """What is done to each column, as arrays of shape (columns,).

    A column with a positive `floor` is raised to it and becomes a base-2 logarithm. Gaps then take `fill`, and the
    result is standardised and clipped at ±6.
    """

    floor: NDArray
    fill: NDArray
    centre: NDArray
    spread: NDArray

    def take(self, columns: NDArray) -> "ColumnRules":
        return ColumnRules(*(rule[columns] for rule in self))

    def apply(self, X: NDArray) -> NDArray:
        """Prepare X of shape (samples, columns)."""
        values = _logarithms(X, self.floor)
        np.copyto(values, self.fill, where=np.isnan(values))
        values -= self.centre
        values /= self.spread
        return values.clip(-LIMIT, LIMIT, out=values)


def _logarithms(X: NDArray, floor: NDArray) -> NDArray:
    values, logged = np.array(X, dtype=float, order="C"), floor > 0
    if logged.any():
        values[:, logged] = np.log2(np.maximum(values[:, logged], floor[logged]))
    return values


def _floors(X: NDArray) -> NDArray:
    """The value below which a column counts as undetected if it should become a logarithm, and otherwise zero."""
    lowest, highest = np.nanmin(X, 0), np.nanmax(X, 0)
    least_positive = np.where(X > 0, X, np.inf).min(0)
    can = (lowest >= 0) & (highest > least_positive)
    scores = X[:, can] / highest[can]
    scores = (scores - np.nanmean(scores, 0)) / np.nanstd(scores, 0)
    skew = np.zeros(len(can))
    skew[can] = np.nanmean(scores * scores * scores, 0)
    # Raw intensities nearly all lean right and span severalfold. Logarithms may lean too, but they span little.
    is_wide = highest > 3 * least_positive
    is_raw = can.mean() > 0.8 and is_wide.mean() > 0.5 and np.median(skew[can]) > 0.7
    floors = np.where(can & ((is_wide & (skew > 2)) | is_raw), least_positive / 2, 0)
    # Where zeros are common the weakest signals are noise too, and a logarithm would stretch them over all the rest.
    if (sparse := (floors > 0) & ((X == 0).mean(0) > 0.1)).any():
        floors[sparse] = np.nanmedian(np.where(X[:, sparse] > 0, X[:, sparse], np.nan), 0) / 2
    return floors


def _gaps_mean_low(X: NDArray) -> bool:
    """Whether weaker features go missing more often, as they do below a detection limit."""
    gaps, level = np.isnan(X).mean(0), np.nanmean(X, 0)
    if np.count_nonzero(gaps) < 10 or np.ptp(gaps) == 0 or np.ptp(level) == 0:
        return False
    trend = spearmanr(level, gaps)
    return bool(trend.statistic < -0.2 and trend.pvalue < 0.01)


class ColumnPreparer(TransformerMixin, BaseEstimator):
    """Make raw intensities, logarithms or clinical values ready for a model.

    No step mixes columns, so a saved model needs only its panel's columns.

    Attributes
    ----------
    kept_ : ndarray of shape (kept,)
        Positions of the columns that vary and are observed in at least half of the samples, or of one class.
    rules_ : ColumnRules
        For the kept columns.
    steps_ : list of str
        What was done, in words.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from X of shape (samples, features). `y` may give classes, for the filter."""
        X = np.asarray(X, dtype=float)
        present = ~np.isnan(X)
        observed = present.mean(0)
        if y is not None and not present.all() and len(classes := np.unique(np.asarray(y))) <= len(X) / 3:
            observed = np.max([present[np.asarray(y) == one].mean(0) for one in classes], axis=0)
        self.kept_ = np.flatnonzero((observed >= LEAST_OBSERVED) & (np.fmax.reduce(X) > np.fmin.reduce(X)))
        if not len(self.kept_):
            raise InputError("No feature both varies and is measured in at least half of the samples.")
        dropped, X = X.shape[1] - len(self.kept_), X[:, self.kept_]
        floor = _floors(X)
        values = _logarithms(X, floor)
        gaps, are_low = np.isnan(values), _gaps_mean_low(X)
        fill = np.nanmin(values, 0) - np.nanstd(values, 0) if are_low else np.median(values, 0)
        if not are_low and (holed := gaps.any(0)).any():
            fill[holed] = np.nanmedian(values[:, holed], 0)
        np.copyto(values, fill, where=gaps)
        spread = values.std(0)
        self.rules_ = ColumnRules(floor, fill, values.mean(0), np.where(spread > 0, spread, 1))

        logged = np.count_nonzero(floor)
        how = "a value below each feature's lowest, as weaker features go missing more" if are_low else "medians"
        self.steps_ = [
            *([f"Dropped {counted(dropped, 'feature')} for being constant or mostly missing."] if dropped else []),
            f"Took logarithms of {logged:,} of {counted(len(floor), 'feature')}." if logged else "Took no logarithms.",
            *([f"Filled {counted(gaps.sum(), 'missing value')} with {how}."] if gaps.any() else []),
        ]
        return self

    def transform(self, X: ArrayLike) -> NDArray:
        """The kept columns, prepared, of shape (samples, kept)."""
        return self.rules_.apply(np.asarray(X)[:, self.kept_])
