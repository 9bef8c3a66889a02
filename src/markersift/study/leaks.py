"""The audit of columns: those that give the outcome away without measuring anything."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from markersift.errors import examples
from markersift.io.cells import NO_LABEL
from markersift.outcome import Outcome
from markersift.study.column_names import names_a_follow_up, names_a_prediction
from markersift.study.findings import Finding

_FEW_VALUES = 12
_NEARLY_PERFECT = 0.98


def _determines(first: NDArray, second: NDArray) -> bool:
    """Whether each value of `first` goes with one value of `second`."""
    return pd.Series(second).groupby(first).nunique().max() == 1


def _counts_rows(column: NDArray) -> bool:
    """Whether whole numbers run 1, 2, 3 … in any order, each as often as the rest, or only ever rise."""
    values, counts = np.unique(column, return_counts=True)
    is_run = np.all(np.diff(values) == 1) and np.ptp(counts) == 0
    return len(values) > _FEW_VALUES and bool(is_run or np.all(np.diff(column) > 0))


def _separation(X: NDArray, outcome: Outcome) -> NDArray:
    """Each column's best AUC for one class against the rest, or its absolute rank correlation with a number."""
    result = np.zeros(X.shape[1])
    targets = rankdata(outcome.values)[None] if outcome.is_regression else outcome.matrix().astype(float)
    targets = targets - targets.mean(1, keepdims=True)
    for block in np.array_split(np.arange(X.shape[1]), X.size // 4_000_000 + 1):
        ranks = pd.DataFrame(X[:, block]).rank(pct=True)
        ranks = (ranks - ranks.mean()).fillna(0).to_numpy()
        pull, energy = np.abs(targets @ ranks), np.square(targets).sum(1, keepdims=True)
        scale = np.sqrt(energy * np.square(ranks).sum(0)).clip(1e-12) if outcome.is_regression else energy
        result[block] = (pull / scale).max(0) + 0.5 * (not outcome.is_regression)
    return result


def _one_sided(present: NDArray, outcome: Outcome) -> NDArray:
    """Which columns of `present` (samples, columns) are empty for a whole class yet usual in another."""
    if outcome.is_regression:
        return np.zeros(present.shape[1], dtype=bool)
    shares = np.array([present[outcome.values == one].mean(0) for one in np.unique(outcome.values)])
    # Chance empties a small class often, so weigh how likely that was.
    sizes = np.bincount(outcome.values)[:, None]
    chance = np.where(shares == 0, (1 - present.mean(0)) ** sizes, 1).min(0)
    return (shares.max(0) > 0.5) & (chance < 0.05 / present.shape[1])


def _codes(values: NDArray, is_whole: NDArray) -> NDArray:
    """Which columns hold a few small whole numbers, as codes do."""
    is_code = is_whole & (np.fmax.reduce(values) - np.fmin.reduce(values) <= 100)
    is_code[is_code] = [len(np.unique(column)) <= _FEW_VALUES for column in values[:, is_code].T]
    # Among many counts or genotypes, one more is a measurement like the rest.
    return is_code & (is_code.sum() <= 50)


def _is_numbering(column: NDArray, subjects: NDArray) -> bool:
    count = subjects.max() + 1
    one_a_subject = _FEW_VALUES < count <= len(column) / 2 and len(np.unique(column)) == count
    return _counts_rows(column) or bool(one_a_subject and _determines(subjects, column))


def _recodes(column: NDArray, outcome: Outcome, is_code: bool, separation: float) -> bool:
    if outcome.is_regression:
        return separation > 0.99999
    present = ~np.isnan(column)
    column, labels = column[present], outcome.values[present]
    if len(set(column)) < 2 or len(set(labels)) < 2 or len(column) <= 3 * len(set(column)):
        return False
    return _determines(labels, column) or (is_code and _determines(column, labels))


def audit_features(
    X: pd.DataFrame, outcome: Outcome, subjects: NDArray, keep: NDArray
) -> tuple[NDArray, list[Finding]]:
    """Mark the features to keep, and say what was kept out or is suspiciously good."""
    values, names = X.to_numpy(), X.columns.astype(str)
    present, separation = ~np.isnan(values), _separation(values, outcome)
    is_whole = np.all((values == np.round(values)) | ~present, axis=0) & present.any(0)
    one_sided, is_code = _one_sided(present, outcome), _codes(values, is_whole)
    reasons: dict[np.intp, str] = {}
    for position in np.flatnonzero(is_whole & present.all(0)):
        if _is_numbering(values[:, position], subjects):
            reasons[position] = "they number the rows or subjects"
    for position in np.flatnonzero(is_code | (separation > 0.9)):
        column, is_strong = values[:, position], separation[position] > 0.9
        if _recodes(column, outcome, is_code[position], separation[position]):
            reasons[position] = "they recode the outcome"
        elif is_strong and names_a_prediction(names[position]) and 0 <= np.nanmin(column) <= np.nanmax(column) <= 1:
            reasons[position] = "they are another model's predictions"
    for position in np.flatnonzero(one_sided):
        if is_code[position] or names_a_follow_up(names[position]):
            reasons[position] = "they are filled in for some classes only, and are not measurements"

    reasons = {position: reason for position, reason in reasons.items() if not keep[position]}
    kept = ~np.isin(np.arange(len(names)), list(reasons))
    findings = [
        Finding(
            f"Kept out of the features, because {reason}: "
            f"{examples((names[i] for i in reasons if reasons[i] == reason), 12)}.",
            True,
        )
        for reason in dict.fromkeys(reasons.values())
    ]
    if (flagged := kept & (separation >= _NEARLY_PERFECT)).any():
        text = f"{examples(names[flagged])}: each follows the outcome almost perfectly on its own."
        findings.append(Finding(f"{text} They were kept; check that they are measurements made blind to it.", True))
    if (flagged := kept & one_sided).any():
        text = f"{examples(names[flagged])}: never observed in one class."
        findings.append(Finding(f"{text} They were kept; check that they were measured in every class.", True))
    return kept, findings


def audit_descriptions(metadata: pd.DataFrame, outcome: Outcome) -> list[Finding]:
    """Name the text columns that give the outcome away. They were never features."""
    telling = []
    for name, column in metadata.items():
        cells = column.astype(str).str.casefold()
        present = ~cells.isin(NO_LABEL).to_numpy()
        spells = 1 < cells.nunique() <= _FEW_VALUES and (
            _determines(cells.to_numpy(), outcome.values) or _determines(outcome.values, cells.to_numpy())
        )
        if not outcome.is_regression and (spells or _one_sided(present[:, None], outcome)[0]):
            telling.append(name)
    text = "Kept out of the features, because they spell the outcome or exist for some classes only"
    return [Finding(f"{text}: {examples(telling, 12)}.", True)] if telling else []
