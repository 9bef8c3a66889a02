"""From a cohort to its design, with everything that the audit finds on the way."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from markersift.audit.confounding import audit_batches, audit_gaps
from markersift.audit.design_columns import batches_of, covariates_of, require_column, run_order_of
from markersift.audit.leaks import audit_descriptions, audit_features
from markersift.audit.settings import DesignSettings
from markersift.audit.subjects import find_subjects
from markersift.design import Design, SampleInfo
from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.io.names import find
from markersift.io.provenance import Provenance
from markersift.matrices import refuse_non_finite, refuse_text
from markersift.notices import Finding, Notice
from markersift.outcomes import outcome_of
from markersift.preprocess.dataset import Dataset


@dataclass(frozen=True)
class Audit:
    """An audited cohort.

    Attributes
    ----------
    cohort : Cohort
        With only the columns that may be features.
    data : Dataset
        The same values as arrays, with their design.
    target : str
        The outcome's name.
    guesses : list of Notice
    findings : list of Finding
    """

    cohort: Cohort
    data: Dataset[Design]
    target: str
    guesses: list[Notice]
    findings: list[Finding]


def _with_design_columns_set_aside(cohort: Cohort, settings: DesignSettings) -> tuple[Cohort, DesignSettings]:
    """Move covariates and the batch from the features to the metadata, and spell them as the cohort does."""
    described = [str(name) for name in cohort.metadata]
    features = list(cohort.X.columns)

    def spelling(name: str, option: str) -> str:
        is_described = find(name, described) is not None
        return require_column(name, described if is_described else described + features, option)

    settings = replace(
        settings,
        covariates=tuple(dict.fromkeys(spelling(name, "covariates") for name in settings.covariates)),
        batch=settings.batch and spelling(settings.batch, "batch"),
        keep=tuple(require_column(name, features, "keep") for name in settings.keep),
    )
    metadata = cohort.metadata.rename(columns=str)
    moved = [name for name in settings.design_columns if name in cohort.X]
    metadata = metadata.assign(**{name: cohort.X[name].to_numpy() for name in moved if name not in metadata})
    return replace(cohort, X=cohort.X.drop(columns=moved) if moved else cohort.X, metadata=metadata), settings


def _as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    if X.empty:
        raise InputError("There are no features to select from.")
    refuse_text(X)
    if not all(kind in (np.float32, np.float64) for kind in set(X.dtypes)):
        X = X.astype(float)
    refuse_non_finite(X.to_numpy(), list(X.columns), allow_nan=True)
    return X


def _references(cohort: Cohort, batch: str | None) -> Dataset[SampleInfo] | None:
    """The QC samples and blanks, with the cohort's columns."""
    if cohort.references is None:
        return None
    X = cohort.references.X.reindex(columns=cohort.X.columns).to_numpy()
    known = SampleInfo.of(
        len(X),
        roles=cohort.references.roles.to_numpy(str),
        batches=batches_of(cohort.references.metadata, batch),
        run_order=run_order_of(cohort.references.metadata),
    )
    return Dataset(X, known, bins=cohort.bins, zeros_are_missing=cohort.zeros_are_missing)


def audit_cohort(cohort: Cohort, settings: DesignSettings) -> Audit:
    """Check a cohort, find its subjects, and take out what must not be a feature."""
    if cohort.y is None:
        raise InputError("Name the column to explain with --target.", option="target")
    target = "outcome" if cohort.y.name in (None, "") else str(cohort.y.name)
    outcome, guesses = outcome_of(cohort.y, settings.task).with_positive(settings.positive)
    cohort, settings = _with_design_columns_set_aside(cohort, settings)
    cohort = replace(cohort, X=_as_numbers(cohort.X))

    subjects, subject_findings = find_subjects(cohort, outcome)
    design = Design.of(
        len(subjects),
        outcome=outcome,
        subjects=subjects,
        covariates=covariates_of(cohort.metadata, settings.covariates),
        batches=batches_of(cohort.metadata, settings.batch),
        run_order=run_order_of(cohort.metadata),
    )
    descriptions = cohort.metadata.drop(columns=[target, "folder"] if cohort.bins else target, errors="ignore")
    batches, findings = audit_batches(descriptions, settings.batch, design)
    # Every bin of a spectrum is a measurement, and its only gaps are the ends of its range.
    if cohort.bins is None:
        is_export = Provenance.of(cohort.X).is_export
        kept, leaks = audit_features(cohort.X, design, settings.keep, is_export)
        if not kept.any():
            raise InputError(f"No feature is left. {leaks[0].text}", option="keep")
        cohort = cohort if kept.all() else replace(cohort, X=cohort.X.loc[:, kept])
        findings += [*audit_gaps(cohort.X, batches, design), *leaks]
    findings += [*audit_descriptions(descriptions, outcome), *subject_findings]

    data = Dataset(
        np.ascontiguousarray(cohort.X.to_numpy()),
        design,
        _references(cohort, settings.batch),
        cohort.bins,
        zeros_are_missing=cohort.zeros_are_missing,
    )
    return Audit(cohort, data, target, guesses, findings)
