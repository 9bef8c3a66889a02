"""MZmine's feature lists: the legacy export ('<file> Peak area') and the full one ('datafile:<file>:area')."""

from markersift.io.exports.quantities import sample_columns
from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet
from markersift.io.table import Table


def read_mzmine(sheet: Sheet, options: Options) -> Table | None:
    """Features are named by row ID, or by m/z and retention time where the export has no IDs."""
    mz, time = sheet.position("row m/z", "mz"), sheet.position("row retention time", "rt")
    is_full = mz is not None and any(name.startswith("datafile:") for name in sheet.names)
    if mz is None or not (is_full or sheet.position("row m/z") is not None):
        return None
    template = r"datafile:(.+):{}" if is_full else r"(?!row )(.+?) (?:filtered )?(?:Peak )?{}"
    samples = sample_columns(sheet, template, ("area", "height"), options)
    identity = sheet.position(
        "row identity (main ID)", "compound_db_identity:compound_name", "spectral_db_matches:compound_name"
    )
    row = sheet.position("row ID", "id")
    parts = [
        sheet.body.column(position) for position in ((mz, time) if row is None else (row,)) if position is not None
    ]
    names = ["/".join(cells) for cells in zip(*parts, strict=True)]
    return by_features(
        sheet, names, samples, {"mz": mz, "rt": time, "compound": identity}, options, zero_is_missing=True
    )
