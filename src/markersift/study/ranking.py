"""The quick answer: a study's audit, preparation and selection, without its validation."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.network.runtime import computing
from markersift.prose import counted
from markersift.selectors.base import FEWEST_SAMPLES
from markersift.study.markers import marker_table, search_limits
from markersift.study.procedure.ranking import RankedSamples
from markersift.study.procedure.selection import Method
from markersift.study.settings import RankSettings
from markersift.study.training import TrainingCohort


class Ranking(NamedTuple):
    """The marker table, best first, and what the audit and the preparation did."""

    markers: pd.DataFrame
    notices: list[str]


def rank_cohort(cohort: Cohort, settings: RankSettings, verbose: bool = False) -> Ranking:
    """Rank a cohort's features on all of its samples. `verbose` shows the selector's progress."""
    training = TrainingCohort.of(cohort, settings)
    if len(cohort.X) < FEWEST_SAMPLES:
        raise InputError(f"Too few samples: {counted(len(cohort.X), 'sample')}, where {FEWEST_SAMPLES} is the least.")
    method = Method.of(settings)
    if verbose:
        method.selector.set_params(verbose=1)
    with computing(settings.n_jobs):
        ranked = RankedSamples.of(training.data, method, np.random.default_rng(settings.random_state))
    selection = ranked.selection
    markers = marker_table(
        selection,
        ranked.Z,
        ranked.design,
        ranked.preparation.features_of(np.arange(ranked.Z.shape[1])),
        training.features(ranked.preparation).annotations,
        selection.size,
    )
    findings = [*training.audit.findings, *ranked.preparation.findings, *search_limits(selection)]
    return Ranking(markers, [*training.audit.guesses, *(one.text for one in findings), *ranked.preparation.report])
