"""What 1,234 means in a table whose decimal mark is the point, and 1.234 in one whose decimal mark is the comma.

It is a thousand where the table groups thousands, but about one where a column was pasted in from another country's
file. Rows and columns count alike, since which of them are the features is not yet known.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from markersift.io.tables.cells import Kind, Spelling, Style, could_group_thousands
from markersift.io.tables.grid import has_value

_THOUSAND = 1000
_LEAST_SHARE_OF_OTHER_SIZES = 0.1
"""Grouped thousands stand among numbers of other sizes, such as 850 and 1,234,567, whereas three decimals are written
for every value. Fewer than this share may be only headings and identifiers."""
_LEAST_SHARE_AMONG_OTHER_SIZES = 0.1
"""Of the doubtful cells. If so many are grouped thousands, the table's others are too."""


def settle_marks(
    numbers: NDArray, kinds: NDArray, spellings: NDArray, style: Style, row_text: Callable[[int], Sequence[str]]
) -> None:
    """Mend in place the doubtful cells, which come as thousands: make them decimals, or else `Kind.AMBIGUOUS`.

    The arrays have the shape (rows, columns).
    """
    is_doubtful = (spellings & Spelling.DOUBTFUL) > 0
    has_other_mark = (spellings & Spelling.OTHER_DECIMAL_MARK) > 0
    if not (is_doubtful.any() or has_other_mark.any()):
        return
    is_regular = has_value(kinds) & ~is_doubtful & ~has_other_mark & (numbers != 0)  # Zeros may stand for gaps.
    has_own_mark = is_regular & (numbers != np.floor(numbers))
    # Names such as 100.25 say nothing about the values under them.
    has_other_mark[0] = False
    has_own_mark[0] = False

    axis = _axis_of_one_mark(has_own_mark, has_other_mark)
    with_other_mark = has_other_mark.sum(axis, keepdims=True)
    follows_other_mark = with_other_mark > has_own_mark.sum(axis, keepdims=True)
    numbers[is_doubtful & follows_other_mark] /= _THOUSAND

    is_ambiguous = is_doubtful & ~follows_other_mark
    if style.is_given:
        # The user's mark decides, unless whole columns have the other and this one shows no sign of the user's.
        has_both_marks = (follows_other_mark & (with_other_mark > 1)).any()
        is_ambiguous &= has_both_marks & ~is_regular.any(axis, keepdims=True)
    else:
        if is_ambiguous.any() and _groups_thousands(is_ambiguous, is_regular, style):
            is_ambiguous &= with_other_mark > 0
        is_ambiguous |= _may_be_thousands(is_regular & follows_other_mark, style, row_text)
    kinds[is_ambiguous] = Kind.AMBIGUOUS
    is_ambiguous[0] = False  # On either reading, rising values show that a first row is an axis such as m/z.
    numbers[is_ambiguous] = np.nan


def _axis_of_one_mark(has_own_mark: NDArray, has_other_mark: NDArray) -> int:
    """0 if it is rather the columns that each keep to one decimal mark, and 1 if it is the rows."""
    exceptions = [np.minimum(has_own_mark.sum(axis), has_other_mark.sum(axis)).sum() for axis in (0, 1)]
    return int(np.argmin(exceptions))


def _groups_thousands(is_doubtful: NDArray, is_regular: NDArray, style: Style) -> bool:
    if not style.groups_thousands:
        return False
    if style.separator == "," and style.decimal == ".":  # Spreadsheets with decimal commas never separate by commas.
        return True
    if style.shows_thousands and is_doubtful.sum() <= is_regular.sum():  # One pasted column must not outvote the rest.
        return True
    is_among_other_sizes = is_doubtful.copy()
    for axis in 0, 1:
        regular = is_regular.sum(axis, keepdims=True)
        doubtful = is_doubtful.sum(axis, keepdims=True)
        is_among_other_sizes &= regular >= _LEAST_SHARE_OF_OTHER_SIZES * (regular + doubtful)
    return bool(is_among_other_sizes.sum() >= _LEAST_SHARE_AMONG_OTHER_SIZES * is_doubtful.sum())


def _may_be_thousands(is_suspect: NDArray, style: Style, row_text: Callable[[int], Sequence[str]]) -> NDArray:
    """Of the cells that were read the table's way among cells of the other way, those such as 1.200 under 850,5."""
    may_be = np.zeros_like(is_suspect)
    for row in np.flatnonzero(is_suspect.any(axis=1)).tolist():
        cells = row_text(row)
        for column in np.flatnonzero(is_suspect[row]).tolist():
            may_be[row, column] = could_group_thousands(cells[column], style.decimal)
    return may_be
