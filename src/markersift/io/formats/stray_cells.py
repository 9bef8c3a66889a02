"""A keystroke far from the table. The library makes room for every cell up to it, which can take gigabytes."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from markersift.io.formats.merged_cells import Merge

# Nobody leaves so many empty rows or columns inside a table.
_ROWS_OF_A_GAP = 1000
_COLUMNS_OF_A_GAP = 20
_MOST_STRAY_CELLS = 10
"""More may be a table of their own, and are kept."""


@dataclass
class SheetSurvey:
    """Where a worksheet has values: how many in each row and in each column, from 0."""

    rows: Counter[int] = field(default_factory=Counter)
    columns: Counter[int] = field(default_factory=Counter)
    merges: list[Merge] = field(default_factory=list)

    def whole_shape(self) -> tuple[int, int]:
        return max(self.rows, default=-1) + 1, max(self.columns, default=-1) + 1

    def shape_without_strays(self) -> tuple[int, int]:
        return _length(self.rows, _ROWS_OF_A_GAP), _length(self.columns, _COLUMNS_OF_A_GAP)


def _length(counts: Counter[int], gap: int) -> int:
    """Up to the first gap that has only a few cells beyond it, and fewer than before it."""
    beyond = total = counts.total()
    for position, following in pairwise(sorted(counts)):
        beyond -= counts[position]
        if following - position > gap and beyond <= _MOST_STRAY_CELLS and beyond < total - beyond:
            return position + 1
    return max(counts, default=-1) + 1
