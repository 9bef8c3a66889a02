"""Biocrates' MetIDQ and WebIDQ exports: a row a well, and perhaps a status beside each concentration."""

from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.design import Role
from markersift.io.censoring import BELOW
from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, with_controls, without_rows
from markersift.io.names import unique
from markersift.io.table import Table
from markersift.io.tables.feature_rows import rows_as_metadata
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.prose import counted

_CONTROL_SAMPLES = {Role.QC: "qc.*|pool.*", Role.BLANK: "blank|zero.*", None: "standard.*|calibrat.*"}
# Any other status, such as '< LLOQ', goes with a number that is less precise but still of use.
_INVALID = "invalid|no intercept.*|istd out of range|missing measurement|blank out of range"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Samples go by their identification. The metabolites follow the time of measurement."""
    identifier = column(headed, "Sample Identification")
    last_description = column(headed, "Measurement Time")
    if identifier is None or last_description is None or column(headed, "Sample Type") is None:
        return None
    is_well = np.array(cells_of(headed, "Sample Type")) != ""
    about = headed.body.take(~is_well)  # The metabolites' classes and limits.
    headed = headed.take_rows(is_well)
    wells = pd.DataFrame(headed.body.numbers()).assign(name=headed.body.column(identifier))
    headed = without_rows(headed, wells.duplicated().to_numpy(), "row", "that repeated another", context)

    after = enumerate(headed.names[last_description + 1 :], last_description + 1)
    metabolites = {at: name for at, name in after if not name.lower().endswith(" status")}
    values, sides = measurements(headed.body.take(columns=list(metabolites)), list(metabolites.values()), context)
    statuses = [cells_of(headed, f"{name} Status") for name in metabolites.values()]
    is_below, is_invalid = (np.transpose([fits(one, words) for one in statuses]) for words in ("< ?lod", _INVALID))
    if is_below.any() or is_invalid.any():
        found = f"{counted(is_below.sum(), 'value')} as below the range, and {is_invalid.sum():,} as missing"
        context.note(f"By their status, read {found}.")
        sides = np.where(is_below, BELOW, 0 if sides is None else sides).astype(np.int8)

    headings = unique(headed.names[: last_description + 1])
    table = Table(
        np.where(is_below | is_invalid, np.nan, values),
        headed.body.column(identifier),
        list(metabolites.values()),
        {heading: headed.text(at) for at, heading in enumerate(headings)},
        pd.DataFrame(rows_as_metadata(about.column(last_description), about.take(columns=list(metabolites)))),
    )
    context.agree(samples_in="rows")
    return with_controls(replace(table, sides=sides), cells_of(headed, "Sample Type"), _CONTROL_SAMPLES, context)
