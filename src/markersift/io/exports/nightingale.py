"""The sheet of results in Nightingale's workbook: a row a sample, under rows of units and groups."""

import numpy as np
import pandas as pd

from markersift.io.context import ReadContext
from markersift.io.exports.parts import TOP_ROWS, fits, under_row
from markersift.io.table import Table
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import measurements

_ABOUT = "unit|success ?%|(sub)?group"
_COLUMNS_TO_SEARCH = 4  # Two columns of remarks may stand before the samples' names.


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Features go by their short names. A zero is a very low concentration, and so a measurement."""
    for position in range(min(grid.shape[1], _COLUMNS_TO_SEARCH)):
        top = [cell.lower() for cell in grid.take(slice(TOP_ROWS)).column(position)]
        if "sample id" in top and "success %" in top:
            break
    else:
        return None
    headed = under_row(grid.take(columns=slice(position, None)), top.index("sample id"))
    names = np.array(headed.body.column(0), dtype=object)
    is_sample = ~fits(names.tolist(), f"|{_ABOUT}")
    features = headed.names[1:]
    values, sides = measurements(headed.body.take(is_sample, slice(1, None)), features, context)
    annotations = {}
    if headed.above.shape[0]:
        annotations["description"] = headed.above.row(-1)[1:]
    for row in np.flatnonzero(fits(names.tolist(), "unit")).tolist():
        annotations["unit"] = headed.body.row(row)[1:]
    context.agree(samples_in="rows")
    return Table(values, names[is_sample].tolist(), features, annotations=pd.DataFrame(annotations), sides=sides)
