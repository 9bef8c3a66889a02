"""MetaboLights' metabolite assignment file. Its study's sample file, s_*.txt, is a sample sheet."""

import numpy as np

from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, numbers_from, told_apart
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_SUMMARY = r"smallmolecule_abundance\w*"  # These may stand before the samples, or after them.
# The last of the standard's other columns, whichever of them a file has.
_STANDARD = r"search_engine\w*|uri|reliability|database\w*|species|taxid|retention_time"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features go by their identification. Where that is shared or lacking, their signal's place tells them apart."""
    name = column(headed, "metabolite_identification")
    if name is None or column(headed, "database_identifier") is None:
        return None
    signal = zip(
        *(cells_of(headed, one) for one in ("chemical_shift", "mass_to_charge", "retention_time")), strict=True
    )
    features = told_apart(headed.body.column(name), ["@".join(filter(None, parts)) for parts in signal])
    annotations = {
        "identifier": column(headed, "database_identifier"),
        "formula": column(headed, "chemical_formula"),
        "mz": column(headed, "mass_to_charge"),
        "rt": column(headed, "retention_time"),
    }
    standard = np.flatnonzero(fits(headed.names, _STANDARD))
    is_summary = fits(headed.names, _SUMMARY)
    samples = {
        at: name for at, name in numbers_from(headed, standard.max(initial=name) + 1).items() if not is_summary[at]
    }
    return by_features(headed, features, samples, annotations, context)
