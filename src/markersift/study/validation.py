"""A separate validation cohort: what can be checked before the folds, and its score after them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.audit.batches import BATCH_NAME, batch_columns
from markersift.audit.overlap import already_seen
from markersift.audit.settings import NONE, DesignSettings
from markersift.audit.subjects import find_subjects
from markersift.design import Design, SampleInfo
from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.io.sample_info import RunColumns, batches_of
from markersift.io.spectra.spectrum import Bins
from markersift.io.time_to_event import with_event_as_in
from markersift.model.inputs import Inputs, Problem
from markersift.model.model import Model
from markersift.model.scale_check import check_table
from markersift.model.settings import PredictSettings
from markersift.model.usual_values import UsualValues
from markersift.notices import Finding
from markersift.outcomes import Outcome, check_target
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.steps.filter import Filter
from markersift.prose import counted, examples
from markersift.study.bootstrap import bootstrap_scores
from markersift.study.result import External, Validation
from markersift.study.settings import StudySettings
from markersift.study.training import TrainingCohort

# Only saves time: so many features show a table's scale.
_FEATURES_TO_JUDGE_SCALE = 500
# Spectra of one method end within a few bins of each other.
_SAME_RANGE = 0.99


class ValidationResult(NamedTuple):
    """The scores and a row for each sample, both None if the cohort could not be scored, and what to say of it."""

    validation: Validation | None
    predictions: pd.DataFrame | None
    findings: list[Finding]
    external: External | None = None


def _shared_bins(cohort: Cohort, training: TrainingCohort) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """Both cohorts' spectra over their common range, and a warning if that is shorter than the training range."""
    old = training.audit.cohort
    assert old.bins is not None
    bins = Bins.named(list(cohort.X.columns), old.bins.ppm)
    shared = old.X.columns.intersection(cohort.X.columns)
    if shared.empty:
        raise InputError("The validation spectra have no m/z range in common with the training spectra.")
    findings = []
    if len(shared) < _SAME_RANGE * old.X.shape[1]:
        low, high = bins.mz([0, cohort.X.shape[1]])
        text = f"The validation spectra reach only from m/z {low:,.0f} to {high:,.0f}."
        findings.append(Finding(f"{text} A panel with a peak beyond that cannot be validated on them."))
    return old.X[shared], cohort.X[shared], findings


def _shared_features(
    cohort: Cohort, training: TrainingCohort, inputs: Inputs, settings: PredictSettings
) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """Both cohorts' values of the features that both have, and a notice of those that the new one lacks."""
    matches = inputs.match(cohort.X, settings)
    has_values = cohort.X.notna().any().to_numpy()
    shared = [name for name, position in matches.positions.items() if has_values[position]]
    old = training.audit.cohort.X[shared]
    if not len(Filter.fit(training.data.take_columns(training.audit.cohort.X.columns.get_indexer(shared))).kept):
        if unclear := {name: one for name, one in matches.problems.items() if one is not Problem.ABSENT}:
            raise inputs.explain(unclear, settings)
        named = examples(map(inputs.label, inputs.features), 3)
        raise InputError(f"The validation cohort has none of the features, such as {named}.")
    values = replace(inputs, features=shared, namesakes=inputs.features).values(cohort.X, settings)
    new = training.reading.apply(Dataset(values, SampleInfo.of(len(values)))).X
    findings = []
    if absent := [inputs.label(name) for name in inputs.features if name not in old]:
        text = f"The validation cohort lacks, or does not clearly name, {len(absent):,} of the training cohort's"
        findings.append(Finding(f"{text} {counted(len(inputs.features), 'feature')}: {examples(absent, 20)}."))
    return old, pd.DataFrame(new, cohort.X.index, shared), findings


def _require_scale(old: pd.DataFrame, new: pd.DataFrame, design: Design) -> None:
    """Refuse a table that is off scale in most of its features, whichever of them the panel will be."""
    judged = np.arange(0, old.shape[1], old.shape[1] // _FEATURES_TO_JUDGE_SCALE + 1)
    usual = UsualValues.of(old.to_numpy(), judged, design.outcome.contrast().codes)
    try:
        check_table(new.to_numpy()[:, judged], list(old.columns[judged]), usual).require_scale()
    except InputError as error:
        raise InputError(f"In the validation cohort: {error}", option=error.option) from None


def _batches(
    cohort: Cohort, training: TrainingCohort, outcome: Outcome, settings: StudySettings
) -> tuple[NDArray | None, list[Finding]]:
    """The cohort's own batches: by the training cohort's columns, or else by those that are named like a batch."""
    trained = training.audit.run_columns.batches
    columns = RunColumns(trained, None).found_in(cohort)
    names = list(columns)
    if not names and settings.batch != NONE:
        headings = [str(name) for name in (*cohort.metadata, *cohort.X) if name != training.audit.target]
        named = [name for name in filter(BATCH_NAME.fullmatch, headings) if name not in training.audit.cohort.X]
        columns = RunColumns(named, None).found_in(cohort)
        names = batch_columns(columns, DesignSettings(), outcome)[0]
    batches = batches_of(columns, names)
    if names == trained:
        return batches, []
    if names:
        return batches, [Finding(f"In the validation cohort, samples were compared within {examples(names)}.")]
    return None, [Finding(f"The validation cohort has no {examples(trained)}, so it was scored as one batch.")]


@dataclass(frozen=True)
class ValidationCohort:
    """The samples of a separate cohort that the study has not met.

    Attributes
    ----------
    cohort : Cohort
    design : Design
    shared_features : list of str
        The training cohort's features that it has.
    shared_columns : tuple of int or None
        Their positions, where it lacks some of a table's.
    findings : list of Finding
    """

    cohort: Cohort
    design: Design
    shared_features: list[str]
    shared_columns: tuple[int, ...] | None
    findings: list[Finding]

    @classmethod
    def of(cls, cohort: Cohort, training: TrainingCohort, inputs: Inputs, settings: StudySettings) -> Self:
        """Find what would spoil the validation now, and not after the folds have run."""
        trained = training.audit.cohort
        if cohort.y is None:
            text = "The validation cohort has no target. Give its sample sheet with --validate-samples."
            raise InputError(text, option="validate_samples")
        if (cohort.bins is None) != (trained.bins is None):
            raise InputError("One cohort is raw spectra and the other is a table.", option="validate")
        if isinstance(trained.y, pd.DataFrame):
            cohort = with_event_as_in(cohort, trained)
        assert cohort.y is not None
        check_target(cohort.y)
        outcome = training.data.design.outcome.encode(cohort.y)

        shared_columns = None
        if trained.bins is None:
            old, new, findings = _shared_features(cohort, training, inputs, settings)
            if not settings.allow_off_scale:
                _require_scale(old, new, training.data.design)
            if findings:
                shared_columns = tuple(trained.X.columns.get_indexer(old.columns).tolist())
        else:
            old, new, findings = _shared_bins(cohort, training)

        classes = np.concatenate([training.data.design.outcome.levels.codes, outcome.levels.codes])
        seen, matches = already_seen(trained, cohort, old, new, classes)
        if seen.all():
            text = "Every sample of the validation cohort is a sample or a subject of the training cohort."
            raise InputError(" ".join([text, *(match.text for match in matches)]), option="validate")
        findings += matches
        if seen.any():
            text = f"The training cohort has the values or the subject of {counted(seen.sum(), 'validation sample')}"
            findings.append(Finding(f"{text}, so they were left out: {examples(new.index[seen])}.", True))
        subjects = find_subjects(replace(cohort, X=new), outcome, may_ask=False)[0]
        batches, notices = _batches(cohort, training, outcome, settings)
        findings += notices
        design = Design.of(len(subjects), outcome=outcome, subjects=subjects, batches=batches)
        return cls(cohort.take(~seen), design.take(~seen), list(old.columns), shared_columns, findings)

    def score(self, model: Model, settings: PredictSettings, seed: int) -> ValidationResult:
        """Score a model once. A cohort that `predict` would refuse gets a warning in place of a score."""
        try:
            predictions, table, doubts = model.score(self.cohort, settings)
        except InputError as error:
            return ValidationResult(None, None, [Finding(f"The validation cohort was not scored. {error}", True)])
        findings = [Finding(f"In the validation cohort: {doubt}", True) for doubt in doubts]
        table = table.assign(**self.design.outcome.observed_columns(), set="validation")
        predicted = ~np.isnan(predictions).any(1)
        if not predicted.any():
            return ValidationResult(None, table, findings)
        design = self.design.take(predicted)
        scores = bootstrap_scores(design, predictions[predicted], model.null_prediction, np.random.default_rng(seed))
        if design.outcome.metric not in scores:
            text = f"The validation cohort has no {design.outcome.metric}, as it has one outcome, or one in each batch."
            findings.append(Finding(text, True))
        shift = design.outcome.miscalibration(predictions[predicted], model.null_prediction)
        if shift is not None:
            text = (
                f"The model does not carry over to the validation cohort as it is: {shift}. Its values may be shifted, "
                "as by another batch or laboratory. The model needs recalibrating before single samples are judged."
            )
            findings.append(Finding(text, True))
        validation = Validation(scores, len(design), design.n_subjects, model.panel)
        external = External(design.outcome, design.subjects, predictions[predicted], shift)
        return ValidationResult(validation, table, findings, external)
