"""`run_study`: audit, nested validation, the final model, and their results in one record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from markersift.io import Cohort
from markersift.methods.progress import progress_bar
from markersift.network.runtime import find_device
from markersift.outcome import Task
from markersift.selectors.base import Selector
from markersift.selectors.checks import whole
from markersift.study.assembly import assemble
from markersift.study.design import Data, audited, require_subjects
from markersift.study.evaluation import Evaluation
from markersift.study.execution import execute
from markersift.study.external import check_validation, validate
from markersift.study.jobs import Job
from markersift.study.procedure import Plan
from markersift.study.result import Study
from markersift.study.selection import as_selector, leaves_size_open


def _usual_repeats(data: Data) -> int:
    """Repeats steady a small cohort's score, and cost most where they are needed least."""
    samples = len(data.X)
    return 1 if samples > 2000 or data.X.size > 2e7 else 3 if samples > 500 or data.X.size > 1e6 else 5


def _largest_fold_count(data: Data) -> int:
    """Every fold needs a subject of each class, or two subjects in a regression."""
    if data.outcome.is_regression:
        return (int(data.subjects.max()) + 1) // 2
    return min(len(set(data.subjects[data.outcome.values == code])) for code in np.unique(data.outcome.values))


def run_study(
    cohort: Cohort,
    method: Any = "auto",
    *,
    validation: Cohort | None = None,
    covariates: Sequence[str] = (),
    batch: str | None = None,
    positive: object = None,
    keep: Sequence[str] = (),
    task: Task = "auto",
    folds: int = 5,
    repeats: int | None = None,
    permutations: int = 0,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
    checkpoints: str | Path | None = None,
    verbose: bool = False,
) -> Study:
    """Select markers, and score the whole procedure on samples that it never saw.

    Parameters
    ----------
    cohort : Cohort
        From `read`, or `Cohort(X, y, groups)` with X a DataFrame of shape (samples, features).
    method : str or selector
        "auto", "lasso-path", "auxiliary-weight", or any scikit-learn selector.
    validation : Cohort, optional
        Scored once, by the final model.
    covariates : sequence of str
        Columns such as age and sex. They are not features; the study says what the markers add to them.
    batch : str, optional
        A column to check for confounding with the outcome.
    positive : optional
        Which of two classes is the case.
    keep : sequence of str
        Features that the audit must leave in.
    task : {"auto", "classification", "regression"}
    folds : int
    repeats : int, optional
        By default 5, or 3 or 1 on larger tables.
    permutations : int
        How many times to repeat the procedure on a shuffled outcome.
    random_state : int
        One seed gives one result, at any `n_jobs` and on a cluster.
    n_jobs : int, optional
        Local processes, by default one a core.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    device : str
        "cpu" or "cuda".
    checkpoints : path, optional
        A folder for finished folds, from which an interrupted study continues.
    verbose : bool
        Show progress and the time left.

    Returns
    -------
    Study
    """
    selector, seed = as_selector(method), whole("random_state", random_state, 0)
    if isinstance(selector, Selector):
        device = device or selector.device
        selector = clone(selector).set_params(device=device, verbose=0)
    device = device or "cpu"
    if scheduler is None:
        find_device(device)
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    design = audited(cohort, task, covariates, batch, positive, keep)
    data = design.data
    require_subjects(data)
    validation_outcome = None if validation is None else check_validation(validation, design)
    if whole("folds", folds, 2) > (most := _largest_fold_count(data)):
        design.cohort.notices.append(f"Used {most} folds and not {folds}, since each needs enough subjects (--folds).")
        folds = most
    repeats = _usual_repeats(data) if repeats is None else whole("repeats", repeats, 1)
    real = [Job(seed, folds, 0, split) for split in range(folds * repeats)]
    shuffles = [
        [Job(seed, folds, shuffle + 1, split) for split in range(folds)]
        for shuffle in range(whole("permutations", permutations, 0))
    ]
    jobs = [Job(seed, folds, 0, -1), *real, *(job for shuffle in shuffles for job in shuffle)]
    with progress_bar("Validating", verbose) as progress:
        folder = None if checkpoints is None else Path(checkpoints)
        final, results, resumed = execute(data, Plan(selector, device), jobs, n_jobs, scheduler, folder, progress)

    settings = {
        "method": repr(as_selector(method)),
        "folds": folds,
        "repeats": repeats,
        "seed": seed,
        "resumed_folds": resumed,
    }
    settings |= {
        "covariates": covariates,
        "subjects": int(data.subjects.max()) + 1,
        "size_is_chosen": leaves_size_open(selector),
    }
    evaluation = Evaluation(data, [results[job] for job in real], folds)
    study = assemble(design, final, evaluation, settings)
    if shuffles:
        study = replace(
            study, permutations=evaluation.permutation_test([[results[job] for job in one] for one in shuffles])
        )
    if validation is not None and validation_outcome is not None:
        scores, table, findings = validate(study.model, validation, validation_outcome, design, seed)
        predictions = pd.concat([study.predictions, table])
        study = replace(study, validation=scores, predictions=predictions, findings=[*study.findings, *findings])
    return study
