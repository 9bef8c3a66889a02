"""TMT-Integrator's abundance and ratio reports of genes or proteins. Their values are base-2 logarithms."""

from markersift.io.context import ReadContext
from markersift.io.exports.parts import column, numbers_from
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """The samples follow the reference channel's intensity, which is not one."""
    index = column(headed, "Index")
    reference = column(headed, "ReferenceIntensity")
    if index is None or reference is None:
        return None
    samples = {at: name for at, name in numbers_from(headed, reference + 1).items() if not name.startswith("RefInt_")}
    annotations = {"gene": column(headed, "Gene"), "description": column(headed, "Protein Description")}
    return by_features(headed, headed.body.column(index), samples, annotations, context)
