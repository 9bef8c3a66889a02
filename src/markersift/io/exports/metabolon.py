"""Metabolon's older sheets: a row a compound, under rows that describe the samples. Its newer ones are plain tables."""

from markersift.io.context import ReadContext
from markersift.io.exports.parts import column
from markersift.io.table import Table
from markersift.io.tables.block import find_block
from markersift.io.tables.feature_rows import table_of_feature_rows
from markersift.io.tables.headed import HeadedGrid


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features go by their biochemical names."""
    name = column(headed, "BIOCHEMICAL", "Biochemical Name", "metabolite_id")
    if name is None or column(headed, "COMP_ID", "COMP ID") is None:
        return None
    block = find_block(headed, context)
    if not block.has_corner:
        return None
    others = [position for position in range(len(block.headed.names)) if position != name]
    return table_of_feature_rows(block.take_columns([name, *others]), context)
