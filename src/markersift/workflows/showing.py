"""How the front ends show a table of results."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

USUAL_DIGITS = 3
MARKER_COLUMNS = [
    "rank",
    "feature",
    "gene",
    "selected",
    "q_value",
    "log2_fold_change",
    "q_alone",
    "direction",
    "acts_with",
]
"""Those of the marker table that fit on a screen."""


def cells_of(column: "pd.Series", digits: int = USUAL_DIGITS) -> list[str]:
    """Numbers to so many figures, a yes where something holds, and nothing for a gap."""
    if column.dtype == bool:
        return ["yes" if value else "" for value in column]
    cells = column.map(
        lambda value: f"{value:.{digits}g}" if isinstance(value, float) else str(value), na_action="ignore"
    )
    return cells.astype(object).where(column.notna(), "").tolist()
