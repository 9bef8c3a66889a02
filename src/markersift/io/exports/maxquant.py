"""MaxQuant's proteinGroups.txt."""

import numpy as np

from markersift.errors import counted
from markersift.io.exports.quantities import sample_columns
from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet
from markersift.io.table import Table

_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
_QUANTITIES = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")


def read_maxquant(sheet: Sheet, options: Options) -> Table | None:
    """Features are named by their group's leading protein. Decoys, contaminants and site-only groups are dropped."""

    def position(*names: str) -> int | None:
        return sheet.position(*names, *(name.replace(" ", ".") for name in names))  # R turns spaces into points.

    proteins = position("Majority protein IDs", "Protein IDs")
    if proteins is None or not any("intensity" in name.lower() or "ibaq" in name.lower() for name in sheet.names):
        return None
    flags = [np.array(sheet.body.column(flag)) == "+" for flag in map(position, _FLAGS) if flag is not None]
    flagged = np.any(flags or [[name.startswith(("REV__", "CON__")) for name in sheet.body.column(proteins)]], axis=0)
    options.note(f"Left out {counted(flagged.sum(), 'protein group')} marked reverse, contaminant or only by site.")
    sheet = sheet.rows(~flagged)
    samples = sample_columns(sheet, r"{}[ .](?!peptides$)(.+)", _QUANTITIES, options)
    annotations = {"gene": position("Gene names"), "description": position("Protein names"), "proteins": proteins}
    names = [group.partition(";")[0] for group in sheet.body.column(proteins)]
    return by_features(sheet, names, samples, annotations, options, zero_is_missing=True)
