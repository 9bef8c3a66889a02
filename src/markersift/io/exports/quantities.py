"""Choosing among the several measurements that an export holds for each sample."""

import re
from collections.abc import Sequence

import numpy as np

from markersift.errors import InputError, examples
from markersift.io.options import Options
from markersift.io.sheets import Sheet


def sample_columns(sheet: Sheet, template: str, quantities: Sequence[str], options: Options) -> dict[int, str]:
    """Positions and sample names of the first quantity that has values.

    `template` is a regular expression with {} for the quantity and one group for the sample.
    """
    options.used.add("quantity")
    for quantity in [options.quantity] if options.quantity else quantities:
        pattern = re.compile(template.format("[ .]".join(map(re.escape, quantity.split()))), re.I)
        columns = {
            position: match[1] for position, name in enumerate(sheet.names) if (match := pattern.fullmatch(name))
        }
        if columns and np.nansum(np.abs(sheet.body.take(columns=list(columns)).numbers())):
            options.note(f"The measurements are the '{quantity}' columns (--quantity).")
            return columns
    raise InputError(f"It has no values for single samples under {examples([options.quantity or quantities[0]])}.")
