"""A zero that stands for "not quantified" is missing, whatever kind of file new samples come in."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Stage, Step


@dataclass(frozen=True)
class ZerosAsMissing(Step):
    """Make every zero a gap."""

    name = "zeros as missing"
    stage = Stage.READING

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        return cls() if data.zeros_are_missing else None

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        zeros = data.X == 0
        return replace(data, X=np.where(zeros, np.nan, data.X)) if zeros.any() else data
