"""Raw spectra lose their noise and their baseline."""

from dataclasses import dataclass, replace
from typing import Self

from markersift.design import Design, SampleInfo
from markersift.preprocess.conditioning import condition
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Stage, Step


@dataclass(frozen=True)
class RemoveBaseline(Step):
    """Condition spectra whose bins are `ppm` wide."""

    name = "remove baseline"
    stage = Stage.READING

    ppm: float

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        return None if data.bins is None else cls(data.bins.ppm)

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        return replace(data, X=condition(data.X, self.ppm))
