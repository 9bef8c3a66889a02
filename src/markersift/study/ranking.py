"""The quick answer: a study's audit, preparation and selection, without its validation."""

from typing import Any

import numpy as np
import pandas as pd

from markersift.io import Cohort
from markersift.network.runtime import computing
from markersift.outcome import Task
from markersift.study.design import audited
from markersift.study.markers import marker_table
from markersift.study.procedure import Plan, Ranked


def rank_cohort(
    cohort: Cohort, selector: Any, task: Task, seed: int, n_jobs: int | None
) -> tuple[pd.DataFrame, list[str]]:
    """The marker table, best first, and notices of what the audit and the preparation did."""
    design = audited(cohort, task)
    with computing(n_jobs):
        ranked = Ranked.of(design.data, Plan(selector), np.random.default_rng(seed))
    markers = marker_table(ranked, ranked.Z, design.data.outcome, ranked.selection.size, ranked.named(design)[1])
    notices = [finding.text for finding in design.findings] + ranked.preparer.steps_
    return markers.sort_values("rank", ignore_index=True), notices
