"""A rectangle of cells, each known as a number and a kind, with its text kept for when it is a name."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from io import BytesIO
from itertools import chain, islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.cells import Kind, Style, parse, sniff_style
from markersift.io.names import tidy
from markersift.io.options import Options
from markersift.io.sources import require_cells

_CONTROLS = re.compile("[\x01-\x08]|(\0.?){8}")
JOINT = "\x1f"
_EDGE = 1000
_COMMON_GAPS = dict.fromkeys(("", "NA", "N/A", "#N/A", "null", "NaN", "nan"), "nan")
Selection = slice | Sequence[int] | NDArray


@dataclass(frozen=True)
class Grid:
    """A view, possibly transposed, of some rows and columns of a file. Views share the file's arrays.

    `text(axis, index)` gives the file's row (axis 0) or column (axis 1). `lines` holds each row's line in the file, and
    `lengths` its count of fields.
    """

    all_numbers: NDArray[np.float64]
    all_kinds: NDArray[np.int8]
    text: Callable[[int, int], Sequence[str]]
    lines: NDArray
    lengths: NDArray
    rows: NDArray
    columns: NDArray
    flipped: bool = False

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
        return replace(self, rows=self.columns, columns=self.rows, flipped=not self.flipped)

    def _gathered(self, cells: NDArray) -> NDArray:
        for places in (self.columns, self.rows) if self.flipped else (self.rows, self.columns):
            is_run = len(places) and np.array_equal(places, np.arange(places[0], places[0] + len(places)))
            cells = (cells[places[0] : places[-1] + 1] if is_run else cells[places]).T
        return cells.T if self.flipped else cells

    def numbers(self) -> NDArray[np.float64]:
        """The values, NaN where a cell has none."""
        return self._gathered(self.all_numbers)

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        return self._gathered(self.all_kinds)

    def row(self, index: int) -> list[str]:
        cells = self.text(int(self.flipped), int(self.rows[index]))
        return [tidy(cells[column]) for column in self.columns.tolist()]

    def column(self, index: int) -> list[str]:
        return self.transposed().row(index)

    def where(self, row: int, column: int) -> str:
        """Point to a cell, for a message."""
        line, field = (self.columns[column], self.rows[row]) if self.flipped else (self.rows[row], self.columns[column])
        return f"'{tidy(self.text(0, int(line))[field])[:40]}' in row {self.lines[line]}, column {field + 1}"


def _convert_cells(row: str, style: Style, slowly: Callable) -> tuple[array, dict[int, Kind]]:
    """A row's values, and the kinds of those that are not plain numbers. Python's `float` does nearly all of it."""
    cells = plain = row.split(JOINT)
    if style.decimal == "," or "_" in row:
        # Spoil what float would wrongly accept: 309_1, and 1.234 where that is a thousand.
        spoilt = row.replace("_", "x")
        plain = (spoilt.replace(".", "x").replace(",", ".") if style.decimal == "," else spoilt).split(JOINT)
    remaining = map(float, map(_COMMON_GAPS.get, plain, plain))
    values, kinds = array("d"), dict[int, Kind]()
    while True:
        try:
            values.extend(remaining)
            return values, kinds
        except ValueError:
            value, kinds[len(values)] = slowly(cells[len(values)])
            values.append(value)


def _convert(row: str, style: Style, slowly: Callable) -> tuple[array, dict[int, Kind]]:
    """As `_convert_cells`. The middle of a very wide row is seldom anything but numbers, which pandas reads faster."""
    start, stop = row.find(JOINT, _EDGE), row.rfind(JOINT, 0, -_EDGE)
    if stop - start < 30_000:
        return _convert_cells(row, style, slowly)
    middle = BytesIO(row[start + 1 : stop + 1].encode())
    exactly = {"na_values": list(_COMMON_GAPS), "keep_default_na": False, "skip_blank_lines": False, "quoting": 3}
    try:
        column = pd.read_csv(
            middle, sep="\x1e", lineterminator=JOINT, names=[0], dtype=float, decimal=style.decimal, **exactly
        )
    except ValueError:
        return _convert_cells(row, style, slowly)
    values, kinds = _convert_cells(row[:start], style, slowly)
    values.frombytes(column.to_numpy().tobytes())
    last_values, last_kinds = _convert_cells(row[stop + 1 :], style, slowly)
    return values + last_values, kinds | {len(values) + place: kind for place, kind in last_kinds.items()}


def grid_of_rows(rows: Iterable[tuple[int, str]], style: Style) -> Grid:
    """Build a grid from numbered rows of cells joined by `JOINT`, without the empty rows."""
    slowly = lru_cache(4096)(partial(parse, style=style))
    texts, lines, converted, width = [], [], [], 0
    for line, row in rows:
        if row.strip(JOINT + " \t\xa0\ufeff\x1a"):
            if _CONTROLS.search(row, 0, 2000):
                raise InputError(f"Row {line} is not text: the file is corrupt, or not a table.")
            values, kinds = _convert(row, style, slowly)
            texts.append(row)
            lines.append(line)
            converted.append((values, array("i", kinds), bytes(kinds.values())))
            width = max(width, len(values))
            require_cells(len(texts), width)
    lengths = np.array([len(values) for values, _, _ in converted], dtype=int)
    numbers, all_kinds = np.empty((len(texts), width)), np.empty((len(texts), width), dtype=np.int8)
    for index in reversed(range(len(texts))):
        values, places, own_kinds = converted.pop()
        numbers[index, : len(values)], numbers[index, len(values) :] = values, np.nan
        all_kinds[index] = np.isnan(numbers[index]) * np.int8(Kind.MISSING)
        all_kinds[index, places] = np.frombuffer(own_kinds, dtype=np.int8)

    def text(axis: int, index: int) -> list[str]:
        if axis == 0:
            return texts[index].split(JOINT) + [""] * (width - lengths[index])
        return [_field(row, index, length) for row, length in zip(texts, lengths.tolist(), strict=True)]

    return Grid.of(numbers, all_kinds, text, np.array(lines), lengths)


def _field(row: str, index: int, length: int) -> str:
    if index >= length:
        return ""
    return (
        row.split(JOINT, index + 1)[index] if index < length / 2 else row.rsplit(JOINT, length - index)[index - length]
    )


def grid_of_text(rows: Iterator[tuple[int, str]], separator: str, options: Options) -> Grid:
    """As `grid_of_rows`, telling the spelling of numbers from the first rows."""
    head = list(islice(rows, 8))
    head += islice(rows, min(500, 2_000_000 // (1 + sum(len(row) for _, row in head))))
    # The first row is left out, since names such as 100.25 say nothing about the values.
    cells = (cell for _, row in head[1:] for cell in row.split(JOINT, 2000)[:2000])
    return grid_of_rows(chain(head, rows), style_of(cells, separator, options))


def style_of(cells: Iterable[str], separator: str, options: Options) -> Style:
    """The spelling of numbers, with a notice if it is a guess of decimal commas."""
    options.used.add("decimal")
    style = sniff_style(cells, separator, options.decimal)
    if style.decimal == "," and not options.decimal:
        options.note("Read commas as decimal marks (--decimal).")
    return style
