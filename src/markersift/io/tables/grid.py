"""A rectangle of cells, each known as a number and a kind, with its text kept for when it is a name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from markersift.io.names import tidy
from markersift.io.tables.cells import Kind

Selection = slice | Sequence[int] | NDArray
_LONGEST_QUOTED_CELL = 40


def has_value(kinds: NDArray) -> NDArray:
    """Which cells hold a number or a stated limit."""
    return kinds <= Kind.BOUND


def mostly_words(kinds: NDArray) -> NDArray:
    """Which columns of kinds, of shape (rows, columns), have more words than measurements."""
    is_word = kinds == Kind.TEXT
    is_measurement = ~is_word & (kinds != Kind.MISSING)
    return is_word.sum(axis=0) > is_measurement.sum(axis=0)


@dataclass(frozen=True)
class Grid:
    """A view, possibly transposed, of some rows and columns of a file. Views share the file's arrays.

    Attributes
    ----------
    file_numbers, file_kinds : ndarray of shape (file's rows, file's columns)
    file_text : callable
        `file_text(axis, index)` gives the cells of one of the file's rows (axis 0) or columns (axis 1).
    file_lines, file_lengths : ndarray of shape (file's rows,)
        Each row's line number from 1, and its count of fields.
    rows, columns : ndarray
        The positions in the file that the view shows.
    is_transposed : bool
        Whether the view's rows are the file's columns.
    file_percentages : ndarray of shape (file's rows, file's columns) or None
        Which numbers have a percent sign. None if none has.
    """

    file_numbers: NDArray[np.float64]
    file_kinds: NDArray[np.int8]
    file_text: Callable[[int, int], Sequence[str]]
    file_lines: NDArray
    file_lengths: NDArray
    rows: NDArray
    columns: NDArray
    is_transposed: bool = False
    file_percentages: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, numbers: NDArray, kinds: NDArray, text: Callable, lines: NDArray, lengths: NDArray) -> "Grid":
        """A view of everything."""
        return cls(numbers, kinds, text, lines, lengths, np.arange(numbers.shape[0]), np.arange(numbers.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def take(self, rows: Selection = slice(None), columns: Selection = slice(None)) -> "Grid":
        """Narrow the view."""
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def transposed(self) -> "Grid":
        return replace(self, rows=self.columns, columns=self.rows, is_transposed=not self.is_transposed)

    def numbers(self) -> NDArray[np.float64]:
        """The values, NaN where a cell has none."""
        return self._in_view(self.file_numbers)

    def percentages(self) -> NDArray[np.bool_] | None:
        """Which numbers have a percent sign. None if the file has no such number."""
        return None if self.file_percentages is None else self._in_view(self.file_percentages)

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        return self._in_view(self.file_kinds)

    @cached_property
    def lines(self) -> NDArray:
        """Each row's line number, for a view that is not transposed."""
        return self.file_lines[self.rows]

    @cached_property
    def lengths(self) -> NDArray:
        """Each row's count of fields in the file, for a view that is not transposed."""
        return self.file_lengths[self.rows]

    def row(self, index: int) -> list[str]:
        axis = 1 if self.is_transposed else 0
        cells = self.file_text(axis, int(self.rows[index]))
        return [tidy(cells[column]) for column in self.columns.tolist()]

    def column(self, index: int) -> list[str]:
        return self.transposed().row(index)

    def where(self, row: int, column: int) -> str:
        """Point to a cell, for a message."""
        if self.is_transposed:
            return self.transposed().where(column, row)
        field = int(self.columns[column])
        cell = tidy(self.file_text(0, int(self.rows[row]))[field])
        quoted = f"'{cell[:_LONGEST_QUOTED_CELL]}'" if cell else "the gap"
        return f"{quoted} in row {self.lines[row]}, column {field + 1}"

    def _in_view(self, cells: NDArray) -> NDArray:
        if self.is_transposed:
            return self.transposed()._in_view(cells).T
        return _rows_at(_rows_at(cells, self.rows).T, self.columns).T


def _rows_at(cells: NDArray, positions: NDArray) -> NDArray:
    """Some rows of an array. An unbroken run of them is sliced, which copies nothing."""
    if len(positions) and np.array_equal(positions, np.arange(positions[0], positions[0] + len(positions))):
        return cells[positions[0] : positions[-1] + 1]
    return cells[positions]
