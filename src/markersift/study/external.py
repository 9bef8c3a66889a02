"""The final model on a separate validation cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.errors import InputError, counted, examples
from markersift.io import Cohort
from markersift.outcome import Outcome
from markersift.study.design import Design
from markersift.study.findings import Finding
from markersift.study.model import Model
from markersift.study.result import Validation
from markersift.study.scores import bootstrapped
from markersift.study.subjects import find_subjects


def check_validation(cohort: Cohort, design: Design) -> Outcome:
    """Find what would spoil the validation now, not after the folds have run."""
    if cohort.y is None:
        raise InputError("The validation cohort has no target. Give its sample sheet with --validate-samples.")
    if (cohort.bins is None) != (design.cohort.bins is None):
        raise InputError("One cohort is raw spectra and the other is a table.")
    shared = design.cohort.X.columns.intersection(cohort.X.columns.astype(str))
    if not len(shared):
        raise InputError(
            f"The validation cohort has none of the features, such as {examples(design.cohort.X.columns, 3)}."
        )
    return design.data.outcome.like(cohort.y)


def validate(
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
        text = f"The training cohort has the values or the subject of {counted(seen.sum(), 'validation sample')}"
        findings.append(Finding(f"{text}, so they were left out: {examples(X.index[seen])}.", True))
    subjects = np.unique(find_subjects(cohort, outcome)[0][~seen], return_inverse=True)[1]
    outputs, outcome = model.outputs(X[~seen]), replace(outcome, values=outcome.values[~seen])
    scores = bootstrapped(outcome, outputs, model.shares, subjects, np.random.default_rng(seed))
    table = model.table(outputs, X.index[~seen]).assign(observed=np.asarray(cohort.y)[~seen], set="validation")
    return Validation(scores, len(outputs), int(subjects.max()) + 1), table, findings
