"""Choosing among the several measurements that an export holds for each sample."""

import re
from collections.abc import Sequence

import numpy as np

from markersift.io.context import ReadContext
from markersift.io.names import find, folded
from markersift.io.tables.headed import HeadedGrid
from markersift.prose import examples


def sample_columns(
    headed: HeadedGrid, format: str, template: str, quantities: Sequence[str], context: ReadContext
) -> tuple[str, dict[int, str]]:
    """The wanted quantity or else the first that has values, and by the position of each of its columns the sample.

    `template` is a regular expression for the headings, with {} for the quantity and one group for the sample.
    """
    context.use("quantity")
    wanted = context.wanted_quantity(format)
    candidates = list(quantities)
    if wanted is not None:  # In the tool's own spelling, so that two readings of one quantity call it the same.
        candidates = [name for name in quantities if folded(name) == folded(wanted)] or [wanted]
    for quantity in candidates:
        if columns := _columns_with_values(headed, template, quantity):
            context.note(f"The measurements are the '{quantity}' columns.", "quantity", quantity)
            return quantity, columns
    present = [quantity for quantity in quantities if _columns_with_values(headed, template, quantity)]
    raise context.absent_quantity(format, f"It has no values for single samples under '{candidates[0]}'.", present)


def _columns_with_values(headed: HeadedGrid, template: str, quantity: str) -> dict[int, str]:
    spelling = "[ .]".join(map(re.escape, quantity.split()))  # R turns spaces into points.
    pattern = re.compile(template.format(spelling), re.I)
    columns = {}
    for position, name in enumerate(headed.names):
        if match := pattern.fullmatch(name):
            columns[position] = match[1]
    # Tools fill the columns of a quantity that they did not compute with zeros.
    has_values = columns and np.nansum(np.abs(headed.body.take(columns=list(columns)).numbers()))
    return columns if has_values else {}


def quantity_column(headed: HeadedGrid, format: str, usual: str, context: ReadContext) -> int:
    """In an export with a measurement a row, the position of the wanted quantity, or else of the `usual` one."""
    context.use("quantity")
    wanted = context.wanted_quantity(format) or usual
    position = find(wanted, headed.names)
    if position is None:
        numeric = [name for name, is_worded in zip(headed.names, headed.is_worded, strict=True) if not is_worded]
        complaint = f"It has no column '{wanted}'. Its columns are {examples(headed.names, 12)}."
        raise context.absent_quantity(format, complaint, numeric)
    return position
