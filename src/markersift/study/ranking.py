"""The quick answer: a study's audit, preparation, tests and selection, without its validation."""

from typing import Any

import numpy as np

from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.network.runtime import computing
from markersift.notices import Notify, printer
from markersift.options import documents
from markersift.preprocess.pipeline import Preparation
from markersift.prose import counted
from markersift.study.describing.assembly import describe_fit, settings_used
from markersift.study.procedure.selection import Method, select
from markersift.study.result import Ranking
from markersift.study.settings import RankSettings
from markersift.study.training import TrainingCohort

# Two against two is the least that gives each class a variance.
_FEWEST_SAMPLES = 4


def rank_training(training: TrainingCohort, settings: RankSettings, notify: Notify, verbose: bool = False) -> Ranking:
    """Rank an audited cohort's features on all of its samples. `verbose` shows the selector's progress."""
    if (samples := len(training.data.X)) < _FEWEST_SAMPLES:
        raise InputError(f"Too few samples: {counted(samples, 'sample')}, where {_FEWEST_SAMPLES} is the least.")
    method = Method.of(settings, verbose=verbose)
    with computing(settings.n_jobs):
        preparation, standardised = Preparation.fit(training.data)
        selection = select(method.selector, standardised, np.random.default_rng(settings.random_state))
    used = settings_used(training, settings, method, selection)
    ranking = describe_fit(training, preparation, training.features(preparation), standardised, selection, used)
    for notice in [*training.audit.guesses, *ranking.preparation]:
        notify(notice)
    for finding in ranking.findings:
        notify(finding)
    return ranking


@documents(RankSettings)
def rank_features(cohort: Cohort, method: Any = "auto", *, verbose: bool = False, **settings: Any) -> Ranking:
    """Describe the data, test each feature and search for markers, without validating any prediction.

    It is quick, and it serves cohorts too small for `run_study`, such as four against four.

    Parameters
    ----------
    cohort : Cohort
        From `read`, or `Cohort(X, y, groups)` with X of shape (samples, features).
    verbose : bool
        Show the audit's findings and the selector's progress.
    {options}

    Returns
    -------
    Ranking
    """
    chosen = RankSettings(method=method, **settings)
    return rank_training(TrainingCohort.of(cohort, chosen), chosen, printer(verbose), verbose)
