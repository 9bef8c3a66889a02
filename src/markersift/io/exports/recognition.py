"""Trying each tool's reader on a grid."""

from dataclasses import replace
from importlib import import_module

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports import FORMATS, READER_MODULES
from markersift.io.exports.mztab import read_mztab
from markersift.io.table import Table
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.header import split_at_header


def read_export(grid: Grid, context: ReadContext) -> Table | HeadedGrid:
    """Read a tool's export. Of any other file, give the columns under its header."""
    wanted = "long" if context.use("long") else context.options.format
    if wanted == "table":
        context.use("format")
        return split_at_header(grid, context)
    # A format that was named for another file is tried first, but this file may well have another.
    may_be_any = wanted is None or context.inherits_options

    # mzTab has several headers, so its reader takes the whole grid.
    if (may_be_any or wanted == "mztab-m") and (table := read_mztab(grid, context)):
        return _recognised(table, "mztab-m", context)
    headed = split_at_header(grid, context)
    formats = [name for name in READER_MODULES if name == wanted]
    if may_be_any:
        formats += [name for name in READER_MODULES if name != wanted]
    for name in formats:
        reader = import_module(f"markersift.io.exports.{READER_MODULES[name]}")
        if table := reader.read_table(headed, context):
            return _recognised(table, name, context)
    if not may_be_any:
        raise InputError(f"It lacks the columns of the format '{wanted}'.", option="format", choices=FORMATS)
    return headed


def _recognised(table: Table, format: str, context: ReadContext) -> Table:
    context.agree(format=format)
    if format == "long":  # No tool wrote it, so it is also a table.
        context.agree(format="table")
    layout = "a measurement a row" if table.is_long else "samples in columns"
    context.note(f"The format is {format}, with {layout}.", "format", format)
    return replace(table, format=format)
