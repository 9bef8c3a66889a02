"""`run_study`: audit, nested validation, the final model, and their results in one record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from markersift.errors import InputError, counted, examples
from markersift.io import Cohort
from markersift.io.description import describe
from markersift.methods.progress import progress_bar
from markersift.network.runtime import find_device
from markersift.outcome import Outcome, Task
from markersift.selectors.base import Selector
from markersift.selectors.checks import whole
from markersift.study.design import Data, Design, audited, require_subjects
from markersift.study.evaluation import Evaluation
from markersift.study.execution import execute
from markersift.study.findings import Finding
from markersift.study.fitting import class_shares
from markersift.study.jobs import Arrays, Job
from markersift.study.markers import Interaction, marker_table, stability
from markersift.study.model import Model
from markersift.study.procedure import Fitted, Plan
from markersift.study.result import Study, Validation
from markersift.study.scores import bootstrapped
from markersift.study.selection import as_selector, leaves_size_open
from markersift.study.subjects import find_subjects

_SHOWN = 60


def _usual_repeats(data: Data) -> int:
    """Repeats steady a small cohort's score, and cost most where they are needed least."""
    samples = len(data.X)
    return 1 if samples > 2000 or data.X.size > 2e7 else 3 if samples > 500 or data.X.size > 1e6 else 5


def _check_validation(cohort: Cohort, design: Design) -> Outcome:
    """Find what would spoil the validation now, not after the folds have run."""
    if cohort.y is None:
        raise InputError("The validation cohort has no target. Give its sample sheet with --validate-samples.")
    shared = design.cohort.X.columns.intersection(cohort.X.columns.astype(str))
    if not len(shared):
        raise InputError(
            f"The validation cohort has none of the features, such as {examples(design.cohort.X.columns, 3)}."
        )
    return design.data.outcome.like(cohort.y)


def _validate(
    model: Model, cohort: Cohort, outcome: Outcome, design: Design, seed: int
) -> tuple[Validation, pd.DataFrame, list[Finding]]:
    """Score the final model on the samples of `cohort` that the study has not met."""
    training, X = design.cohort, cohort.X.rename(columns=str)
    shared = training.X.columns.intersection(X.columns)[:3000]
    prints = [pd.util.hash_pandas_object(table[shared].astype(float), index=False) for table in (X, training.X)]
    seen = prints[0].isin(prints[1]).to_numpy() & (not prints[1].duplicated().mean() > 0.2)
    if cohort.groups is not None and training.groups is not None:
        seen = seen | pd.Series(cohort.groups).isin(set(training.groups)).to_numpy()
    if seen.all():
        raise InputError("Every sample of the validation cohort is a sample or a subject of the training cohort.")
    findings = [Finding(f"In the validation cohort: {doubt}", True) for doubt in model.doubts(X)]
    if seen.any():
        text = f"Left out of the validation: {counted(seen.sum(), 'sample')} whose values or subject the training cohort has"
        findings.append(Finding(f"{text} ({examples(X.index[seen])}).", True))
    subjects = np.unique(find_subjects(cohort, outcome)[0][~seen], return_inverse=True)[1]
    outputs, outcome = model.outputs(X[~seen]), replace(outcome, values=outcome.values[~seen])
    scores = bootstrapped(outcome, outputs, model.shares, subjects, np.random.default_rng(seed))
    table = model.table(outputs, X.index[~seen]).assign(observed=np.asarray(cohort.y)[~seen], set="validation")
    return Validation(scores, len(outputs), int(subjects.max()) + 1), table, findings


def _interactions(final: Fitted, names: pd.Index, results: Sequence[Arrays]) -> list[Interaction]:
    """The final fit's interacting sets that lie within its panel."""
    found = [
        pd.Series(fold["interactions"][:, 1]).groupby(fold["interactions"][:, 0]).agg(set).tolist() for fold in results
    ]
    interactions = []
    for members in getattr(final.ranked.selection.selector, "interactions_", []):
        if set(members) <= set(final.panel):
            places = final.ranked.places(np.array(members))
            frequency = np.mean([any(set(places) <= other for other in sets) for sets in found])
            interactions.append(Interaction(tuple(names[places]), float(frequency)))
    return interactions


def run_study(
    cohort: Cohort,
    method: Any = "auto",
    *,
    validation: Cohort | None = None,
    covariates: Sequence[str] = (),
    batch: str | None = None,
    positive: object = None,
    task: Task = "auto",
    folds: int = 5,
    repeats: int | None = None,
    permutations: int = 0,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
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
        device = selector.device if device == "cpu" else device
        selector = clone(selector).set_params(device=device, verbose=0)
    if scheduler is None:
        find_device(device)
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    design = audited(cohort, task, covariates, batch, positive)
    data = design.data
    require_subjects(data)
    validation_outcome = None if validation is None else _check_validation(validation, design)
    folds = min(whole("folds", folds, 2), largest_fold_count(data))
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
    study = _assemble(design, final, evaluation, settings)
    if shuffles:
        study = replace(
            study, permutations=evaluation.permutation_test([[results[job] for job in one] for one in shuffles])
        )
    if validation is not None and validation_outcome is not None:
        scores, table, findings = _validate(study.model, validation, validation_outcome, design, seed)
        predictions = pd.concat([study.predictions, table])
        study = replace(study, validation=scores, predictions=predictions, findings=[*study.findings, *findings])
    return study


def largest_fold_count(data: Data) -> int:
    """Every fold needs a subject of each class, or two subjects in a regression."""
    if data.outcome.is_regression:
        return (int(data.subjects.max()) + 1) // 2
    return min(len(set(data.subjects[data.outcome.values == code])) for code in np.unique(data.outcome.values))


def _assemble(design: Design, final: Fitted, evaluation: Evaluation, settings: dict[str, Any]) -> Study:
    data, cohort, ranked, results = design.data, design.cohort, final.ranked, evaluation.results
    assert cohort.y is not None
    values, names = cohort.X, cohort.X.columns
    model = Model(
        str(cohort.y.name),
        names[ranked.places(final.panel)].tolist(),
        None if data.outcome.classes is None else data.outcome.classes.tolist(),
        class_shares(data.outcome),
        ranked.preparer.rules_.take(final.panel),
        final.predictor,
        cohort.zeros_are_missing,
    )
    panels = [fold["panel"] for fold in results]
    markers = marker_table(
        ranked, ranked.prepare(data.X), data.outcome, len(final.panel), cohort.annotations.reindex(names)
    )
    markers.insert(4, "frequency", np.bincount(np.concatenate(panels), minlength=len(names)) / len(panels))
    markers = markers.sort_values("rank", ignore_index=True)
    held_out = evaluation.held_out()
    predictions = model.table(held_out.mean(0), values.index)
    predictions.insert(0, "observed", cohort.y)
    predictions.insert(0, "set", "cross-validation")
    return Study(
        metric=evaluation.metric,
        scores=evaluation.scores(),
        markers=markers,
        interactions=_interactions(final, names, results),
        stability=stability(panels, len(names)),
        model=model,
        predictions=predictions,
        by_size=evaluation.by_size(len(ranked.preparer.kept_)),
        baselines=evaluation.baselines(),
        covariates=evaluation.covariates(),
        validation=None,
        permutations=None,
        findings=design.findings,
        folds=pd.DataFrame(
            {
                "score": evaluation.table("markersift")[evaluation.metric],
                "panel_size": [len(panel) for panel in panels],
                "is_network": [bool(fold["is network"]) for fold in results],
            }
        ),
        held_out=held_out,
        values=values[markers["feature"][: max(_SHOWN, len(final.panel))]],
        outcome=data.outcome,
        selector=ranked.selection.selector,
        selector_features=names[ranked.preparer.kept_].tolist(),
        settings=settings,
        description=describe(cohort),
        notices=cohort.notices,
        preparation=ranked.preparer.steps_,
    )
