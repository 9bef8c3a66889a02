"""MZmine's feature lists: the legacy export ('<file> Peak area') and the full one ('datafile:<file>:area')."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.exports.quantities import sample_columns
from markersift.io.identities import peak_identities
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_FULL_TEMPLATE = r"datafile:(.+):{}"
_LEGACY_TEMPLATE = r"(?!row )(.+?) (?:filtered )?(?:Peak )?{}"
_COMPOUND = ("row identity (main ID)", "compound_db_identity:compound_name", "spectral_db_matches:compound_name")


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by row ID, or by m/z and retention time where the export has no IDs."""
    mz = headed.position("row m/z", "mz")
    minutes = headed.position("row retention time", "rt")
    if mz is None:
        return None
    is_full = any(name.startswith("datafile:") for name in headed.names)
    if not is_full and headed.position("row m/z") is None:
        return None
    template = _FULL_TEMPLATE if is_full else _LEGACY_TEMPLATE
    quantity, samples = sample_columns(headed, "mzmine", template, ("area", "height"), context)

    row_id = headed.position("row ID", "id")
    naming_columns = (mz, minutes) if row_id is None else (row_id,)
    parts = [headed.body.column(position) for position in naming_columns if position is not None]
    names = ["/".join(cells) for cells in zip(*parts, strict=True)]
    annotations = {"mz": mz, "rt": minutes, "compound": headed.position(*_COMPOUND)}
    return replace(
        by_features(headed, names, samples, annotations, context),
        quantity=quantity,
        zero_is_missing=True,
        identities=peak_identities(headed.numbers(mz), headed.numbers(minutes)),
    )
