"""The gaps that remain are filled with medians."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Step
from markersift.prose import counted
from markersift.stats.location import medians


@dataclass(frozen=True)
class Impute(Step):
    """Each column's gaps take its value in `fill`, and are marked as `imputed`."""

    name = "impute"

    fill: NDArray

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self:
        gaps = int(np.isnan(data.X).sum())
        return cls(medians(data.X), report=[f"Filled {counted(gaps, 'missing value')} with medians."] if gaps else [])

    def for_describing(self) -> None:
        return None

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        gaps = np.isnan(data.X)
        return replace(data, X=np.where(gaps, self.fill, data.X), imputed=gaps) if gaps.any() else data
