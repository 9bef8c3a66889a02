"""Biocrates' MetIDQ and WebIDQ exports: a row a well, and perhaps a status beside each concentration."""

import re

import numpy as np
import pandas as pd

from markersift.design import Role
from markersift.io.censoring import BELOW
from markersift.io.context import ReadContext
from markersift.io.exports.parts import TOP_ROWS, cells_of, column, fits, numbers_from, under_row, with_controls
from markersift.io.names import find, unique
from markersift.io.table import Table
from markersift.io.tables.block import chosen_quantity
from markersift.io.tables.feature_rows import rows_as_metadata
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.prose import counted

_CONTROL_SAMPLES = {Role.QC: "qc.*|pool.*", Role.BLANK: "blank|zero.*", None: "standard.*|calibrat.*"}
_LAST_OF_THE_RUN = "measurement time|injection number|run number|sample volume|well position"
_TITLE = re.compile(r"#\w+IDQ\S* (.+?)( \[|( \w+)? Normalization| All Plate|$)")
# Any other status, such as '< LLOQ', goes with a number that is less precise but still of use.
_INVALID = "invalid|no intercept.*|istd out of range|missing measurement|blank out of range"


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Samples go by their identification. The metabolites follow the facts of the run."""
    top = grid.take(slice(TOP_ROWS), slice(TOP_ROWS))
    header = next((row for row in range(top.shape[0]) if fits(top.row(row), "sample identification").any()), None)
    if header is None:
        return None
    headed = under_row(grid, header)
    identifier = column(headed, "Sample Identification")
    of_the_run = np.flatnonzero(fits(headed.names, _LAST_OF_THE_RUN))
    if identifier is None or not len(of_the_run) or column(headed, "Sample Type") is None:
        return None
    last_description = int(of_the_run[-1])
    is_well = ~fits(cells_of(headed, "Sample Type"), "|sample type")
    about = headed.body.take(slice(int(is_well.argmax())))  # The metabolites' classes and limits.
    headed, quantity = _one_table(grid, headed.take_rows(is_well), context)

    after = numbers_from(headed, last_description + 1)
    is_status = fits(headed.names, "|".join(f"{re.escape(name)} status" for name in after.values()))
    named = {find(name, headed.names) for name in context.options.named_columns}
    metabolites = {at: name for at, name in after.items() if not is_status[at] and at not in named}
    values, sides = measurements(headed.body.take(columns=list(metabolites)), list(metabolites.values()), context)
    statuses = [cells_of(headed, f"{name} Status") for name in metabolites.values()]
    is_below, is_invalid = (np.transpose([fits(one, words) for one in statuses]) for words in ("< ?lod", _INVALID))
    if is_below.any() or is_invalid.any():
        found = f"{counted(is_below.sum(), 'value')} as below the range, and {is_invalid.sum():,} as missing"
        context.note(f"By their status, read {found}.")
        sides = np.where(is_below, BELOW, 0 if sides is None else sides).astype(np.int8)

    described = [at for at in np.flatnonzero(~is_status).tolist() if at not in metabolites]
    table = Table(
        np.where(is_below | is_invalid, np.nan, values),
        headed.body.column(identifier),
        list(metabolites.values()),
        dict(zip(unique([headed.names[at] for at in described]), map(headed.text, described), strict=True)),
        pd.DataFrame(rows_as_metadata(about.column(last_description), about.take(columns=list(metabolites)))),
        quantity=quantity,
        sides=sides,
    )
    context.agree(samples_in="rows", header=grid.lines[header])
    return with_controls(table, cells_of(headed, "Sample Type"), _CONTROL_SAMPLES, context)


def _one_table(grid: Grid, headed: HeadedGrid, context: ReadContext) -> tuple[HeadedGrid, str | None]:
    """An export may stack a table for each quantity under one header, each with a title that names it."""
    titles = map(_TITLE.match, grid.column(0))
    starts = {title[1]: line for title, line in zip(titles, grid.lines, strict=True) if title}
    if len(starts) < 2:
        return headed, None
    quantity = chosen_quantity(list(starts), "biocrates", context)
    tables = np.searchsorted(list(starts.values()), headed.body.lines) - 1
    return headed.take_rows(tables == list(starts).index(quantity)), quantity
