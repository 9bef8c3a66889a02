"""Drift, and the steps between batches, are taken out as the pooled QC samples show them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.quality_controls import beside_qcs, drift_of, pooled_qcs
from markersift.preprocess.step import Step
from markersift.prose import counted
from markersift.stats.location import medians


@dataclass(frozen=True)
class CorrectDrift(Step):
    """Samples are moved so that their batch's QCs lie at `level` throughout.

    The curves are not kept. Another run drifts in its own way, so new samples are corrected by their own QCs or not
    at all.
    """

    name = "correct drift"
    switch = "drift"

    level: NDArray

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        qcs = pooled_qcs(data)
        is_corrected = beside_qcs(data)
        if qcs is None or not is_corrected.any():
            return None
        where = "" if data.design.batches is None else " in each batch,"
        report = [f"Corrected drift{where} by curves through {len(qcs.X)} pooled QCs."]
        if not is_corrected.all():
            report.append(f"Left {counted((~is_corrected).sum(), 'sample')} uncorrected, in batches without QCs.")
        return cls(medians(qcs.X), report=report)

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        qcs = pooled_qcs(data)
        if qcs is None:
            return data
        return replace(data, X=data.X - np.nan_to_num(drift_of(data.design, qcs).levels - self.level))
