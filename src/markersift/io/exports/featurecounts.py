"""featureCounts' table of reads for each gene."""

from markersift.io.context import ReadContext
from markersift.io.exports.parts import column, numbers_from
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """The samples follow each gene's length. A count of zero is a measurement."""
    gene = column(headed, "Geneid")
    length = column(headed, "Length")
    if gene is None or length is None:
        return None
    annotations = {"gene": column(headed, "gene_name"), "length": length}
    return by_features(headed, headed.body.column(gene), numbers_from(headed, length + 1), annotations, context)
