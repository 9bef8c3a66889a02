"""The audit of the design: batches and missing values that follow the outcome."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from markersift.design import Design
from markersift.notices import Finding
from markersift.outcomes.base import Levels
from markersift.prose import examples
from markersift.stats.association import explained_variance

_BATCH = re.compile(
    r"(.*[\W_])?(batch|site|origin|centre|center|lab|plate|cohort|hospital|instrument)([\W_]?id)?", re.I
)
# A warning needs both: an association large enough to matter, and one that chance gives in 1 cohort of 100 at most.
_LEAST_EXPLAINED = 0.02
_FALSE_ALARM_RATE = 0.01


def _follows(cause: NDArray, values: NDArray, subjects: int) -> NDArray:
    """Which columns of `values` a cause (samples, terms) explains, by a score test that counts each subject once."""
    shares, degrees_of_freedom = explained_variance(cause, values)
    p_values = chdtrc(max(degrees_of_freedom, 1), shares * subjects)
    return (shares > _LEAST_EXPLAINED) & (p_values < _FALSE_ALARM_RATE / values.shape[1])


def _confounded(name: str, batch: pd.Series, levels: Levels) -> Finding:
    text = f"'{name}' is confounded with the outcome"
    if len(levels.names) > 1:
        shares = pd.crosstab(levels.codes, batch.to_numpy(), normalize="index")
        code, commonest = (shares - shares.mean()).stack().idxmax()
        among_others = (batch[levels.codes != code] == commonest).mean()
        text += f": {shares.loc[code, commonest]:.0%} of class '{levels.names[code]}' is from '{commonest}'"
        text += f", against {among_others:.0%} of the others"
    return Finding(f"{text}. Markers may reflect it and not the outcome, and cross-validation cannot tell.", True)


def audit_batches(
    metadata: pd.DataFrame, batch: str | None, design: Design
) -> tuple[dict[str, NDArray], list[Finding]]:
    """Check the given batch column, and any whose name suggests one. Also give their indicators, by name."""
    indicators = {}
    findings = []
    for name, column in metadata.items():
        if name != batch and not _BATCH.fullmatch(name):
            continue
        if 1 < column.nunique() <= len(column) / 2:
            codes = pd.factorize(column)[0]
            indicators[name] = (codes[:, None] == np.unique(codes)).astype(float)
            if _follows(indicators[name], design.outcome.response(), design.n_subjects).any():
                findings.append(_confounded(name, column, design.outcome.levels))
            elif name == batch:
                findings.append(Finding(f"'{name}' shows no confounding with the outcome."))
        elif name == batch:
            text = f"'{name}' has {column.nunique():,} values, so it could not be checked as a batch."
            findings.append(Finding(text, True))
    return indicators, findings


def audit_gaps(X: pd.DataFrame, batches: dict[str, NDArray], design: Design) -> list[Finding]:
    """Check whether missing values follow the outcome, or one of the `batches` that `audit_batches` gave."""
    missing = X.isna()
    missing = missing.loc[:, missing.any() & ~missing.all()]
    if missing.empty:
        return []
    gaps = missing.to_numpy(float)
    causes = {"the outcome": design.outcome.response()} | {f"'{name}'": one for name, one in batches.items()}
    findings = []
    for name, cause in causes.items():
        if (follows := _follows(cause, gaps, design.n_subjects)).any():
            text = f"Whether a value is missing follows {name} in {examples(missing.columns[follows])}."
            findings.append(Finding(f"{text} A model can learn from the gaps themselves.", True))
        elif _follows(cause, gaps.mean(1, keepdims=True), design.n_subjects).item():
            findings.append(Finding(f"The share of missing values in a sample follows {name}.", True))
    return findings
