"""A number such as −999 that stands for "not measured" is a gap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Stage, Step


@dataclass(frozen=True)
class CodesAsMissing(Step):
    """Make a gap of each of the `codes` that the audit found, in new samples too."""

    name = "codes as missing"
    stage = Stage.READING
    switch = "codes"

    codes: list[float]

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        return cls(list(data.missing_codes)) if data.missing_codes else None

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        return replace(data, X=np.where(np.isin(data.X, np.array(self.codes, data.X.dtype)), np.nan, data.X))
