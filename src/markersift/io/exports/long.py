"""Any other table with one measurement a row."""

import re
from dataclasses import replace

import numpy as np

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.names import RAW_EXTENSION, SAMPLE_NAME, find, folded
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.headings import FEATURE_HEADING, most_wanted
from markersift.io.tables.pivoting import has_one_value, pivot
from markersift.prose import examples

_SAMPLE = re.compile(rf"(\w{{1,3}}\.)?({SAMPLE_NAME.pattern}|replicate name|data file|sample.?file)")
_FEATURE = re.compile(
    rf"(\w{{1,3}}\.)?({FEATURE_HEADING.pattern}|(assay|variable|marker|component|target)([\W_]?(name|id))?"
    r"|peptide\W?sequence)"
)
_TEXT_FILE = re.compile(r"\.(csv|tsv|txt|gz)$", re.I)
# A table with more columns holds a sample's measurements side by side, whatever repeats in it.
_MOST_COLUMNS = 150


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """By the columns that the user named, or else by a column of samples or runs that repeats throughout."""
    named = context.options.long
    if context.inherits_options and any(find(name, headed.names) is None for name in named):
        named = ()
    positions = [headed.require_column(name, "long") for name in named] or _guessed_columns(headed, context)
    if not positions:
        return None
    sample, feature, value = positions
    quantity = context.options.quantity
    if quantity is not None and find(quantity, headed.names) == value:
        context.use("quantity")
    table = pivot(headed, headed.body.column(sample), headed.body.column(feature), value, context)
    return replace(table, metadata={headed.names[sample]: table.samples or []} | table.metadata)


def _repeats(cells: list[str]) -> bool:
    return len(set(cells)) <= len(cells) / 2


def _are_raw_files(cells: list[str]) -> bool:
    return all(RAW_EXTENSION.search(cell) and not _TEXT_FILE.search(cell) for cell in set(cells))


def _guessed_columns(headed: HeadedGrid, context: ReadContext) -> list[int]:
    """The columns of sample, feature and value, or none. A wide table may have columns of these names too."""
    if len(headed.names) > _MOST_COLUMNS:
        return []
    headings = [folded(name) for name in headed.names]
    read = [
        at
        for at, name in enumerate(headings)
        if headed.is_worded[at] or _SAMPLE.fullmatch(name) or _FEATURE.fullmatch(name)
    ]
    repeating = {at: cells for at in read if _repeats(cells := headed.body.column(at))}
    runs = [at for at, cells in repeating.items() if _are_raw_files(cells) and len(set(cells)) > 1]
    samples = [at for at in repeating if _SAMPLE.fullmatch(headings[at])] + runs
    features = [at for at in repeating if _FEATURE.fullmatch(headings[at]) and at not in samples]
    if not samples or not (features or runs):
        return []
    sample = max(samples, key=lambda at: len(set(repeating[at])))

    numeric = [at for at in np.flatnonzero(~headed.is_worded).tolist() if at not in (*samples, *features)]
    values = [numeric[place] for place in most_wanted([headings[at] for at in numeric])]
    if context.options.quantity is not None:
        values = [headed.require_column(context.options.quantity, "quantity")]
    values = values or (numeric if len(numeric) == 1 else [])
    if not (values or runs):
        return []
    if features and len(values) == 1:
        # Of proteins and their peptides, the coarsest that the values belong to.
        features.sort(key=lambda at: len(set(repeating[at])))
        fitting = (at for at in features if has_one_value(headed, repeating[sample], repeating[at], values[0]))
        positions = [sample, next(fitting, features[-1]), values[0]]
        names = [headed.names[at] for at in positions]
        context.note("The sample, the feature and the value are '{}', '{}' and '{}'.".format(*names), "long", names)
        return positions
    raise InputError(
        f"'{headed.names[sample]}' repeats throughout, so it has a measurement a row. Name the columns of the sample, "
        f"the feature and the value with --long, out of {examples(headed.names, 20)}. If each row is a whole sample, "
        "give --format table.",
        option="long",
        choices=headed.names,
    )
