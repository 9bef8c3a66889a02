"""A cell that is merged over several rows is stored in the first only, though it speaks for them all."""

from collections import Counter
from typing import NamedTuple

_LEAST_FILL_OF_A_HEADER = 0.5
"""As a share of the cells in the fullest row. Titles and the names of groups fill fewer."""
_MORE_THAN_A_TITLE = 2


class Merge(NamedTuple):
    """The corners of a merged cell, from 0 and inclusive."""

    top: int
    left: int
    bottom: int
    right: int


def fill_down(rows: list[list], merges: list[Merge]) -> int:
    """Give each merged cell's value to its other rows, in its first column, and count the cells that gave theirs."""
    tall = [merge for merge in merges if merge.bottom > merge.top and _has_value(rows, merge)]
    if not tall:
        return 0
    filled = [len(row) - row.count("") for row in rows]
    last_heading_row = _last_heading_row(rows, filled)
    tall_by_row = Counter(merge.top for merge in tall)
    own_cells = [count - tall_by_row[row] for row, count in enumerate(filled)]
    count = 0
    for merge in tall:
        bottom = min(merge.bottom, len(rows) - 1)
        if merge.top <= last_heading_row:
            # A heading goes down to the row of names, which is the fullest, but not on to a row of units.
            is_title = merge.right > merge.left and filled[merge.top] == 1
            bottom = merge.top if is_title else max(range(merge.top, bottom + 1), key=own_cells.__getitem__)
        # A row that holds nothing else only makes the one above taller.
        lower_rows = [row for row in range(merge.top + 1, bottom + 1) if filled[row]]
        for row in lower_rows:
            rows[row][merge.left] = rows[merge.top][merge.left]
        count += bool(lower_rows)
    return count


def _has_value(rows: list[list], merge: Merge) -> bool:
    return merge.top < len(rows) and merge.left < len(rows[merge.top]) and rows[merge.top][merge.left] != ""


def _last_heading_row(rows: list[list], filled: list[int]) -> int:
    """The first row that is as wide as the table, unless it is already one of numbers."""
    least = max(_LEAST_FILL_OF_A_HEADER * max(filled), _MORE_THAN_A_TITLE)
    first_wide = next((row for row, count in enumerate(filled) if count >= least), 0)
    numbers = sum(isinstance(cell, int | float) for cell in rows[first_wide])
    return first_wide - 1 if numbers > filled[first_wide] / 2 else first_wide
