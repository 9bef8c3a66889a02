"""Features that are constant or mostly missing are dropped."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.errors import InputError
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.detection import detection_of
from markersift.preprocess.step import Step
from markersift.prose import counted

LEAST_OBSERVED = 0.5
"""Below this share, a feature would be more filled in than measured."""
# In classes of fewer samples than this, on average, nearly any feature is observed in half of one by chance.
_SMALLEST_MEAN_CLASS = 3


def require_features(count: int) -> None:
    """Refuse data of which the filter has left nothing."""
    if not count:
        raise InputError("No feature both varies and is measured in at least half of the samples.")


@dataclass(frozen=True)
class Selecting(Step):
    """A step that keeps the columns at the positions `kept`."""

    kept: NDArray

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        return data.take_columns(self.kept)

    def origins(self, outputs: NDArray) -> NDArray:
        return self.kept[outputs]

    def restrict(self, outputs: NDArray) -> tuple[Self, NDArray]:
        return replace(self, kept=np.arange(len(outputs))), self.kept[outputs]


@dataclass(frozen=True)
class Filter(Selecting):
    """Keep the columns that vary, and that are observed in half of some class or are on in one and off in another."""

    name = "filter"

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self:
        present = ~np.isnan(data.X)
        observed = present.mean(0)
        codes = data.design.outcome.levels.codes
        classes = np.unique(codes)
        if not present.all() and len(classes) <= len(codes) / _SMALLEST_MEAN_CLASS:
            observed = np.max([present[codes == code].mean(0) for code in classes], axis=0)
        varies = np.fmax.reduce(data.X) > np.fmin.reduce(data.X)
        is_observed = observed >= LEAST_OBSERVED
        if not is_observed.all() and "detection-limits" not in data.settings.skip:
            is_observed |= detection_of(present, data.design).on_off
        kept = np.flatnonzero(varies & is_observed)
        report = []
        if dropped := len(varies) - len(kept):
            report.append(f"Dropped {counted(dropped, 'feature')} for being constant or mostly missing.")
        return cls(kept, report=report)
