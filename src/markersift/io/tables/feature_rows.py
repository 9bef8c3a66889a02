"""Tables with a row a feature and a column a sample, as most tools export them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.io.context import ReadContext
from markersift.io.names import folded, numbered_column, unique
from markersift.io.table import Table, TextColumns
from markersift.io.tables.block import Block
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.io.tables.headings import describing_columns
from markersift.io.tables.orientation import label_rows
from markersift.prose import examples

# The first column of words names the features, unless it has fewer different cells than this share of another's.
_LEAST_VARIETY = 0.9
# Only saves time: a table with more columns of words has its samples in rows.
_MOST_NAMING_COLUMNS = 30


def naming_column(headed: HeadedGrid, candidates: list[int]) -> int:
    """Of some columns, the first that tells the rows apart about as well as any."""
    candidates = candidates[:_MOST_NAMING_COLUMNS]
    varieties = []
    for position in candidates:
        varieties.append(len(set(headed.body.column(position)) - {""}))
        if varieties[-1] == headed.body.shape[0]:  # No other can do better.
            break
    return next(
        one for one, variety in zip(candidates, varieties, strict=False) if variety >= _LEAST_VARIETY * max(varieties)
    )


def by_features(
    headed: HeadedGrid,
    features: list[str],
    samples: Mapping[int, str],
    annotations: Mapping[str, int | None],
    context: ReadContext,
) -> Table:
    """Make a table from columns whose roles are known.

    Parameters
    ----------
    headed : HeadedGrid
    features : list of str
        A name for each row.
    samples : dict
        By the position of each column of measurements, its sample's name.
    annotations : dict
        By the name that it is to have, the position of each column to carry along, or None if the file lacks it.
    context : ReadContext
    """
    features = [name or f"row_{number}" for number, name in enumerate(features, start=1)]
    values, sides = measurements(headed.body.take(columns=list(samples)).transposed(), features, context)
    carried = {name: headed.text(position) for name, position in annotations.items() if position is not None}
    context.agree(samples_in="columns")
    return Table(values, list(samples.values()), features, annotations=pd.DataFrame(carried), sides=sides)


def rows_as_metadata(labels: list[str], rows: Grid) -> TextColumns:
    """Rows that describe the samples, with a column for each sample, under their labels."""
    described = HeadedGrid(labels, rows.transposed(), rows)
    return {label: described.text(position) for position, label in enumerate(unique(labels))}


def table_of_feature_rows(block: Block, context: ReadContext) -> Table:
    """A plain table whose first column names the features. Rows of words describe the samples, as any above do."""
    headed = block.headed
    labels = label_rows(headed, context)
    measured = headed.take_rows(np.setdiff1d(np.arange(headed.body.shape[0]), list(labels)))
    describing = describing_columns(list(map(folded, headed.names)))
    samples = {}
    annotations = {}
    for position, name in enumerate(headed.names[1:], start=1):
        if position < block.start or measured.is_worded[position] or position in describing:
            annotations[name or numbered_column(position)] = position
        else:
            samples[position] = name or numbered_column(position)
    if headed.names[0]:
        context.note(f"Features are named by '{headed.names[0]}'.", "identifier", headed.names[0])
    if folded(context.options.identifier or "") == folded(headed.names[0]):
        context.use("identifier")
    if annotations:
        context.note(f"Not samples, but descriptions of the features: {examples(annotations, 12)}.")
    table = by_features(measured, measured.body.column(0), samples, annotations, context)

    metadata = block.at(list(samples))
    metadata |= rows_as_metadata(list(labels.values()), headed.body.take(list(labels), list(samples)))
    if metadata:
        context.note(f"These rows describe the samples: {examples(metadata)}.")
    return replace(table, metadata=metadata)
