"""Tables with a row a feature and a column a sample, as most tools export them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.io.context import ReadContext
from markersift.io.names import folded, numbered_column, unique
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.io.tables.orientation import label_rows
from markersift.prose import examples

_NUMERIC_ANNOTATION = re.compile(
    r"(row |average |calc\. )?(m/?z|mass|mw|molecular weight|rt|retention[ _.]time|ri|ccs|charge|id|idx|index|entrez.*)"
    r"[ _.]?(med|min|max|[\[(].*)?"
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


def table_of_feature_rows(headed: HeadedGrid, context: ReadContext) -> Table:
    """A plain table whose first column names the features, and whose rows of words describe the samples."""
    row_names = headed.body.column(0)
    labels = label_rows(headed, context)
    measured = headed.take_rows(np.setdiff1d(np.arange(len(row_names)), labels))
    samples = {}
    annotations = {}
    for position, name in enumerate(headed.names[1:], start=1):
        if measured.is_worded[position] or _NUMERIC_ANNOTATION.fullmatch(folded(name)):
            annotations[name] = position
        else:
            samples[position] = name or numbered_column(position)
    if annotations:
        context.note(f"Not samples, but descriptions of the features: {examples(annotations, 12)}.")
    table = by_features(measured, measured.body.column(0), samples, annotations, context)

    # Here it is the header that names the samples, and its first cell is that row's name.
    if folded(context.options.identifier or "") == folded(headed.names[0]):
        context.use("identifier")
    label_names = [row_names[row] for row in labels]
    if labels:
        context.note(f"These rows describe the samples: {examples(label_names)}.")
    described = HeadedGrid(label_names, headed.body.take(labels, list(samples)).transposed(), headed.above)
    metadata = {name: described.text(position) for position, name in enumerate(unique(label_names))}
    return replace(table, metadata=metadata)
