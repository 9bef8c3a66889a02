"""The table of markers."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.adjustment import without_design_effects
from markersift.design import Design
from markersift.io.names import unique
from markersift.notices import Finding, Notice
from markersift.stats.association import correlations

if TYPE_CHECKING:
    from markersift.study.procedure.selection import Selection

STAND_IN_CORRELATION = 0.7
"""Two features so correlated share half of their variance."""
_MOST_STAND_INS = 3
# Only saves time: stand-ins are sought for the panel, or for so many of the best features.
_DESCRIBED = 200
_SEARCH_COMPLETED = "nothing else clears the noise"


def _stand_ins(Z: NDArray, columns: NDArray, names: NDArray) -> list[str]:
    """For each of some columns, the others that it is most correlated with."""
    descriptions = []
    for column, row in zip(columns, correlations(Z[:, columns].T, Z), strict=True):
        row[column] = 0
        close = np.flatnonzero(np.abs(row) >= STAND_IN_CORRELATION)
        closest = close[np.argsort(-np.abs(row[close]), kind="stable")[:_MOST_STAND_INS]]
        descriptions.append("; ".join(f"{names[other]} (r = {row[other]:.2f})" for other in closest))
    return descriptions


def _partners(selection: "Selection", names: NDArray) -> list[str]:
    """For each column, those that it acts together with."""
    partners: list[list[str]] = [[] for _ in names]
    for members in selection.interactions:
        for member in members:
            partners[member] += [names[other] for other in members if other != member]
    return ["; ".join(dict.fromkeys(others)) for others in partners]


def marker_table(
    selection: "Selection",
    Z: NDArray,
    design: Design,
    features: NDArray,
    annotations: pd.DataFrame,
    panel_size: int,
    frequencies: NDArray | None = None,
) -> pd.DataFrame:
    """A row for each feature, best first. Those that the filter dropped rank last, with no statistics.

    Parameters
    ----------
    Z : ndarray of shape (samples, columns)
        The prepared columns that `selection` ranks.
    features : ndarray of shape (columns,)
        Each column's row in `annotations`, which has one for every feature, indexed by name.
    frequencies : ndarray of shape (features,), optional
        The share of the folds whose panel had each.
    """
    Z = without_design_effects(Z, design)
    names = annotations.index.to_numpy()[features]
    described = selection.order[: max(panel_size, _DESCRIBED)]
    statistics = pd.DataFrame({"rank": selection.order.argsort() + 1}, features)
    statistics["q_value"] = np.nan if selection.q_values is None else selection.q_values
    statistics["importance"] = np.nan if selection.importances is None else selection.importances
    statistics["effect"], statistics["direction"] = design.outcome.effects(Z)
    statistics["acts_with"] = _partners(selection, names)
    statistics["stand_ins"] = pd.Series(_stand_ins(Z, described, names), features[described], dtype=object)

    table = statistics.reindex(range(len(annotations))).fillna({"direction": "", "acts_with": "", "stand_ins": ""})
    table["rank"] = table["rank"].rank(method="first", na_option="bottom").astype(int)
    table.insert(0, "feature", annotations.index.to_numpy())
    table.insert(table.columns.get_loc("q_value"), "selected", table["rank"] <= panel_size)
    if frequencies is not None:
        table.insert(table.columns.get_loc("importance"), "frequency", frequencies)
    headings = unique([f"{name}_annotation" if name in table else str(name) for name in annotations])
    table = table.join(annotations.reset_index(drop=True).set_axis(headings, axis=1))
    return table.sort_values("rank", ignore_index=True)


def search_limits(selection: "Selection") -> list[Finding]:
    """Say if the search left pairs untried, or ended at a limit."""
    findings = []
    paired = selection.fully_paired
    if paired is not None and paired.any() and not paired.all():
        text = (
            f"Not every pair was tried: {paired.sum():,} of the {len(paired):,} features were paired with all others."
        )
        findings.append(Finding(Notice(text, "scan_all_pairs", False)))
    if paired is not None and len(paired) > 1 and not paired.any() and selection.stop_reason == _SEARCH_COMPLETED:
        text = (
            "Not every pair was tried, only those of promising or of on/off features. Among so many, these samples are "
            "too few for a pair of ordinary features to stand out from chance."
        )
        findings.append(Finding(Notice(text, "scan_all_pairs", False)))
    if selection.stop_reason not in (None, _SEARCH_COMPLETED):
        findings.append(
            Finding(f"The search ended at a limit ({selection.stop_reason}), so there may be more markers.")
        )
    return findings
