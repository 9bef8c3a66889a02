"""Trying each tool's reader on a grid."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from types import ModuleType

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports import FORMATS, GRID_READERS, TABLE_READERS
from markersift.io.exports.unsupported import refuse_parts_of_proteins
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

    def readers(modules: dict[str, str]) -> Iterator[tuple[str, ModuleType]]:
        for name in sorted(modules, key=lambda name: name != wanted):
            if may_be_any or name == wanted:
                yield name, import_module(f"markersift.io.exports.{modules[name]}")

    for name, reader in readers(GRID_READERS) if all(grid.shape) else ():
        if table := reader.read_grid(grid, context):
            return _recognised(table, name, context)
    headed = split_at_header(grid, context)
    if wanted != "long":
        refuse_parts_of_proteins(headed)
    for name, reader in readers(TABLE_READERS):
        if table := reader.read_table(headed, context):
            return _recognised(table, name, context)
    if not may_be_any:
        raise InputError(f"It lacks the columns of the format '{wanted}'.", option="format", choices=FORMATS)
    return headed


def _recognised(table: Table, format: str, context: ReadContext) -> Table:
    context.agree(format=format)
    if format == "long":  # No tool wrote it, so it is also a table.
        context.agree(format="table")
    context.note(f"The format is {format}{', with a measurement a row' if table.is_long else ''}.", "format", format)
    return replace(table, format=format)
