"""The audit of the design: batches, age, sex and missing values that follow the outcome."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from markersift.audit.batches import BATCH_NAME
from markersift.design import Design
from markersift.io.censoring import with_sides
from markersift.io.cohort import Cohort
from markersift.io.sample_info import indicators_of, labels_of
from markersift.io.tables.typed import numbers_in
from markersift.notices import Finding
from markersift.outcomes.base import Levels
from markersift.prose import examples
from markersift.stats.association import explained_variance, follows

_AGE_OR_SEX = re.compile(r"(.*[\W_])?age([\W_].*)?|sex|gender|(fe)?male", re.I)
# These are few, and usually recorded because they matter, so an ordinary test is enough to mention one.
_IMBALANCE_P_VALUE = 0.05


def _confounded(name: str, batch: pd.Series, levels: Levels, is_used: bool) -> Finding:
    text = f"'{name}' is confounded with the outcome"
    if len(levels.names) > 1:
        shares = pd.crosstab(levels.codes, batch.to_numpy(), normalize="index")
        code, commonest = (shares - shares.mean()).stack().idxmax()
        among_others = (batch[levels.codes != code] == commonest).mean()
        text += f": {shares.loc[code, commonest]:.0%} of class '{levels.names[code]}' is from '{commonest}'"
        text += f", against {among_others:.0%} of the others"
    if is_used:
        return Finding(f"{text}. Samples were compared within it, which leaves less evidence.", True)
    return Finding(f"{text}. Markers may reflect it and not the outcome, and cross-validation cannot tell.", True)


def audit_batches(metadata: pd.DataFrame, used: list[str], design: Design) -> tuple[dict[str, NDArray], list[Finding]]:
    """Check the batch columns in use, and any other that is named like one. Also give their indicators, by name."""
    indicators = {}
    findings = []
    for name, column in metadata.items():
        if name in used or (BATCH_NAME.fullmatch(name) and 1 < column.nunique() <= len(column) / 2):
            indicators[name] = indicators_of(column)
            if follows(indicators[name], design.outcome.response(), design.n_subjects).any():
                findings.append(_confounded(name, column, design.outcome.levels, name in used))
            elif name in used:
                findings.append(Finding(f"'{name}' shows no confounding with the outcome."))
    return indicators, findings


def is_imbalanced(values: NDArray, design: Design) -> bool:
    """Whether what describes the samples, of shape (samples, columns), goes with their outcome."""
    shares, degrees_of_freedom = explained_variance(values, design.outcome.response())
    p_values = chdtrc(max(degrees_of_freedom, 1), shares * design.n_subjects)
    return bool(p_values.min() < _IMBALANCE_P_VALUE / max(1, len(p_values) - 1))


def unadjusted_columns(cohort: Cohort, ignored: Collection[str], design: Design) -> list[str]:
    """The columns of age or sex that follow the outcome, among the metadata and the features."""
    found: list[str] = []
    for table in cohort.metadata, cohort.X:
        for name in filter(_AGE_OR_SEX.fullmatch, table.columns):
            if name in (*ignored, *found):
                continue
            numbers, are_words = numbers_in(table[name])
            known = labels_of(table[name]).notna().to_numpy() if are_words.any() else np.isfinite(numbers)
            if known.sum() < len(known) / 2:
                continue
            values = indicators_of(table[name])[known] if are_words.any() else numbers[known, None]
            if is_imbalanced(values, design.take(known)):
                found.append(name)
    return found


def audit_gaps(X: pd.DataFrame, batches: dict[str, NDArray], design: Design) -> list[Finding]:
    """Check whether missing values follow the outcome, or one of the `batches` that `audit_batches` gave."""
    missing = pd.DataFrame(np.isnan(with_sides(X)), columns=X.columns)  # A cell beyond the range is no gap.
    missing = missing.loc[:, missing.any() & ~missing.all()]
    if missing.empty:
        return []
    gaps = missing.to_numpy(float)
    causes = {"the outcome": design.outcome.response()} | {f"'{name}'": one for name, one in batches.items()}
    findings = []
    for name, cause in causes.items():
        if (following := follows(cause, gaps, design.n_subjects)).any():
            text = f"Whether a value is missing follows {name} in {examples(missing.columns[following])}."
            findings.append(Finding(f"{text} Check that they were measured alike in all samples.", True))
        elif follows(cause, gaps.mean(1, keepdims=True), design.n_subjects).item():
            findings.append(Finding(f"The share of missing values in a sample follows {name}.", True))
    return findings
