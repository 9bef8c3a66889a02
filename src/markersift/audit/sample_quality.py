"""The audit of single samples: those with far fewer features than the rest, or far from all others."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.io.cohort import Cohort
from markersift.notices import Finding
from markersift.prose import counted, examples

# With fewer samples nothing is usual yet, and with fewer features one gap or one high value would make an outlier.
_FEWEST_SAMPLES = 8
_FEWEST_FEATURES = 20
# A sample is named only if it is both far off, by a ratio to the usual, and rare, in robust standard deviations.
# Both err towards silence.
_LEAST_SHARE_OF_FEATURES = 0.5
_FARTHEST_RATIO = 2.5
_RAREST = 4
# A class with fewer samples has no usual sample of its own, and is set against the whole cohort.
_FEWEST_SAMPLES_A_CLASS = 4
# No value counts for more standard deviations than these, so that one wild cell does not make an outlier.
_WILDEST = 10
_DEVIATIONS_A_MAD = 1.4826
# These only save time: so many evenly spread columns and cells are judged, and so many samples' neighbours sought.
_MOST_COLUMNS = 1000
_MOST_CELLS = 3_000_000
_MOST_SUSPECTS = 50
_MOST_NAMED = 12


def _usual(table: pd.DataFrame, classes: NDArray) -> pd.DataFrame:
    """The medians of each sample's class, in the shape of the table."""
    medians = table.groupby(classes).median()
    medians.loc[np.bincount(classes) < _FEWEST_SAMPLES_A_CLASS] = table.median().to_numpy()
    return medians.iloc[classes].reset_index(drop=True)


def _exceeds(measure: NDArray, classes: NDArray, ratio: float) -> NDArray:
    """Which samples' measure is `ratio` times that of their class, and rare in it."""
    usual = _usual(pd.DataFrame(measure), classes).to_numpy()[:, 0]
    spread = _DEVIATIONS_A_MAD * _usual(pd.DataFrame(np.abs(measure - usual)), classes).to_numpy()[:, 0]
    return (measure > ratio * usual) & (measure > usual + _RAREST * spread)


def _deviations(values: NDArray, classes: NDArray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Values in robust standard deviations without each sample's loading, and the same less their class's medians."""
    table = pd.DataFrame(values)
    table -= table.median()
    # A dilution moves the features together, each by its own slope.
    loading = (table - _usual(table, classes)).median(axis=1).fillna(0).to_numpy()
    table = table.sub(loading, axis=0)
    spread = _DEVIATIONS_A_MAD * (table - _usual(table, classes)).abs().median()
    table = (table / spread).loc[:, spread > 0]
    return table, (table - _usual(table, classes)).clip(-_WILDEST, _WILDEST)


def _far_from_all(values: NDArray, classes: NDArray) -> NDArray:
    """Which samples lie far from the middle of their class, and as far from every other sample."""
    table, deviations = _deviations(values, classes)
    is_far = np.zeros(len(values), dtype=bool)
    if table.shape[1] < _FEWEST_FEATURES:
        return is_far
    distances = deviations.abs().mean(axis=1).where(deviations.count(axis=1) >= _FEWEST_FEATURES).to_numpy()
    suspects = np.flatnonzero(_exceeds(distances, classes, _FARTHEST_RATIO))
    for row in suspects[np.argsort(-distances[suspects])][:_MOST_SUSPECTS]:
        differences = (table - table.iloc[row]).drop(row).abs().clip(upper=_WILDEST)
        comparable = differences[differences.count(axis=1) >= _FEWEST_FEATURES]
        is_far[row] = comparable.mean(axis=1).min() > _FARTHEST_RATIO * np.nanmedian(distances)
    return is_far


def _classes(cohort: Cohort) -> NDArray:
    """Codes from 0 of the target's values. A number's values are too rare to count as classes."""
    if cohort.y is None:
        return np.zeros(len(cohort.X), dtype=int)
    return pd.DataFrame(cohort.y).groupby(cohort.y.to_numpy(), sort=False, dropna=False).ngroup().to_numpy()


def audit_samples(cohort: Cohort) -> list[Finding]:
    """Name the samples of a table that have far fewer features than others, or lie far from all of them.

    Each sample is set against its own class, and its loading is taken out first. No sample is removed.

    Parameters
    ----------
    cohort : Cohort
        With X of shape (samples, features), all numbers. Raw spectra give no findings.

    Returns
    -------
    list of Finding
    """
    X = cohort.X
    if cohort.bins is not None or len(X) < _FEWEST_SAMPLES or X.shape[1] < _FEWEST_FEATURES:
        return []
    classes = _classes(cohort)
    values = X.to_numpy()
    are_amounts = not (values < 0).any()
    is_seen = values > 0 if are_amounts else ~np.isnan(values)
    counts = is_seen.sum(1)
    usual = _usual(pd.DataFrame(counts, dtype=float), classes).to_numpy()[:, 0]
    spread = _DEVIATIONS_A_MAD * _usual(pd.DataFrame(np.abs(counts - usual)), classes).to_numpy()[:, 0]
    is_sparse = (counts < _LEAST_SHARE_OF_FEATURES * usual) & (counts < usual - _RAREST * spread)
    is_sparse |= counts == 0
    is_sparse &= usual >= _FEWEST_FEATURES / 2

    common = np.flatnonzero(is_seen.mean(0) > 1 / 2)
    judged = common[:: len(common) // min(_MOST_COLUMNS, max(1, _MOST_CELLS // len(X))) + 1]
    is_far = np.zeros(len(X), dtype=bool)
    if len(judged) >= _FEWEST_FEATURES:
        part = np.where(is_seen[:, judged], values[:, judged], np.nan).astype(float)
        is_far = _far_from_all(np.log(part) if are_amounts else part, classes) & ~is_sparse

    findings = []
    advice = "No sample was left out; check whether a measurement failed."
    if is_sparse.any():
        text = f"Fewer than half the usual number of features were measured in {counted(is_sparse.sum(), 'sample')}"
        findings.append(Finding(f"{text}: {examples(X.index[is_sparse], _MOST_NAMED)}. {advice}", True))
    if is_far.any():
        text = f"Far from all others, even after allowing for loading and class: {counted(is_far.sum(), 'sample')}"
        findings.append(Finding(f"{text}, {examples(X.index[is_far], _MOST_NAMED)}. {advice}", True))
    return findings
