"""A cohort, audited and checked, as the arrays that a study's jobs work on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError, counted, examples
from markersift.io import Cohort
from markersift.io.cells import NO_LABEL
from markersift.io.names import find, repeated, suggestion
from markersift.io.spectra.spectrum import Bins
from markersift.outcome import Outcome, Task
from markersift.preprocess import condition
from markersift.selectors.checks import refuse_non_finite, refuse_text
from markersift.study.confounding import audit_design
from markersift.study.findings import Finding
from markersift.study.leaks import audit_descriptions, audit_features
from markersift.study.subjects import find_subjects

FEWEST_SUBJECTS, FEWEST_IN_A_CLASS = 12, 5
_CONTROL = re.compile(
    r"(healthy|normal|control|ctrl|benign|negative|neg|false|well|wt|wild|untreated|sham|survivor|survived|alive)s?\b.*|hc|no|none",
    re.I,
)


@dataclass(frozen=True)
class Data:
    """X of shape (samples, features), each sample's subject from 0, and covariates of shape (samples, columns).

    With `bins`, X holds conditioned spectra.
    """

    X: NDArray
    outcome: Outcome
    subjects: NDArray
    covariates: NDArray
    bins: Bins | None = None

    def rows(self, rows: NDArray) -> "Data":
        """Some of the samples, with their subjects numbered afresh."""
        outcome = replace(self.outcome, values=self.outcome.values[rows])
        subjects = np.unique(self.subjects[rows], return_inverse=True)[1]
        return replace(self, X=self.X[rows], outcome=outcome, subjects=subjects, covariates=self.covariates[rows])


@dataclass(frozen=True)
class Design:
    """The arrays, the cohort that they came from without the columns kept out, and the audit's findings."""

    data: Data
    cohort: Cohort
    findings: list[Finding]


def _cases_second(outcome: Outcome, positive: object) -> Outcome:
    """Of two classes the second counts as positive: the one named, or not control-like, or higher, or rarer."""
    if outcome.classes is None or len(outcome.classes) != 2:
        if positive is not None:
            raise InputError("--positive applies only to a target with two classes.")
        return outcome
    names = [str(name) for name in outcome.classes]
    controls = [bool(_CONTROL.fullmatch(name.replace("_", " "))) for name in names]
    if not any(controls):  # One class may be the other's absence, as in "no relapse".
        controls = [
            bool(re.fullmatch(rf"(no|non|not)[\W_]*{re.escape(other)}", name, re.I))
            for name, other in (names, names[::-1])
        ]
    if positive is not None:
        if (case := find(str(positive), names)) is None:
            raise InputError(f"There is no class '{positive}'. The classes are {examples(names)}.")
    elif outcome.classes.dtype.kind != "U":
        case = 1
    else:
        case = controls.index(False) if sum(controls) == 1 else int(outcome.values.mean() <= 0.5)
    return outcome if case else Outcome(1 - outcome.values, outcome.classes[::-1])


def _covariate(name: str, column: pd.Series) -> NDArray:
    """A number as it is, or a column for each level but one. Gaps stay, for each fold to fill."""
    cells = column.astype(str).str.casefold()
    cells = cells.mask(cells.isin(NO_LABEL) | column.isna())
    numbers = pd.to_numeric(cells, errors="coerce")
    if cells.nunique() < 2 or cells.isna().mean() > 0.4:
        raise InputError(f"The covariate '{name}' is constant or mostly missing.")
    if numbers.notna().sum() == cells.notna().sum():
        return numbers.to_numpy(float)[:, None]
    if cells.nunique() > max(2, min(30, len(cells) / 4)):
        raise InputError(
            f"The covariate '{name}' is neither numbers nor a few levels: {examples(cells[numbers.isna()].dropna())}."
        )
    return pd.get_dummies(cells, drop_first=True, dtype=float).mask(cells.isna(), axis=0).to_numpy()


def _checked(cohort: Cohort, names: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, pd.Series]]:
    """The features as numbers, the metadata, and the named columns, which move from the one to the other."""
    X = pd.DataFrame(cohort.X).rename(columns=str)
    if twice := repeated(list(X.columns)):
        raise InputError(f"Features need names of their own, but these repeat: {examples(twice)}.")
    if any(part is not None and len(part) != len(X) for part in (cohort.y, cohort.groups)):
        raise InputError("X, y and groups have different numbers of samples.")
    metadata, named = cohort.metadata if len(cohort.metadata) else pd.DataFrame(index=X.index), {}
    for name in names:
        table = metadata if find(name, list(metadata)) is not None else X
        if (position := find(name, list(table))) is None:
            raise InputError(f"There is no column '{name}'. {suggestion(name, [*metadata, *X.columns[:5000]])}")
        named[name] = table.iloc[:, position]
    moved = {column.name: column.to_numpy() for column in named.values()}
    X = X.drop(columns=list(moved), errors="ignore") if moved else X
    refuse_text(X)
    X = X if all(kind in (np.float32, np.float64) for kind in set(X.dtypes)) else X.astype(float)
    if X.empty:
        raise InputError("There are no features to select from.")
    refuse_non_finite(X.to_numpy(), list(X.columns), allow_nan=True)
    return X, metadata.assign(**moved), named


def audited(
    cohort: Cohort,
    task: Task = "auto",
    covariates: Sequence[str] = (),
    batch: str | None = None,
    positive: object = None,
    keep: Sequence[str] = (),
) -> Design:
    """Check a cohort, take out what must not be a feature, and find its subjects."""
    target = cohort.y
    if target is None and cohort.bins is not None and "folder" in cohort.metadata and cohort.metadata["folder"].all():
        target = cohort.metadata["folder"]
    if target is None:
        raise InputError("Name the column to explain with --target.")
    X, metadata, named = _checked(cohort, [*covariates, *([batch] if batch else [])])
    y = pd.Series(np.asarray(target), X.index, name=getattr(target, "name", None) or "outcome")
    outcome, cohort = _cases_second(Outcome.of(y, task), positive), replace(cohort, X=X, y=y)
    metadata = metadata.drop(columns=[y.name, *(["folder"] if cohort.bins else [])], errors="ignore")
    subjects, findings = find_subjects(cohort, outcome)
    if cohort.bins is None:
        kept, leaks = audit_features(X, outcome, subjects, X.columns.isin(keep))
        if not kept.any():
            raise InputError(f"No feature is left. {leaks[0].text}")
        X = X if kept.all() else X.loc[:, kept]
        values = np.ascontiguousarray(X.to_numpy())
    else:  # Every bin is a measurement, and those that some spectra lack are never used.
        values, leaks = condition(X.to_numpy(), cohort.bins.ppm), []
    with_gaps, batch = X.iloc[:, : 0 if cohort.bins else None], named[batch].name if batch else None
    confounding = audit_design(with_gaps, metadata, batch, outcome, int(subjects.max()) + 1)
    findings = [*confounding, *leaks, *audit_descriptions(metadata, outcome), *findings]
    if positive is None and outcome.classes is not None and len(outcome.classes) == 2:
        cohort = replace(cohort, notices=[*cohort.notices, f"Took '{outcome.classes[1]}' as the case (--positive)."])
    extra = np.hstack([np.empty((len(X), 0)), *(_covariate(name, named[name]) for name in covariates)])
    return Design(Data(values, outcome, subjects, extra, cohort.bins), replace(cohort, X=X), findings)


def require_subjects(data: Data) -> None:
    """Refuse a cohort too small for held-out scores to mean anything."""
    total, outcome = int(data.subjects.max()) + 1, data.outcome
    classes = () if outcome.classes is None else outcome.classes
    sizes = {name: len(set(data.subjects[outcome.values == code])) for code, name in enumerate(classes)}
    if total < FEWEST_SUBJECTS or min(sizes.values(), default=total) < FEWEST_IN_A_CLASS:
        split = ", ".join(f"{size} '{name}'" for name, size in sizes.items())
        raise InputError(
            f"Too few subjects to validate on: {counted(total, 'subject')}{f' ({split})' if split else ''}. "
            "A study needs "
            f"{FEWEST_SUBJECTS}, and {FEWEST_IN_A_CLASS} in each class. 'markersift rank' ranks features without "
            "validation, and --classes can leave out a small class."
        )
