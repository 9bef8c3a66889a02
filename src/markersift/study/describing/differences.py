"""Which features differ on their own: an ordinary test of each, with its own q-value."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from markersift.adjustment import fixed_terms
from markersift.outcomes.comparisons import Comparison
from markersift.stats.association import column_aucs
from markersift.study.describing.table import DescribedTable
from markersift.study.result import Differences

# Only saves memory: so many values are ranked at a time.
_RANKED_AT_A_TIME = 2_000_000
# A mean that is this small beside the other is zero but for rounding, and has no ratio.
_LEAST_RATIO = 1e-6
# A class is described by how often it has each feature, unless there are more classes than this.
_MOST_CLASSES_DESCRIBED = 12


def _q_values(p_values: NDArray) -> NDArray:
    """Benjamini and Hochberg's, among the features that could be tested."""
    is_tested = ~np.isnan(p_values)
    q_values = np.full(len(p_values), np.nan)
    q_values[is_tested] = false_discovery_control(p_values[is_tested].clip(0, 1))
    return q_values


def _log2_fold_changes(table: DescribedTable, comparison: Comparison, differences: NDArray) -> NDArray:
    """A difference of logarithms or, for amounts, the logarithm of the ratio of two groups' adjusted means."""
    changes = np.where(table.is_logarithm & table.data.design.outcome.has_fold_changes, differences, np.nan)
    if comparison.sides is not None:
        amounts = np.flatnonzero(table.is_amount)
        base = pd.DataFrame(table.data.X[np.ix_(comparison.sides[1], amounts)]).mean().to_numpy()
        raised = base + differences[amounts]
        has_ratio = (base > 0) & (raised > _LEAST_RATIO * base)
        changes[amounts[has_ratio]] = np.log2(raised[has_ratio] / base[has_ratio])
    return changes * table.to_log2


def _aucs(X: NDArray, sides: tuple[NDArray, NDArray]) -> NDArray:
    rows = sides[0] | sides[1]
    blocks = np.array_split(X, X.size // _RANKED_AT_A_TIME + 1, axis=1)
    return np.concatenate([column_aucs(sides[0][rows], block[rows]) for block in blocks])


def _detection(table: DescribedTable) -> dict[str, NDArray]:
    """The share of each class's samples, or of all, in which each feature was detected."""
    levels = table.data.design.outcome.levels
    if not 1 < len(levels.names) <= _MOST_CLASSES_DESCRIBED:
        return {"detected": table.detected.mean(0)}
    return {f"detected_{name}": table.detected[levels.codes == code].mean(0) for code, name in enumerate(levels.names)}


def find_differences(table: DescribedTable, names: pd.Index) -> tuple[Differences, pd.DataFrame]:
    """Test every column beyond the design. Also give what the marker table shows of that, a row for each column."""
    data = table.data
    design = data.design
    if data.nuisance is not None:
        design = replace(
            design, covariates=np.column_stack([design.covariates, data.nuisance[:, data.nuisance.any(0)]])
        )
    outcome = design.outcome
    units = outcome.units(design.subjects)
    fixed = fixed_terms(design, is_plain=True)
    tests = outcome.test_features(data.X, fixed, units, table.families)

    comparisons = outcome.comparisons()
    tables = []
    for place, comparison in enumerate(comparisons):
        differences = tests.estimates[place]
        columns = {
            "feature": names,
            "comparison": comparison.name,
            "difference": differences,
            "low": differences - tests.margins[place],
            "high": differences + tests.margins[place],
            "deviation": tests.deviations,
            "log2_fold_change": _log2_fold_changes(table, comparison, differences),
            "p": tests.p_values[place],
            "q": _q_values(tests.p_values[place]),
            "auc": np.nan if comparison.sides is None else _aucs(data.X, comparison.sides),
        }
        tables.append(pd.DataFrame(columns))
    every = pd.concat(tables, ignore_index=True)

    clearest = np.nan_to_num(np.abs(tests.estimates) / tests.margins.clip(np.finfo(float).eps)).argmax(0)
    shown = every.iloc[clearest * len(names) + np.arange(len(names))]
    summary = {
        "p_alone": tests.p_overall,
        "q_alone": _q_values(tests.p_overall),
        "comparison": shown["comparison"].to_numpy(),
        "log2_fold_change": shown["log2_fold_change"].to_numpy(),
        "auc_alone": shown["auc"].to_numpy(),
    }
    differences_found = Differences(
        table=every,
        units=len(units.strata),
        df=float(np.median(tests.df)),
        is_paired=units.are_paired,
    )
    return differences_found, pd.DataFrame(summary | _detection(table))
