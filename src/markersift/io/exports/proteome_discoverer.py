"""Proteome Discoverer's table of proteins, with its usual or its R-friendly headings."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, without_rows
from markersift.io.exports.quantities import sample_columns
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_QUANTITIES = ("Abundances (Normalized)", "Abundance", "Abundances (Scaled)", "Area")
_OWN_COLUMNS = r"Master|Coverage.*|.*Peptides|.*PSMs|Protein.FDR.*"
_TEMPLATE = r"{}[ .:)]+(?!Ratios?\b|Counts?\b|\(?Grouped)(.+)"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by accession. Only master proteins of high confidence stay, without contaminants."""
    accession = column(headed, "Accession")
    if accession is None:
        return None
    has_numbered_files = fits(headed.names, r"(Abundance|Area).*\WF\d+\W.+").any()
    has_own_names = fits(headed.names, r"Abundances?\W.+").any() and fits(headed.names, _OWN_COLUMNS).any()
    if not (has_numbered_files or has_own_names):
        return None
    if headed.names[0] == "Checked":  # In a workbook, a protein's peptides may be indented under it.
        headed = without_rows(headed, fits(headed.body.column(0), ""), "row", "indented under a protein", context)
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
