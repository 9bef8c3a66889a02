"""Proteome Discoverer's table of proteins, with its usual or its R-friendly headings."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, without_rows
from markersift.io.exports.quantities import sample_columns
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_QUANTITIES = ("Abundances (Normalized)", "Abundance", "Abundances (Scaled)")
_TEMPLATE = r"{}[ .:)]+(?!Ratios?\b|Counts?\b|\(?Grouped)(.+)"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by accession. Only master proteins of high confidence stay, without contaminants."""
    accession = column(headed, "Accession")
    if accession is None or not fits(headed.names, r"Abundances?[ .:]+.+").any():
        return None
    confidence = next((name for name in headed.names if fits([name], "Protein.FDR.Confidence.*").item()), "")
    is_doubtful = fits(cells_of(headed, "Contaminant"), r"true|\+")
    is_doubtful |= fits(cells_of(headed, "Master"), "none|.*(candidate|rejected)")
    if confidence:
        is_doubtful |= fits(cells_of(headed, confidence), "low|medium")
    why = "marked contaminant, not master, or of less than high confidence"
    headed = without_rows(headed, is_doubtful, "protein", why, context)

    quantity, samples = sample_columns(headed, "proteome-discoverer", _TEMPLATE, _QUANTITIES, context)
    annotations = {"gene": column(headed, "Gene Symbol", "Gene"), "description": column(headed, "Description")}
    return replace(by_features(headed, headed.body.column(accession), samples, annotations, context), quantity=quantity)
