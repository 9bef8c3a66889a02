"""Any other table with one measurement a row."""

from markersift.io.context import ReadContext
from markersift.io.names import find
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.pivoting import pivot

_SAMPLE = (
    "sample",
    "sample id",
    "sample_id",
    "sampleid",
    "sample name",
    "sample_name",
    "run",
    "file",
    "replicate name",
)
_FEATURE = (
    "feature",
    "feature_id",
    "protein",
    "gene",
    "metabolite",
    "compound",
    "analyte",
    "assay",
    "variable",
    "marker",
)
_VALUE = ("value", "intensity", "abundance", "area", "concentration", "expression", "quantity", "measurement")


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """By the columns that the user named, or else by the usual names."""
    named = context.options.long
    if context.inherits_options and any(find(name, headed.names) is None for name in named):
        named = ()
    positions = [headed.require_column(name, "long") for name in named] or _usual_columns(headed)
    if not positions:
        return None
    sample, feature, value = positions
    quantity = context.options.quantity
    if quantity is not None and find(quantity, headed.names) == value:
        context.use("quantity")
    return pivot(headed, sample, feature, value, context)


def _usual_columns(headed: HeadedGrid) -> list[int]:
    """The columns of sample, feature and value, or none."""
    sample = headed.position(*_SAMPLE)
    feature = headed.position(*_FEATURE)
    value = headed.position(*_VALUE)
    if sample is None or feature is None or value is None:
        return []
    # In a long table every sample and every feature recurs. A wide one may have columns of these names too.
    for position in sample, feature:
        if len(set(headed.body.column(position))) > headed.body.shape[0] / 2:
            return []
    return [sample, feature, value]
