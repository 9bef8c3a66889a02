"""FragPipe's combined_protein.tsv, in its current and its older layout."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.exports.parts import fits, without_rows
from markersift.io.exports.quantities import sample_columns
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_QUANTITIES = ("MaxLFQ Intensity", "Razor Intensity", "Intensity", "Total Intensity", "Spectral Count")
# The guards keep 'A MaxLFQ Total Intensity' from passing as the 'Intensity' of a sample 'A MaxLFQ Total'.
_TEMPLATE = r"(?!Combined|Summarized)(.+?)(?<! MaxLFQ)(?<! Total)(?<! Unique)(?<! Razor) {}"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by protein ID. Decoys and contaminants are dropped."""
    protein = headed.position("Protein")
    accession = headed.position("Protein ID")
    has_quantities = any(name.endswith((" Intensity", " Count")) for name in headed.names)
    if protein is None or accession is None or not has_quantities:
        return None
    is_flagged = fits(headed.body.column(protein), "(rev|contam)_.*")
    headed = without_rows(headed, is_flagged, "protein", "marked decoy or contaminant", context)

    quantity, samples = sample_columns(headed, "fragpipe", _TEMPLATE, _QUANTITIES, context)
    annotations = {"gene": headed.position("Gene", "Gene Names"), "description": headed.position("Description")}
    table = by_features(headed, headed.body.column(accession), samples, annotations, context)
    are_counts = headed.names[min(samples)].endswith("Count")  # A count of zero is a measurement.
    return replace(table, quantity=quantity, zero_is_missing=not are_counts)
