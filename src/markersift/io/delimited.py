"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice

from clevercsv import Detector

from markersift.errors import InputError
from markersift.io.grid import JOINT, Grid, grid_of_text
from markersift.io.options import Options
from markersift.io.sources import Source, encoding_of, library_errors

SEPARATORS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar", " ": "space"}


def _separator(lines: list[str]) -> str:
    if lines and (told := re.match(r'\W*sep=(.)"?\s*$', lines[0], re.I)):
        return told[1]
    # The detector is slow on long lines, and needs neither what is inside quotes nor more than a few fields.
    lines = [re.sub(r'"[^"]*("|$)', "x", line[:20_000]).rstrip("\r\n") for line in lines if line.strip()]
    usual = [mark for mark in ",\t;|" if sum(mark in line for line in lines) > len(lines) / 3]
    if len(usual) < 2:
        return usual[0] if usual else " " if all(" " in line.strip() for line in lines) else ","
    counts = [{line.count(mark) for line in lines[len(lines) // 2 :]} for mark in usual]
    sample = "\n".join(re.sub(r"[^,\t;|\d.]+", "x", line) for line in lines if len(line) < 2000)
    if "\t" in usual or not sample:
        return "\t" if "\t" in usual else usual[min(range(len(usual)), key=lambda i: (len(counts[i]), -max(counts[i])))]
    dialect = Detector().detect(sample, delimiters=usual)
    return dialect.delimiter if dialect is not None and dialect.delimiter else usual[0]


def _until_closed(lines: Iterator[str], number: int) -> Iterator[str]:
    """Further lines for a quoted field. The csv module would take the end of the file as its closing quote."""
    while line := next(lines, ""):
        yield line
    raise InputError(f"Row {number} leaves a quotation mark open. Is the file truncated?")


def _rows(lines: Iterator[str], separator: str) -> Iterator[tuple[int, str]]:
    number = 0
    for line in lines:
        number += 1
        if '"' in line or separator == " ":
            text = chain([line.strip(" \n") + "\n"], _until_closed(lines, number))
            reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
            with library_errors():
                fields = next(reader)
            yield number, JOINT.join(fields)
            number += reader.line_num - 1
        else:
            yield number, line.rstrip("\n").replace(separator, JOINT)


def read_delimited(source: Source, options: Options) -> Grid:
    """Read delimited text of any usual separator, encoding and line ending."""
    with TextIOWrapper(source.open(), encoding_of(source.content())) as stream:
        head = list(islice(stream, 30))
        head[:1] = [line.lstrip("\ufeff") for line in head[:1]]
        given = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
        separator = given.get(options.separator, options.separator) if options.separator else _separator(head)
        options.used.add("separator")
        if len(separator) != 1:
            raise InputError(f"The separator must be one character or 'tab', not '{separator}'.")
        if not options.separator:
            options.note(f"Fields are separated by {SEPARATORS.get(separator, repr(separator))}s (--separator).")
        limit = csv.field_size_limit(1 << 24)
        try:
            return grid_of_text(_rows(chain(head, stream), separator), separator, options)
        finally:
            csv.field_size_limit(limit)
