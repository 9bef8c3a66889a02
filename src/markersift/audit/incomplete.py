"""Samples whose age, batch or place in the run is unknown, and which therefore cannot be adjusted."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.audit.confounding import is_imbalanced
from markersift.audit.design_columns import MOST_MISSING, covariates_of
from markersift.design import Design
from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.io.sample_info import RunColumns, indicators_of, labels_of
from markersift.notices import Finding
from markersift.prose import counted, examples


def _design_values(cohort: Cohort, covariates: tuple[str, ...], run: RunColumns, design: Design) -> dict[str, NDArray]:
    """Each column of the design as numbers of shape (samples, columns), with NaN for gaps."""
    values = {name: covariates_of(cohort.metadata, [name]) for name in covariates}
    for name in run.batches:
        is_gap = labels_of(cohort.metadata[name]).isna().to_numpy()
        if is_gap.mean() <= MOST_MISSING:  # Otherwise the empty cell is itself a label, as for the main site.
            values[name] = np.where(is_gap[:, None], np.nan, indicators_of(cohort.metadata[name]))
    if run.order is not None and design.run_order is not None:
        if np.isnan(design.run_order).mean() > MOST_MISSING:
            raise InputError(f"The run order '{run.order}' is mostly missing.", option="run_order")
        values[run.order] = design.run_order[:, None]
    return values


def unadjustable(
    cohort: Cohort, covariates: tuple[str, ...], run: RunColumns, design: Design
) -> tuple[NDArray, list[Finding]]:
    """Mark the samples that lack a column which follows the outcome, in an array of shape (samples,).

    Among them every feature that reflects the column would pass for a marker. Gaps in other columns do no harm.
    """
    gaps = {}
    for name, values in _design_values(cohort, covariates, run, design).items():
        is_gap = np.isnan(values).any(1)
        if is_gap.any() and is_imbalanced(values[~is_gap], design.take(~is_gap)):
            gaps[name] = is_gap
    if not gaps:
        return np.zeros(len(design), dtype=bool), []
    rows = pd.DataFrame(gaps).any(axis=1).to_numpy()
    text = (
        f"Left out {counted(rows.sum(), 'sample')} with a gap in {examples(gaps)}, which goes with the outcome and "
        f"cannot be adjusted for where it is unknown: {examples(cohort.X.index[rows])}."
    )
    return rows, [Finding(text, True)]
