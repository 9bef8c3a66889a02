"""Raw intensities, and any column with a long right tail, become logarithms."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.quality_controls import pooled_qcs
from markersift.preprocess.step import Step
from markersift.prose import counted
from markersift.stats.association import correlations
from markersift.stats.location import medians

# Raw intensities span severalfold. Logarithms may lean right too, but they span little.
_WIDE_FOLD = 3
# A table is raw intensities if nearly all of its columns are never negative, most are wide, and the typical one leans.
_RAW_NEVER_NEGATIVE = 0.8
_RAW_WIDE = 0.5
_RAW_SKEWNESS = 0.7
# Intensities that vary little do not lean. They show by their size, which no logarithm has, and by spreads that grow
# with the features' levels, over more features than a clinical table has.
LARGEST_LOGARITHM = 64
_SPREAD_FOLLOWS_LEVEL = 0.8
_FEWEST_INTENSITIES = 20
# Values as large as this are an instrument's counts, even if all features have one level.
_PLAINLY_INTENSITY = 1e4
# In any other table, a column must lean as far as an exponential distribution does.
_LONE_SKEWNESS = 2
# With more zeros than this the weakest signals are noise too, and a logarithm would stretch them over all the rest.
_COMMON_ZEROS = 0.1


def _skewness(X: NDArray) -> NDArray:
    scores = (X - np.nanmean(X, 0)) / np.nanstd(X, 0)
    return np.nanmean(scores * scores * scores, 0)


def spreads_follow_levels(X: NDArray) -> bool:
    """Whether never-negative, varying columns spread the more the higher they are, as amounts do."""
    spreads, levels = np.log(np.nanstd(X, 0)), np.log(np.nanmean(X, 0))
    return bool(np.ptp(spreads) and correlations(spreads[None], levels[:, None]).item() > _SPREAD_FOLLOWS_LEVEL)


def _are_large_and_proportional(X: NDArray) -> bool:
    """Whether never-negative columns are intensities, by their size and by how their spreads follow their levels."""
    levels = np.nanmean(X, 0)
    if len(levels) < _FEWEST_INTENSITIES or np.median(levels) < LARGEST_LOGARITHM:
        return False
    if np.median(levels) > _PLAINLY_INTENSITY:
        return True
    return spreads_follow_levels(X)


def _floors(X: NDArray, needs_ratios: bool) -> NDArray:
    """For a column that should become a logarithm, the value below which it counts as undetected. Otherwise zero."""
    highest = np.nanmax(X, 0)
    least_positive = np.where(X > 0, X, np.inf).min(0)
    can_be_logged = (np.nanmin(X, 0) >= 0) & (highest > least_positive)
    if not can_be_logged.any():
        return np.zeros(X.shape[1])
    skewness = np.zeros(X.shape[1])
    # Dividing by the highest value keeps the cubes of huge units finite.
    skewness[can_be_logged] = _skewness(X[:, can_be_logged] / highest[can_be_logged])
    is_wide = highest > _WIDE_FOLD * least_positive
    leans = is_wide.mean() > _RAW_WIDE and np.median(skewness[can_be_logged]) > _RAW_SKEWNESS
    is_too_large = needs_ratios and np.median(highest) > LARGEST_LOGARITHM
    table_is_raw = can_be_logged.mean() > _RAW_NEVER_NEGATIVE and (
        leans or is_too_large or _are_large_and_proportional(X[:, can_be_logged])
    )
    has_long_tail = is_wide & (skewness > _LONE_SKEWNESS)
    logged = can_be_logged & (has_long_tail | table_is_raw)
    floors = np.where(logged, least_positive / 2, 0)
    if (sparse := logged & ((X == 0).mean(0) > _COMMON_ZEROS)).any():
        positive = np.where(X[:, sparse] > 0, X[:, sparse], np.nan)
        floors[sparse] = medians(positive) / 2
    return floors


@dataclass(frozen=True)
class TakeLogarithms(Step):
    """A column whose `floor` is positive is raised to it, and becomes a base-2 logarithm."""

    name = "take logarithms"
    switch = "logarithms"

    floor: NDArray

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self:
        # Loading and drift multiply, so correcting them by subtraction takes logarithms.
        needs_ratios = data.settings.normalise in ("median", "quotient") or pooled_qcs(data) is not None
        floor = _floors(np.asarray(data.X, dtype=float), needs_ratios)
        if logged := np.count_nonzero(floor):
            return cls(floor, report=[f"Took logarithms of {logged:,} of {counted(len(floor), 'feature')}."])
        return cls(floor, report=["Took no logarithms."])

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        values = np.array(data.X, dtype=float, order="C")
        logged = self.floor > 0
        if logged.any():
            values[:, logged] = np.log2(np.maximum(values[:, logged], self.floor[logged]))
        return replace(data, X=values, logged=logged)
