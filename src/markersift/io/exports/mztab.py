"""mzTab-M 2: the small molecule summary, with its assays as samples."""

import re

from markersift.errors import InputError
from markersift.io.grid import Grid
from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet
from markersift.io.table import Table


def read_mztab(grid: Grid, options: Options) -> Table | None:
    """The metadata columns are `study_variable` and `sample_ref`. The format writes null for missing, so zeros stay."""
    if grid.shape[1] < 3 or not grid.shape[0] or grid.take(columns=[0]).row(0)[0] not in ("MTD", "COM"):
        return None
    prefixes = grid.column(0)
    facts = {
        key: value
        for prefix, key, value in zip(prefixes, grid.column(1), grid.column(2), strict=True)
        if prefix == "MTD"
    }
    rows = [row for row, prefix in enumerate(prefixes) if prefix == "SML"]
    if not facts.get("mzTab-version", "").endswith("-M") or "SMH" not in prefixes or not rows:
        raise InputError("It is mzTab, but not mzTab-M with a small molecule table. Is it truncated?")
    sheet = Sheet(grid.row(prefixes.index("SMH")), grid.take(rows), grid.take(slice(0)))
    assays = {
        i: match[1] for i, name in enumerate(sheet.names) if (match := re.fullmatch(r"abundance_(assay\[\d+])", name))
    }
    if assays and grid.lengths[sheet.body.rows].min() <= max(assays):
        raise InputError("A small molecule's row ends before its last assay. Is the file truncated?")
    columns = {"compound": "chemical_name", "identifier": "database_identifier", "mass": "theoretical_neutral_mass"}
    annotations = {name: sheet.position(column) for name, column in columns.items()}
    samples = {position: facts.get(assay, assay) for position, assay in assays.items()}
    table = by_features(sheet, sheet.body.column(1), samples, annotations, options)
    table.annotations.replace("null", "", inplace=True)
    variables = {
        facts.get(key.removesuffix("-assay_refs"), key): refs
        for key, refs in facts.items()
        if key.endswith("-assay_refs")
    }
    table.metadata["study_variable"] = [
        " & ".join(name for name, refs in variables.items() if assay in refs) for assay in assays.values()
    ]
    sources = [facts.get(f"{assay}-sample_ref", "") for assay in assays.values()]
    table.metadata["sample_ref"] = [facts.get(source, source) for source in sources]
    return table
