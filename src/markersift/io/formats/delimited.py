"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice

from clevercsv import Detector

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.failures import library_errors
from markersift.io.formats.sources import Source, encoding_of
from markersift.io.options import SEPARATOR_NAMES
from markersift.io.tables.grid import Grid
from markersift.io.tables.text_rows import JOINT, grid_of_text

# These three only save time: the detector is slow on long lines, and needs no more than a few fields.
_LINES_TO_SNIFF = 30
_CHARACTERS_TO_SNIFF = 20_000
_LONGEST_LINE_FOR_DETECTOR = 2000
_LEAST_SHARE_OF_LINES = 1 / 3
"""A separator need not be in most of the first lines, since titles and notes stand among them."""
_LONGEST_FIELD = 1 << 24
"""The csv module's own limit is too low for exports that keep a whole spectrum in one cell."""


def read_delimited(source: Source, context: ReadContext) -> Grid:
    """Read delimited text of any usual separator, encoding and line ending."""
    with TextIOWrapper(source.open(), encoding_of(source.content())) as stream:
        lines = _decoded_lines(stream)
        head = list(islice(lines, _LINES_TO_SNIFF))
        if head:
            head[0] = head[0].lstrip("\ufeff")
        separator = context.use("separator")
        if separator is None:
            separator = _guess_separator(head)
            name = SEPARATOR_NAMES.get(separator, repr(separator))
            context.note(f"Fields are separated by {name}s.", "separator", SEPARATOR_NAMES.get(separator, separator))
        former_limit = csv.field_size_limit(_LONGEST_FIELD)
        try:
            return grid_of_text(_numbered_rows(chain(head, lines), separator), separator, context)
        finally:
            csv.field_size_limit(former_limit)


def _decoded_lines(stream: TextIOWrapper) -> Iterator[str]:
    with library_errors():
        yield from stream


def _guess_separator(lines: list[str]) -> str:
    if lines and (excel_hint := re.match(r'\W*sep=(.)"?\s*$', lines[0], re.I)):
        return excel_hint[1]
    lines = [_without_quoted_text(line) for line in lines if line.strip()]
    candidates = [mark for mark in ",\t;|" if sum(mark in line for line in lines) > len(lines) * _LEAST_SHARE_OF_LINES]
    if not candidates:
        return " " if all(" " in line.strip() for line in lines) else ","
    if len(candidates) == 1:
        return candidates[0]
    if "\t" in candidates:  # Unlike the others, a tab is seldom part of a cell.
        return "\t"

    short_lines = [line for line in lines if len(line) < _LONGEST_LINE_FOR_DETECTOR]
    sample = "\n".join(re.sub(r"[^,\t;|\d.]+", "x", line) for line in short_lines)
    if not sample:
        return _steadiest(candidates, lines[len(lines) // 2 :])
    with library_errors():
        dialect = Detector().detect(sample, delimiters=candidates)
    return dialect.delimiter if dialect is not None and dialect.delimiter else candidates[0]


def _without_quoted_text(line: str) -> str:
    return re.sub(r'"[^"]*("|$)', "x", line[:_CHARACTERS_TO_SNIFF]).rstrip("\r\n")


def _steadiest(marks: list[str], lines: list[str]) -> str:
    """The mark whose count varies least from line to line, and among those the most frequent."""

    def unsteadiness(mark: str) -> tuple[int, int]:
        counts = {line.count(mark) for line in lines}
        return len(counts), -max(counts)

    return min(marks, key=unsteadiness)


def _numbered_rows(lines: Iterator[str], separator: str) -> Iterator[tuple[int, str]]:
    """Each row's first line number, and its cells joined by `JOINT`."""
    number = 0
    for line in lines:
        number += 1
        if '"' not in line and separator != " ":
            yield number, line.rstrip("\n").replace(separator, JOINT)
            continue
        text = chain([line.strip(" \n") + "\n"], _until_closed(lines, number))
        with library_errors():
            reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
            cells = next(reader)
        yield number, JOINT.join(cells)
        number += reader.line_num - 1


def _until_closed(lines: Iterator[str], number: int) -> Iterator[str]:
    """Further lines for a quoted field. The csv module would take the end of the file as its closing quote."""
    while line := next(lines, ""):
        yield line
    raise InputError(f"Row {number} leaves a quotation mark open. Is the file truncated?")
