"""The audit of the design: batches and missing values that follow the outcome."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import chi2

from markersift.errors import examples
from markersift.outcome import Outcome
from markersift.study.findings import Finding

_BATCH = re.compile(
    r"(.*[\W_])?(batch|site|origin|centre|center|lab|plate|cohort|hospital|instrument)([\W_]?id)?", re.I
)


def _indicators(codes: NDArray) -> NDArray:
    return (codes[:, None] == np.unique(codes)).astype(float)


def _explained(design: NDArray, values: NDArray) -> tuple[NDArray, int]:
    """The share of each column of `values` that a design (samples, terms) explains, and the design's rank."""
    basis, lengths, _ = np.linalg.svd(design - design.mean(0), full_matrices=False)
    basis, values = basis[:, lengths > 1e-8 * lengths.max()], values - values.mean(0)
    return np.square(basis.T @ values).sum(0) / np.square(values).sum(0).clip(1e-12), basis.shape[1]


def _follows(design: NDArray, values: NDArray, subjects: int) -> NDArray:
    """Which columns the design explains both noticeably and beyond chance, counting each subject once."""
    shares, rank = _explained(design, values)
    return (shares > 0.02) & (chi2.sf(shares * subjects, max(rank, 1)) < 0.01 / values.shape[1])


def _confounded(name: str, batch: pd.Series, outcome: Outcome) -> Finding:
    text = f"'{name}' is confounded with the outcome"
    if outcome.classes is not None:
        shares = pd.crosstab(outcome.classes[outcome.values], batch.to_numpy(), normalize="index")
        label, level = (shares - shares.mean()).stack().idxmax()
        text += f": {shares.loc[label, level]:.0%} of class '{label}' is from '{level}'"
        text += f", against {(batch[outcome.classes[outcome.values] != label] == level).mean():.0%} of the others"
    return Finding(f"{text}. Markers may reflect it and not the outcome, and cross-validation cannot tell.", True)


def audit_design(
    X: pd.DataFrame, metadata: pd.DataFrame, batch: str | None, outcome: Outcome, subjects: int
) -> list[Finding]:
    """Check the given batch column, and any whose name suggests one."""
    targets = outcome.values[:, None] if outcome.is_regression else _indicators(outcome.values)
    causes, findings = {"the outcome": targets}, []
    for name, column in metadata.items():
        if (name == batch or _BATCH.fullmatch(str(name))) and 1 < column.nunique() <= len(column) / 2:
            causes[f"'{name}'"] = design = _indicators(pd.factorize(column)[0])
            if _follows(design, targets, subjects).any():
                findings.append(_confounded(str(name), column, outcome))
            elif name == batch:
                findings.append(Finding(f"'{name}' shows no confounding with the outcome."))
        elif name == batch:
            findings.append(
                Finding(f"'{name}' has {column.nunique():,} values, so it could not be checked as a batch.", True)
            )
    missing = X.isna()
    gaps = missing.loc[:, missing.any() & ~missing.all()]
    for cause, design in causes.items() if gaps.shape[1] else ():
        if (follows := _follows(design, gaps.to_numpy(float), subjects)).any():
            text = f"Whether a value is missing follows {cause} in {examples(gaps.columns[follows])}."
            findings.append(Finding(f"{text} A model can learn from the gaps themselves.", True))
        elif _follows(design, gaps.to_numpy().mean(1, keepdims=True), subjects)[0]:
            findings.append(Finding(f"The share of missing values in a sample follows {cause}.", True))
    return findings
