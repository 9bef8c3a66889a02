"""From a measurement a row to samples × features."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.limits import require_cells
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.prose import examples


def pivot(
    headed: HeadedGrid, sample: int, feature: int, value: int, context: ReadContext, only: Collection[str] = ()
) -> Table:
    """Spread the rows, given the positions of three columns. A sample that was measured twice throughout becomes two.

    Other columns become metadata if they are constant within each sample, and annotations if they are within each
    feature. With `only`, just those columns are looked at, and only as annotations.
    """
    feature_cells = np.array(headed.body.column(feature), dtype=object)
    rows, samples = _rows_of_runs(np.array(headed.body.column(sample), dtype=object), feature_cells)
    columns, features = pd.factorize(feature_cells)
    require_cells(len(samples), len(features))
    measured = measurements(headed.body.take(columns=[value]), [headed.names[value]], context)
    values = np.full((len(samples), len(features)), np.nan)
    values[rows, columns] = measured.values[:, 0]
    sides = None
    if measured.sides is not None:
        sides = np.zeros(values.shape, dtype=np.int8)
        sides[rows, columns] = measured.sides[:, 0]

    metadata = {headed.names[sample]: samples}
    annotations = {}
    for position, name in enumerate(headed.names):
        if position in (sample, feature, value) or (only and name not in only):
            continue
        cells = pd.Series(headed.text(position), dtype=object)
        if not only and cells.groupby(rows).nunique().max() == 1:
            metadata[name] = cells.groupby(rows).first().tolist()
        elif cells.groupby(columns).nunique().max() == 1:
            annotations[name] = cells.groupby(columns).first()
    context.agree(samples_in="rows")
    return Table(values, samples, list(features), metadata, pd.DataFrame(annotations), is_long=True, sides=sides)


def _rows_of_runs(samples: NDArray, features: NDArray) -> tuple[NDArray, list[str]]:
    """Each measurement's row in the wide table, and each row's sample. A second value belongs to a second run."""
    runs = pd.Series(0, range(len(samples))).groupby([samples, features]).cumcount()
    rows, sample_runs = pd.factorize(pd.MultiIndex.from_arrays([samples, runs]))
    sizes = dict(zip(sample_runs, np.bincount(rows), strict=True))
    for (sample, _), size in sizes.items():
        # With only some values repeated, nothing says which run each belongs to.
        if size != sizes[sample, 0]:
            again = features[(samples == sample) & (runs > 0)]
            raise InputError(
                f"The sample '{sample}' has several values for {examples(again)}, but not for all features."
            )
    return rows, [sample for sample, _ in sample_runs]
