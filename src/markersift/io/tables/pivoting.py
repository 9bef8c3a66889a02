"""From a measurement a row to samples × features."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.limits import require_cells
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.prose import examples


def _distinct_values(samples: NDArray, features: NDArray, values: NDArray) -> NDArray:
    """For each row, how many different numbers its sample has for its feature."""
    return pd.Series(values).groupby([samples, features]).transform("nunique").to_numpy()


def has_one_value(headed: HeadedGrid, samples: Sequence[str], features: Sequence[str], value: int) -> bool:
    """Whether no sample has two different numbers for a feature."""
    return bool(_distinct_values(np.array(samples), np.array(features), headed.numbers(value)).max() <= 1)


def pivot(
    headed: HeadedGrid,
    samples: Sequence[str],
    features: Sequence[str],
    value: int,
    context: ReadContext,
    only: Collection[str] | None = None,
    withheld: NDArray | None = None,
) -> Table:
    """Spread the column `value`, given each row's sample and feature.

    A value that is repeated on several rows is one measurement. A sample with other values throughout was measured
    twice, and becomes two. Other columns, or `only` some, become metadata if they are constant within each sample,
    and annotations if they are within each feature. The rows under the mask `withheld` give a missing value.
    """
    sample_cells = np.array(samples, dtype=object)
    feature_cells = np.array(features, dtype=object)
    kept = _without_repeats(sample_cells, feature_cells, headed.numbers(value))
    headed = headed.take_rows(kept)
    rows, names = _rows_of_runs(sample_cells[kept], feature_cells[kept], headed, value)
    columns, distinct_features = pd.factorize(feature_cells[kept])
    require_cells(len(names), len(distinct_features))
    measured = measurements(headed.body.take(columns=[value]), [headed.names[value]], context)
    values = np.full((len(names), len(distinct_features)), np.nan)
    values[rows, columns] = measured.values[:, 0]
    sides = None
    if measured.sides is not None:
        sides = np.zeros(values.shape, dtype=np.int8)
        sides[rows, columns] = measured.sides[:, 0]

    if withheld is not None:
        cells_withheld = rows[withheld[kept]], columns[withheld[kept]]
        values[cells_withheld] = np.nan
        if sides is not None:
            sides[cells_withheld] = 0

    metadata = {}
    annotations = {}
    for position, name in enumerate(headed.names):
        if position == value or (only is not None and name not in only):
            continue
        cells = pd.Series(headed.text(position), dtype=object)
        if not cells.any() or (cells == feature_cells[kept]).all():
            continue
        if cells.groupby(rows).nunique().max() == 1:
            metadata[name] = cells.groupby(rows).first().tolist()
        if cells.groupby(columns).nunique().max() == 1 and (name not in metadata or len(distinct_features) == 1):
            annotations[name] = cells.groupby(columns).first()
    context.agree(samples_in="rows")
    described = pd.DataFrame(annotations)
    return Table(values, names, list(distinct_features), metadata, described, is_long=True, sides=sides)


def _without_repeats(samples: NDArray, features: NDArray, values: NDArray) -> NDArray:
    """The rows to keep: one for each feature of a sample whose repeats all agree, with its number if it has one."""
    cells = pd.DataFrame({"sample": samples, "feature": features})
    if not cells.duplicated().any():
        return np.arange(len(cells))
    disagrees = pd.Series(_distinct_values(samples, features, values) > 1).groupby(samples).transform("any")
    numbers_first = np.argsort(np.isnan(values), kind="stable")
    is_repeat = cells.iloc[numbers_first].duplicated().sort_index()
    return np.flatnonzero(disagrees | ~is_repeat)


def _rows_of_runs(samples: NDArray, features: NDArray, headed: HeadedGrid, value: int) -> tuple[NDArray, list[str]]:
    """Each measurement's row in the wide table, and each row's sample. A second value belongs to a second run."""
    runs = pd.Series(0, range(len(samples))).groupby([samples, features]).cumcount()
    rows, sample_runs = pd.factorize(pd.MultiIndex.from_arrays([samples, runs]))
    sizes = dict(zip(sample_runs, np.bincount(rows), strict=True))
    for (sample, _), size in sizes.items():
        # With only some values repeated, nothing says which run each belongs to.
        if size != sizes[sample, 0]:
            again = pd.unique(features[(samples == sample) & (runs > 0)])
            rivals = headed.take_rows((samples == sample) & (features == again[0]))
            complaint = f"The sample '{sample}' has several values for {examples(again)}, but not for all features."
            raise InputError(complaint + _what_differs(rivals, value))
    return rows, [sample for sample, _ in sample_runs]


def _what_differs(rivals: HeadedGrid, value: int) -> str:
    """A sentence on the first column of words that tells some rows apart, such as their plate."""
    for position in np.flatnonzero(rivals.is_worded).tolist():
        if position != value and len(cells := dict.fromkeys(rivals.body.column(position))) > 1:
            return f" Their '{rivals.names[position]}' is {examples(cells)}. Keep the rows of one."
    return ""
