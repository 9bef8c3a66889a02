"""Conditioned spectra become the intensities of their peaks."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.io.spectra.spectrum import Bins
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.peaks import Peaks
from markersift.preprocess.step import Stage, Step


@dataclass(frozen=True)
class PickPeaks(Step):
    """Measure `peaks`, and give those at the positions `kept`. All of them serve to normalise a spectrum."""

    name = "pick peaks"
    stage = Stage.MEASURING

    peaks: Peaks
    kept: NDArray

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        if data.bins is None:
            return None
        peaks = Peaks.of(data.X, data.bins)
        return cls(peaks, np.arange(len(peaks.windows)))

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        assert data.bins is not None
        return replace(data, X=self.peaks.measure(data.X, data.bins)[:, self.kept], bins=None)

    def restrict(self, outputs: NDArray) -> tuple[Self, NDArray]:
        return replace(self, kept=self.kept[outputs]), np.arange(len(self.peaks.reference))

    def state(self) -> dict[str, Any]:
        return super().state() | {"peaks": self.peaks._asdict() | {"bins": self.peaks.bins._asdict()}}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        bins = Bins(**state["peaks"]["bins"])
        return super().restore(state | {"peaks": Peaks(**state["peaks"] | {"bins": bins})})
