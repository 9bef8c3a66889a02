"""Plain tables, with samples in rows or in columns."""

from collections.abc import Collection

from markersift.io.context import ReadContext
from markersift.io.table import Table
from markersift.io.tables.feature_rows import table_of_feature_rows
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.orientation import side_of_samples
from markersift.io.tables.sample_rows import is_bookkeeping, table_of_sample_rows


def plain_table(headed: HeadedGrid, context: ReadContext, known_samples: Collection[str]) -> Table:
    """Read a table that no tool's reader claimed. `known_samples` holds the cells of the sample sheets."""
    names_first = _with_names_first(headed)
    side = context.use("samples_in") or side_of_samples(names_first, context, known_samples)
    context.note(f"Samples are in {side}.", "samples_in", side)
    if side == "columns":
        return table_of_feature_rows(names_first, context)
    return table_of_sample_rows(headed, context)


def _with_names_first(headed: HeadedGrid) -> HeadedGrid:
    """Move the first column of words to the front, since features' names need not stand there."""
    if not headed.is_worded.any() or is_bookkeeping(headed.names[0]):
        return headed
    order = list(range(len(headed.names)))
    order.insert(0, order.pop(int(headed.is_worded.argmax())))
    if order[0] == 0:
        return headed
    return HeadedGrid([headed.names[position] for position in order], headed.body.take(columns=order), headed.above)
