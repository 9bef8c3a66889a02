"""Plain tables, with samples in rows or in columns."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from markersift.io.context import ReadContext
from markersift.io.names import find, folded
from markersift.io.table import Table
from markersift.io.tables.block import Block, find_block
from markersift.io.tables.feature_rows import naming_column, table_of_feature_rows
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.headings import FEATURE_HEADING, NUMERIC_ANNOTATION
from markersift.io.tables.orientation import side_of_samples
from markersift.io.tables.sample_rows import is_bookkeeping, table_of_sample_rows


def plain_table(headed: HeadedGrid, context: ReadContext, known_samples: Collection[str]) -> Table:
    """Read a table that no tool's reader claimed. `known_samples` holds the cells of the sample sheets."""
    block = find_block(headed, context)
    names_first = _with_names_first(block, context)
    side = context.use("samples_in") or side_of_samples(names_first, context, known_samples)
    context.note(f"Samples are in {side}.", "samples_in", side)
    table = table_of_feature_rows(names_first, context) if side == "columns" else table_of_sample_rows(block, context)
    return replace(table, quantity=block.quantity)


def _with_names_first(block: Block, context: ReadContext) -> Block:
    """Move the column that would name features to the front."""
    headed = block.headed
    chosen = find(context.options.identifier, headed.names) if context.options.identifier else None
    if chosen is None and headed.is_worded.any() and not is_bookkeeping(headed.names[0]):
        can_name = headed.is_worded.copy()
        first = folded(headed.names[0])
        can_name[0] |= bool(FEATURE_HEADING.fullmatch(first) or NUMERIC_ANNOTATION.fullmatch(first))
        chosen = naming_column(headed, np.flatnonzero(can_name).tolist())
    if not chosen:
        return block
    moved = block.take_columns([chosen, *range(chosen), *range(chosen + 1, len(headed.names))])
    return replace(moved, start=block.start + (0 < block.start <= chosen))
