"""FragPipe's combined_protein.tsv, in its current and its older layout."""

import numpy as np

from markersift.errors import counted
from markersift.io.exports.quantities import sample_columns
from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet
from markersift.io.table import Table

_QUANTITIES = ("MaxLFQ Intensity", "Razor Intensity", "Intensity", "Total Intensity", "Spectral Count")
# The guards keep 'A MaxLFQ Total Intensity' from passing as the 'Intensity' of a sample 'A MaxLFQ Total'.
_TEMPLATE = r"(?!Combined|Summarized)(.+?)(?<! MaxLFQ)(?<! Total)(?<! Unique)(?<! Razor) {}"


def read_fragpipe(sheet: Sheet, options: Options) -> Table | None:
    """Features are named by protein ID. Decoys and contaminants are dropped."""
    protein, accession = sheet.position("Protein"), sheet.position("Protein ID")
    if protein is None or accession is None or not any(name.endswith((" Intensity", " Count")) for name in sheet.names):
        return None
    flagged = np.array([name.startswith(("rev_", "contam_")) for name in sheet.body.column(protein)])
    if flagged.any():
        options.note(f"Left out {counted(flagged.sum(), 'protein')} marked decoy or contaminant.")
    sheet = sheet.rows(~flagged)
    samples = sample_columns(sheet, _TEMPLATE, _QUANTITIES, options)
    annotations = {"gene": sheet.position("Gene", "Gene Names"), "description": sheet.position("Description")}
    are_counts = sheet.names[next(iter(samples))].endswith("Count")
    return by_features(
        sheet, sheet.body.column(accession), samples, annotations, options, zero_is_missing=not are_counts
    )
