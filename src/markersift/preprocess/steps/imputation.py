"""Gaps are filled: with medians, or with low values where they come from a detection limit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Step
from markersift.prose import counted

# Gaps count as low when their share falls with a feature's intensity, noticeably and beyond chance, over enough
# features to show a trend. Where that is not clear, the median is the safer guess.
_FEWEST_FEATURES_WITH_GAPS = 10
_FALLING_CORRELATION = -0.2
_TREND_P_VALUE = 0.01


def _gaps_mean_low(data: Dataset[Design], gaps: NDArray) -> bool:
    """Whether weaker features go missing more often, as they do below a detection limit."""
    missing_shares = gaps.mean(0)
    if np.count_nonzero(missing_shares) < _FEWEST_FEATURES_WITH_GAPS or np.ptp(missing_shares) == 0:
        return False
    from scipy.stats import spearmanr  # Late, so that `predict` need not import it.

    intensities = np.nanmean(data.X, 0)
    if data.logged is not None:
        intensities[data.logged] = np.nanmean(np.exp2(data.X[:, data.logged]), 0)
    if np.ptp(intensities) == 0:
        return False
    trend = spearmanr(intensities, missing_shares)
    return bool(trend.statistic < _FALLING_CORRELATION and trend.pvalue < _TREND_P_VALUE)


@dataclass(frozen=True)
class Impute(Step):
    """Each column's gaps take its value in `fill`."""

    name = "impute"

    fill: NDArray

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self:
        gaps = np.isnan(data.X)
        if _gaps_mean_low(data, gaps):
            fill = np.nanmin(data.X, 0) - np.nanstd(data.X, 0)
            how = "a value below each feature's lowest, as weaker features go missing more"
        else:
            fill = np.median(data.X, 0)
            if (has_gaps := gaps.any(0)).any():  # The median that skips gaps is much slower.
                fill[has_gaps] = np.nanmedian(data.X[:, has_gaps], 0)
            how = "medians"
        return cls(fill, report=[f"Filled {counted(gaps.sum(), 'missing value')} with {how}."] if gaps.any() else [])

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        gaps = np.isnan(data.X)
        return replace(data, X=np.where(gaps, self.fill, data.X)) if gaps.any() else data
