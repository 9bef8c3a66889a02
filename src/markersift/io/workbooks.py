"""Excel and OpenDocument workbooks."""

import re
import warnings
import zipfile
from datetime import date, datetime

import numpy as np
from python_calamine import CalamineWorkbook

from markersift.errors import InputError, examples
from markersift.io.cells import Kind
from markersift.io.grid import JOINT, Grid, grid_of_rows, style_of
from markersift.io.names import find, folded
from markersift.io.options import Options
from markersift.io.sources import Source, library_errors, require_cells


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(cell).replace(".", decimal)
    if isinstance(cell, date):
        return cell.isoformat().removesuffix("T00:00:00") if isinstance(cell, datetime) else cell.isoformat()
    return str(cell).replace(JOINT, " ")


def _require_size(source: Source) -> None:
    """One stray cell far from the table would make the library lay out billions of empty ones."""
    with library_errors(), source.open() as stream, zipfile.ZipFile(stream) as archive:
        for name in source.members:
            with archive.open(name) as part:
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    require_cells(int(corner[2]), columns)


def _grid(workbook: CalamineWorkbook, name: str, options: Options) -> Grid:
    with library_errors(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
    style = style_of((cell for row in rows[1:500] for cell in row[:200] if isinstance(cell, str)), "", options)
    return grid_of_rows(enumerate((JOINT.join(_text(cell, style.decimal) for cell in row) for row in rows), 1), style)


def read_workbook(source: Source, options: Options) -> Grid:
    """Read the named sheet, or else the one that has the named columns and the most numbers."""
    if source.members:
        _require_size(source)
    with library_errors(), source.open() as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
    names = workbook.sheet_names
    options.used.add("sheet")
    if options.sheet is not None:
        position = find(options.sheet, names)
        if position is None and not (options.sheet.isdecimal() and 1 <= int(options.sheet) <= len(names)):
            raise InputError(f"It has no sheet '{options.sheet}'. Its sheets are {examples(names, 20)}.")
        return _grid(workbook, names[int(options.sheet) - 1 if position is None else position], options)

    def merit(name: str) -> tuple[int, int]:
        grid = _grid(workbook, name, Options(decimal=options.decimal))
        if not all(grid.shape):
            return -1, 0
        cells = {folded(cell) for row in range(min(grid.shape[0], 10)) for cell in grid.row(row)}
        cells.update(map(folded, grid.column(0)))
        named = sum(folded(wanted) in cells for wanted in (*options.named, *options.expected))
        return named, int(np.sum(grid.kinds <= Kind.BOUND) + np.sum(grid.kinds == Kind.TEXT) // 4)

    best = max(names, key=merit) if len(names) > 1 else names[0]
    if len(names) > 1:
        options.note(f"Read the sheet '{best}', out of {len(names)} (--sheet).")
    return _grid(workbook, best, options)
