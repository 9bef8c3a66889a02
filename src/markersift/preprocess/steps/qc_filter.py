"""Features that the QC samples measure badly, or that the blanks have too, are dropped."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.design import Design, Role
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.loading import WIDE
from markersift.preprocess.quality_controls import FEWEST_QCS, drift_of, pooled_qcs
from markersift.preprocess.steps.filter import Selecting
from markersift.prose import counted
from markersift.stats.location import MAD_TO_SD, medians

# The usual limits in metabolomics (Broadhurst et al. 2018): the QCs' relative standard deviation, and their standard
# deviation over the samples'. A feature must fail both, so that a marker that varies widely is not lost.
MOST_RSD = 0.3
MOST_D_RATIO = 0.5
# A feature must stand this many times above the blanks, in the top tenth of the samples at least, so that a marker
# of one class stays.
_LEAST_FOLD_OVER_BLANK = 3
_HIGH_QUANTILE = 0.9


def _unreliable(data: Dataset[Design]) -> NDArray:
    """Which features scatter widely in the QCs, even about their drift curves."""
    qcs = pooled_qcs(data)
    if qcs is None:
        return np.zeros(data.X.shape[1], dtype=bool)
    drift = drift_of(data.design, qcs)
    residuals = drift.residuals
    if residuals.shape[1] >= WIDE:  # An uneven injection is no feature's fault.
        residuals = residuals - medians(residuals.T)[:, None]
    technical = MAD_TO_SD * medians(np.abs(residuals))
    corrected = data.X - np.where(np.isnan(drift.levels), np.nan_to_num(medians(qcs.X)), drift.levels)
    is_measured = (~np.isnan(drift.residuals)).sum(0) >= FEWEST_QCS
    is_imprecise = technical > np.log2(1 + MOST_RSD)
    return is_measured & is_imprecise & (technical > MOST_D_RATIO * np.nanstd(corrected, 0))


def _near_the_blanks(data: Dataset[Design]) -> NDArray:
    assert data.references is not None
    blanks = data.references.X[data.references.design.roles == Role.BLANK]
    if not len(blanks):
        return np.zeros(data.X.shape[1], dtype=bool)
    background = medians(np.nan_to_num(blanks, nan=-np.inf))  # What a blank lacks counts as low.
    return pd.DataFrame(data.X).quantile(_HIGH_QUANTILE).to_numpy() < background + np.log2(_LEAST_FOLD_OVER_BLANK)


@dataclass(frozen=True)
class FilterByQCs(Selecting):
    """It runs where the run order is given, and takes the values to be base-2 logarithms."""

    name = "filter by QCs"
    switch = "qc-filter"

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        if data.references is None or data.design.run_order is None:
            return None
        reasons = {"unreliable in the QCs": _unreliable(data), "near the blanks": _near_the_blanks(data)}
        dropped = np.any(list(reasons.values()), axis=0)
        if not dropped.any():
            return None
        report = [
            f"Dropped {counted(one.sum(), 'feature')} for being {why}." for why, one in reasons.items() if one.any()
        ]
        return cls(np.flatnonzero(~dropped), report=report)
