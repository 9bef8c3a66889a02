"""A cell that the file marks as below or above the assay's range goes just beyond the measured values."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Stage, Step
from markersift.prose import counted

# How far beyond, as a share of the feature's range: about half of a standard deviation.
_MARGIN = 0.1


@dataclass(frozen=True)
class FillCensored(Step):
    """−∞ stands for a cell below the range and takes `below`. +∞ takes `above`."""

    name = "fill censored"
    stage = Stage.MEASURING

    below: NDArray
    above: NDArray

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        if data.bins is not None:
            return None
        is_censored = np.isinf(data.X)
        measured = np.where(is_censored, np.nan, data.X) if is_censored.any() else data.X
        lowest = np.fmin.reduce(measured).astype(float)
        highest = np.fmax.reduce(measured).astype(float)
        margin = _MARGIN * np.where(highest > lowest, highest - lowest, np.abs(highest))
        # What is never negative stays so, at half of the least value as is usual.
        below = np.where(lowest >= 0, np.maximum(lowest - margin, lowest / 2), lowest - margin)
        report = []
        if is_censored.any():
            report.append(f"Put {counted(is_censored.sum(), 'value')} beyond the assay's range just past the others.")
        return cls(below, highest + margin, report=report)

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        is_censored = np.isinf(data.X)
        if not is_censored.any():
            return data
        return replace(data, X=np.where(is_censored, np.where(data.X < 0, self.below, self.above), data.X))
