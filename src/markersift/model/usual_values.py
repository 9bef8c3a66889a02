"""What the training values were like, and how far new ones stray from that.

These limits carry no error rate of their own. They were set wide, so that only a change of units or of scale crosses
them, and benchmarks/off_scale.py measures how often ordinary samples do.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Its square is still a finite number.
_LARGEST = 1e150
# If more than this share of a table's features have zeros, or negative values, any of its features may have them.
_COMMON_IN_THE_TABLE = 0.25
# A value is wild beyond the training range by the larger of these: in standard deviations, and in widths of that range.
_WILD_DEVIATIONS = 3
_WILD_RANGES = 0.5
# A few samples understate a range, so the margin grows: by √2 at this many, and by less at more.
_SAMPLES_TO_KNOW_A_RANGE = 20
# Subtracting a background can leave a value a little below zero, in standard deviations. A logarithm goes further.
_NEGATIVE_DEVIATIONS = 0.25
# A sample's level is its mean standard score. It is odd beyond the training levels by the larger of these: in their
# standard deviations, and in standard scores.
_ODD_LEVEL_DEVIATIONS = 2.5
_ODD_LEVEL_SCORES = 1.0
# A whole cohort's level is off beyond every class's by the largest of these. The last is in standard errors.
_OFF_LEVEL_DEVIATIONS = 1.5
_OFF_LEVEL_SCORES = 1.25
_OFF_LEVEL_Z = 6


class Shift(NamedTuple):
    """How far a feature's mean must lie beyond every class's.

    It takes so many standard `deviations`, or else a `fold` that is at least `deviations_with_fold`. Either way it
    must be `z` standard errors, so that a few samples cannot do it by chance.
    """

    deviations: float
    fold: float
    deviations_with_fold: float
    z: float


FAR = Shift(deviations=3, fold=4, deviations_with_fold=1.5, z=5)
"""One such feature is enough to refuse a cohort."""
SHIFTED = Shift(deviations=1.5, fold=2.5, deviations_with_fold=0, z=4)
"""A batch may do this to some features, but not to half of them."""

# Values without a natural zero show other units by their spread, which must have shrunk this many times.
_SHRINKAGE = 5
# Fewer values say too little of a spread. A feature with fewer in training is taken to have any.
_FEWEST_FOR_A_SPREAD = 10
# More negative values than these are no longer a few odd samples.
_FEWEST_NEGATIVE = 3
_NEGATIVE_SHARE = 0.1
# This share of the training samples show how many gaps are ordinary. The rest may have failed.
_USUAL_SAMPLES = 0.9
# A feature is stuck, or unmeasured, if chance would make all its new values equal, or missing, less often than this.
_STUCK_P_VALUE = 1e-6


def _features_with(cells: NDArray, values: NDArray) -> float:
    """The share of the features that have one of the marked `cells`, among those that are not 0/1 codes."""
    is_code = np.all((values == 0) | (values == 1) | np.isnan(values), axis=0)
    return 0.0 if is_code.all() else float(cells[:, ~is_code].any(0).mean())


def _suit_logarithms(values: NDArray) -> NDArray:
    """Which columns' positive values are more symmetric as logarithms."""
    positive = pd.DataFrame(np.where(values > 0, values, np.nan))
    return (np.log2(positive).skew().abs() < positive.skew().abs()).to_numpy()


def _on_scale(values: NDArray, logged: NDArray, zero_is_usual: NDArray) -> pd.DataFrame:
    """Values on the scale on which they are judged. What has no logarithm is −∞, or a gap if it is a usual zero."""
    with np.errstate(divide="ignore"):
        logarithms = np.log2(values.clip(0))
    logarithms[(values == 0) & zero_is_usual] = np.nan
    return pd.DataFrame(np.where(logged, logarithms, values.clip(-_LARGEST, _LARGEST)))


def _levels(scaled: pd.DataFrame, centre: NDArray, spread: NDArray) -> NDArray:
    """Each sample's mean standard score, with gaps at zero. A dilution or a change of units moves it most."""
    scores = ((scaled - centre) / spread).replace(-np.inf, np.nan).fillna(0).to_numpy()
    return scores.sum(1) / max(scores.shape[1], 1)


def _generous_share(count: NDArray, total: NDArray) -> NDArray:
    """Two more of each keep a small group's share from looking certain."""
    return (count + 2) / (total + 2)


def _tie_shares(values: NDArray, groups: NDArray) -> NDArray:
    """For each column, a generous estimate of the share that its commonest value has in any one group."""
    shares = np.zeros(values.shape[1])
    for group in np.unique(groups):
        ordered = np.sort(values[groups == group], axis=0)
        rows = np.arange(len(ordered))[:, None]
        starts_run = np.diff(ordered, axis=0, prepend=np.nan) != 0
        run_lengths = rows + 1 - np.maximum.accumulate(rows * starts_run, axis=0)
        is_measured = ~np.isnan(ordered)
        shares = np.maximum(shares, _generous_share((run_lengths * is_measured).max(0), is_measured.sum(0)))
    return shares


@dataclass(frozen=True)
class UsualValues:
    """Arrays of shape (features,), on each feature's own scale unless said otherwise.

    Attributes
    ----------
    logged : ndarray
        Whether that scale is the base-2 logarithm.
    zero_is_usual, never_negative : ndarray
    median : ndarray
        As the values were read, for messages.
    centre, spread : ndarray
        The mean and the standard deviation.
    low_centre, high_centre : ndarray
        The lowest and the highest mean of a class, since new samples may all be of one.
    least_spread, least_count : ndarray
        The smallest standard deviation, and number of values, in a class.
    lowest, highest : ndarray
        Beyond these a value is wild.
    tie_share : ndarray
        How often, at most, a class takes one single value.
    missing_share : ndarray
        How often, at most, a class lacks it.
    level_limits : ndarray of shape (2,)
        Beyond these a sample's level is odd.
    level_centres : ndarray of shape (2,)
        The lowest and the highest mean level of a class.
    level_spread : float
        The largest standard deviation of the levels in a class.
    most_missing : float
        The share of the features that an ordinary training sample may lack.
    """

    logged: NDArray
    zero_is_usual: NDArray
    never_negative: NDArray
    median: NDArray
    centre: NDArray
    spread: NDArray
    low_centre: NDArray
    high_centre: NDArray
    least_spread: NDArray
    least_count: NDArray
    lowest: NDArray
    highest: NDArray
    tie_share: NDArray
    missing_share: NDArray
    level_limits: NDArray
    level_centres: NDArray
    level_spread: float
    most_missing: float

    @classmethod
    def of(cls, table: NDArray, features: NDArray, groups: NDArray) -> Self:
        """Learn about the columns `features` of `table` (samples, columns). `groups` codes each sample's class."""
        values = np.asarray(table[:, features], dtype=float)
        never_negative = ((values < 0).sum(0) == 0) & (_features_with(table < 0, table) <= _COMMON_IN_THE_TABLE)
        logged = never_negative & _suit_logarithms(values)
        zero_is_usual = (values == 0).any(0) | (_features_with(table == 0, table) > _COMMON_IN_THE_TABLE)
        scaled = _on_scale(values, logged, zero_is_usual)
        by_group = scaled.groupby(groups)
        centre = scaled.mean().to_numpy()
        spread = scaled.std().where((scaled.std() > 0) & (scaled.count() >= _FEWEST_FOR_A_SPREAD), np.inf).to_numpy()
        caution = np.sqrt(1 + _SAMPLES_TO_KNOW_A_RANGE / scaled.count().clip(lower=1).to_numpy())
        width = (scaled.max() - scaled.min()).to_numpy()
        margin = caution * np.maximum(_WILD_DEVIATIONS * spread, _WILD_RANGES * width)
        lowest = scaled.min().to_numpy() - margin
        lowest = np.where(never_negative & ~logged, np.maximum(lowest, -_NEGATIVE_DEVIATIONS * spread), lowest)
        # Between a usual zero and the least value there is nothing to be surprised at.
        lowest[logged & zero_is_usual] = np.log2(np.finfo(float).tiny)
        levels = _levels(scaled, centre, spread)
        level_margin = max(_ODD_LEVEL_DEVIATIONS * levels.std(), _ODD_LEVEL_SCORES)
        gaps_by_group = pd.DataFrame(np.isnan(values)).groupby(groups)
        levels_by_group = pd.Series(levels).groupby(groups)
        return cls(
            logged=logged,
            zero_is_usual=zero_is_usual,
            never_negative=never_negative,
            median=pd.DataFrame(np.where(values != 0, values, np.nan)).median().to_numpy(),
            centre=centre,
            spread=spread,
            low_centre=by_group.mean().min().to_numpy(float),
            high_centre=by_group.mean().max().to_numpy(float),
            least_spread=by_group.std().min().to_numpy(float),
            least_count=by_group.count().clip(lower=1).min().to_numpy(float),
            lowest=lowest,
            highest=scaled.max().to_numpy() + margin,
            tie_share=_tie_shares(values, groups),
            missing_share=_generous_share(gaps_by_group.sum().to_numpy(), gaps_by_group.count().to_numpy()).max(0),
            level_limits=np.array([levels.min() - level_margin, levels.max() + level_margin]),
            level_centres=levels_by_group.mean().agg(["min", "max"]).to_numpy(),
            level_spread=float(levels_by_group.std().max()),
            most_missing=float(np.quantile(np.isnan(values).sum(1), _USUAL_SAMPLES) / max(len(features), 1)),
        )

    @property
    def is_continuous(self) -> NDArray:
        """Which features are not mostly one value, such as zero, in any class."""
        return self.tie_share < 1 / 2

    def _scaled(self, values: NDArray) -> pd.DataFrame:
        return _on_scale(values, self.logged, self.zero_is_usual)

    def wild_cells(self, values: NDArray) -> NDArray:
        """Which of `values` (samples, features) lie far beyond the training range."""
        scaled = self._scaled(values).to_numpy()
        return (scaled < self.lowest) | (scaled > self.highest)

    def odd_levels(self, values: NDArray) -> NDArray:
        """For each sample, −1 or 1 if its features as a whole lie far below or above the training samples', else 0."""
        levels = _levels(self._scaled(values), self.centre, self.spread)
        return np.digitize(levels, self.level_limits) - 1

    def moved_together(self, values: NDArray) -> bool:
        """Whether the samples' mean level lies far beyond every class's, as when all features change units."""
        level = _levels(self._scaled(values), self.centre, self.spread).mean()
        excess = max(level - self.level_centres[1], self.level_centres[0] - level)
        allowed = max(_OFF_LEVEL_SCORES, _OFF_LEVEL_DEVIATIONS * self.level_spread)
        return bool(excess > max(allowed, _OFF_LEVEL_Z * self.level_spread / np.sqrt(len(values))))

    def moved(self, values: NDArray, shift: Shift) -> NDArray:
        """Which features' means lie at least so far beyond every class's."""
        scaled = self._scaled(values).replace(-np.inf, np.nan)
        mean = scaled.mean().to_numpy()
        excess = np.maximum(mean - self.high_centre, self.low_centre - mean)
        standard_error = self.spread * np.sqrt(1 / scaled.count().clip(lower=1).to_numpy() + 1 / self.least_count)
        is_severalfold = self.logged & (excess > np.log2(shift.fold))
        deviations = excess / self.spread
        is_large = (deviations > shift.deviations) | (is_severalfold & (deviations > shift.deviations_with_fold))
        return is_large & (excess > shift.z * standard_error)

    def shrunken(self, values: NDArray) -> NDArray:
        """Which features vary far less than within any class."""
        scaled = self._scaled(values).replace(-np.inf, np.nan)
        has_shrunk = _SHRINKAGE * scaled.std().to_numpy() < self.least_spread
        return has_shrunk & self.is_continuous & ~self.logged & (scaled.count().to_numpy() >= _FEWEST_FOR_A_SPREAD)

    def turned_negative(self, values: NDArray) -> NDArray:
        """Which features have many negative values, as logarithms or standard scores do. One code is one value."""
        negative = pd.DataFrame(values).where(self.wild_cells(values) & (values < 0))
        distinct = negative.nunique().to_numpy()
        return self.never_negative & (distinct >= max(_FEWEST_NEGATIVE, _NEGATIVE_SHARE * len(values)))

    def unmeasured(self, values: NDArray) -> NDArray:
        """Which features are missing throughout, though they hardly could be by chance."""
        return np.isnan(values).all(0) & (self.missing_share ** len(values) < _STUCK_P_VALUE)

    def stuck(self, values: NDArray) -> NDArray:
        """Which features have one value throughout, though they hardly could by chance."""
        frame = pd.DataFrame(values)
        chance = self.tie_share ** (frame.count().to_numpy() - 1)
        return (frame.nunique().to_numpy() == 1) & (chance < _STUCK_P_VALUE)

    def state(self) -> dict[str, Any]:
        """What the model file keeps."""
        return {one.name: getattr(self, one.name) for one in fields(self)}
