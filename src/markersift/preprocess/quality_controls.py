"""Drift curves through the pooled QC samples of each batch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.design import Role, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.stats.smoothing import local_linear

FEWEST_QCS = 5
"""Fewer say too little of a feature's precision, or of a curve."""
# The kernels that are tried, in spacings between QCs: from a flat line, which wins a tie, to a curve that follows
# every few injections.
_BANDWIDTHS = (np.inf, 16, 4, 1.5)


class _Batch(NamedTuple):
    """One batch's rows among the samples and among the QCs, as masks."""

    samples: NDArray
    qcs: NDArray


def pooled_qcs(data: Dataset[SampleInfo]) -> Dataset[SampleInfo] | None:
    """The QC samples whose place in the run is known, if there are enough to follow it."""
    references = data.references
    if references is None or references.design.run_order is None or data.design.run_order is None:
        return None
    usable = (references.design.roles == Role.QC) & ~np.isnan(references.design.run_order)
    return references.take(usable) if usable.sum() >= FEWEST_QCS else None


def _batches(samples: SampleInfo, qcs: SampleInfo) -> Iterator[_Batch]:
    if samples.batches is None or qcs.batches is None:
        yield _Batch(np.ones(len(samples), dtype=bool), np.ones(len(qcs), dtype=bool))
    else:
        for name in np.unique(qcs.batches):
            yield _Batch(samples.batches == name, qcs.batches == name)


def beside_qcs(data: Dataset[SampleInfo]) -> NDArray:
    """Mark the samples that can be corrected, since their batch has QCs, in an array of shape (samples,)."""
    qcs = pooled_qcs(data)
    if qcs is None:
        return np.zeros(len(data.X), dtype=bool)
    return np.any([batch.samples for batch in _batches(data.design, qcs.design)], axis=0)


def _curves(order: NDArray, values: NDArray, at: NDArray) -> tuple[NDArray, NDArray]:
    """Each feature's curve `at` some places, and the QCs' residuals with each left out. Those choose the kernel."""
    if len(order) < FEWEST_QCS or np.ptp(order) == 0:
        bandwidths = [np.inf]
    else:
        bandwidths = [width * np.ptp(order) / (len(order) - 1) for width in _BANDWIDTHS]
    at = np.nan_to_num(at, nan=order.mean()).clip(order.min(), order.max())  # Nothing is known beyond the last QC.
    residuals = np.array([values - local_linear(order, values, order, one, leave_out=True) for one in bandwidths])
    best = np.nansum(residuals**2, axis=1).argmin(0)
    curves = np.array([local_linear(order, values, at, one) for one in bandwidths])
    features = np.arange(values.shape[1])
    return curves[best, :, features].T, residuals[best, :, features].T


class Drift(NamedTuple):
    """The QC pool's level at each sample's injection, (samples, features), and the QCs' residuals, (QCs, features).

    Both are NaN where a batch has no QC value to go by.
    """

    levels: NDArray
    residuals: NDArray


def drift_of(samples: SampleInfo, qcs: Dataset[SampleInfo]) -> Drift:
    """Follow the QCs through each batch. Both they and the samples must have a run order."""
    assert samples.run_order is not None
    assert qcs.design.run_order is not None
    drift = Drift(np.full((len(samples), qcs.X.shape[1]), np.nan), np.full(qcs.X.shape, np.nan))
    for batch in _batches(samples, qcs.design):
        order = qcs.design.run_order[batch.qcs]
        curves = _curves(order, qcs.X[batch.qcs], samples.run_order[batch.samples])
        drift.levels[batch.samples], drift.residuals[batch.qcs] = curves
    return drift
