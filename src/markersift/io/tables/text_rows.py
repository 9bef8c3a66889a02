"""From rows of text to a grid. Plain numbers go through fast converters, and only the rest through `cells.parse`."""

import csv
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, islice

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.limits import require_cells
from markersift.io.tables.cells import Kind, Spelling, Style, parse_to_code, sniff_style
from markersift.io.tables.decimal_marks import settle_marks
from markersift.io.tables.grid import Grid

JOINT = "\x1f"
"""Stands between a row's cells, whatever separated them in the file. No text holds it."""
_NO_SEPARATOR = "\x1e"
_MISSING = np.int8(Kind.MISSING)
_NUMBER = np.int8(Kind.NUMBER)
_BLANKS = JOINT + " \t\xa0\ufeff\x1a"
_BINARY = re.compile("[\x01-\x08]|(\0.?){8}")
_COMMON_GAPS = dict.fromkeys(("", "NA", "N/A", "#N/A", "null", "NaN", "nan"), "nan")

# How far to look for signs of a binary file, and of the decimal mark. Looking further would cost only time.
_CHARACTERS_TO_CHECK = 2000
_FEWEST_ROWS_TO_SNIFF = 8
_MOST_FURTHER_ROWS_TO_SNIFF = 500
_SNIFFING_BUDGET = 2_000_000
_CELLS_TO_SNIFF_IN_A_ROW = 2000

# These only save time. Names and labels stand near a row's ends, and a call to pandas pays only for a long stretch.
_CHARACTERS_AT_AN_END = 1000
_SHORTEST_STRETCH_FOR_PANDAS = 30_000
_WORDS_TO_REMEMBER = 4096

_Parser = Callable[[str], tuple[float, int]]
_Converted = tuple[array, dict[int, int]]
"""A row's values, and by position the kinds and spellings of the cells that are not plain numbers."""


def grid_of_text(rows: Iterator[tuple[int, str]], separator: str, context: ReadContext) -> Grid:
    """As `grid_of_rows`, telling the spelling of numbers from the first rows."""
    head = list(islice(rows, _FEWEST_ROWS_TO_SNIFF))
    characters = 1 + sum(len(row) for _, row in head)
    head += islice(rows, min(_MOST_FURTHER_ROWS_TO_SNIFF, _SNIFFING_BUDGET // characters))
    # The first row is left out, since names such as 100.25 say nothing about the values.
    cells = chain.from_iterable(_first_cells(row) for _, row in head[1:])
    return grid_of_rows(chain(head, rows), style_of(cells, separator, context))


def _first_cells(row: str) -> list[str]:
    return row.split(JOINT, _CELLS_TO_SNIFF_IN_A_ROW)[:_CELLS_TO_SNIFF_IN_A_ROW]


def style_of(cells: Iterable[str], separator: str, context: ReadContext) -> Style:
    """The spelling of numbers, with a notice if it is a guess of decimal commas."""
    decimal = context.use("decimal")
    style = sniff_style(cells, separator, decimal)
    if style.decimal == "," and decimal is None:
        context.note("Read commas as decimal marks.", "decimal", ",")
    return style


def grid_of_rows(rows: Iterable[tuple[int, str]], style: Style) -> Grid:
    """Build a grid from numbered rows of cells joined by `JOINT`, without the empty rows."""
    parse_cell = lru_cache(_WORDS_TO_REMEMBER)(partial(parse_to_code, style=style))
    texts = []
    lines = []
    converted = []
    width = 0
    for line, row in rows:
        if not row.strip(_BLANKS):
            continue
        if _BINARY.search(row, 0, _CHARACTERS_TO_CHECK):
            raise InputError(
                f"Row {line} is not text: the file is not a table, is damaged, or needs another --encoding.",
                option="encoding",
            )
        values, kinds = _convert_row(row, style, parse_cell)
        texts.append(row)
        lines.append(line)
        converted.append((values, array("i", kinds), bytes(kinds.values())))  # Far smaller than the dict.
        width = max(width, len(values))
        require_cells(len(texts), width)

    lengths = [len(values) for values, _, _ in converted]
    numbers, all_kinds = _stacked(converted, width)

    def text(axis: int, index: int) -> list[str]:
        if axis == 0:
            return texts[index].split(JOINT) + [""] * (width - lengths[index])
        return [_field(row, index, length) for row, length in zip(texts, lengths, strict=True)]

    return settled_grid(Grid.of(numbers, all_kinds, text, np.array(lines), np.array(lengths, dtype=int)), style)


def settled_grid(grid: Grid, style: Style) -> Grid:
    """Take the bits of `Spelling` out of a new grid's kinds, and settle the numbers that they mark."""
    kinds = grid.file_kinds
    if kinds.max(initial=0) <= max(Kind):
        return grid
    spellings = kinds & Spelling.ALL
    kinds &= ~Spelling.ALL
    settle_marks(grid.file_numbers, kinds, spellings, style, partial(grid.file_text, 0))
    is_percentage = (spellings & Spelling.PERCENTAGE) > 0
    return replace(grid, file_percentages=is_percentage) if is_percentage.any() else grid


def _stacked(converted: list[tuple[array, array, bytes]], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Numbers and kinds, of shape (rows, width). The list is emptied on the way, so no value is held twice."""
    numbers = np.empty((len(converted), width))
    kinds = np.empty((len(converted), width), dtype=np.int8)
    while converted:
        values, positions, own_kinds = converted.pop()
        row = len(converted)
        numbers[row, : len(values)] = values
        numbers[row, len(values) :] = np.nan
        kinds[row] = np.where(np.isnan(numbers[row]), _MISSING, _NUMBER)
        kinds[row, positions] = np.frombuffer(own_kinds, dtype=np.int8)
    return numbers, kinds


def _field(row: str, index: int, length: int) -> str:
    """One cell, by splitting the row from its nearer end."""
    if index >= length:
        return ""
    if index < length / 2:
        return row.split(JOINT, index + 1)[index]
    return row.rsplit(JOINT, length - index)[index - length]


def _convert_row(row: str, style: Style, parse_cell: _Parser) -> _Converted:
    """The middle of a very wide row is seldom anything but numbers, which pandas reads fastest."""
    start = row.find(JOINT, _CHARACTERS_AT_AN_END)
    stop = row.rfind(JOINT, 0, -_CHARACTERS_AT_AN_END)
    middle = None
    if stop - start >= _SHORTEST_STRETCH_FOR_PANDAS:
        middle = _plain_numbers(row[start + 1 : stop + 1], style)
    if middle is None:
        return _convert_cells(row, style, parse_cell)

    values, kinds = _convert_cells(row[:start], style, parse_cell)
    values.frombytes(middle.tobytes())
    last_values, last_kinds = _convert_cells(row[stop + 1 :], style, parse_cell)
    kinds.update({len(values) + position: kind for position, kind in last_kinds.items()})
    return values + last_values, kinds


def _plain_numbers(cells: str, style: Style) -> np.ndarray | None:
    """Cells that each end in `JOINT`, read as the lines of one column. None if any is not a plain number or a gap."""
    if style.decimal == "," and "." in cells:  # Where its own converter fails, pandas tries one that takes points.
        return None
    try:
        column = pd.read_csv(
            BytesIO(cells.encode()),
            sep=_NO_SEPARATOR,
            lineterminator=JOINT,
            names=[0],
            dtype=float,
            decimal=style.decimal,
            na_values=list(_COMMON_GAPS),
            keep_default_na=False,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE,
        )
    except ValueError:
        return None
    return column.to_numpy()


def _convert_cells(row: str, style: Style, parse_cell: _Parser) -> _Converted:
    """Python's `float` does nearly all of it."""
    cells = row.split(JOINT)
    # Spoil what `float` would wrongly accept: 309_1, and 1.234 where that is a thousand.
    if style.decimal == ",":
        for_float = row.replace("_", "x").replace(".", "x").replace(",", ".").split(JOINT)
    elif "_" in row:
        for_float = row.replace("_", "x").split(JOINT)
    else:
        for_float = cells

    remaining = map(float, map(_COMMON_GAPS.get, for_float, for_float))
    values = array("d")
    kinds: dict[int, int] = {}
    while True:
        try:
            values.extend(remaining)
            return values, kinds
        except ValueError:  # The values so far are kept, and `remaining` goes on after the cell that failed.
            position = len(values)
            value, kinds[position] = parse_cell(cells[position])
            values.append(value)
