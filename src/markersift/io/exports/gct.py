"""GCT 1.2 and 1.3. The second line counts the rows and columns, and those of them that are descriptions."""

from dataclasses import replace

import numpy as np

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.parts import marked_row
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features, rows_as_metadata
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid

_HEADER = 2
_NO_DESCRIPTION = ("-666", "na")


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Version 1.2 has one column of descriptions, and no such rows."""
    version = marked_row(grid, r"#1\.[23]")
    if version is None or grid.shape[0] <= version + _HEADER:
        return None
    grid = grid.take(slice(version, None))
    stated = grid.take([1]).numbers()[0]
    counts = stated[np.isfinite(stated)].astype(int).tolist()
    n_features, n_samples, columns, rows = (*counts, 1, 0)[:4] if len(counts) in (2, 4) else (0, 0, 0, 0)
    first = _HEADER + 1 + rows
    names = grid.row(_HEADER)
    samples = dict(list(enumerate(names))[1 + columns :][:n_samples])
    if grid.shape[0] - first != n_features or sum(map(bool, names[1 + columns :])) != n_samples or not n_features:
        raise InputError(
            "It is GCT, but its second line does not count its rows and columns. Is it truncated or edited?"
        )
    context.agree(header=grid.lines[_HEADER])

    headed = HeadedGrid(names, grid.take(slice(first, None)), grid.take(slice(0)))
    table = by_features(
        headed, headed.body.column(0), samples, {names[at]: at for at in range(1, 1 + columns)}, context
    )
    about = grid.take(slice(_HEADER + 1, first))
    metadata = {
        label: ["" if cell in _NO_DESCRIPTION else cell for cell in cells]
        for label, cells in rows_as_metadata(about.column(0), about.take(columns=list(samples))).items()
    }
    return replace(table, metadata=metadata, annotations=table.annotations.replace(list(_NO_DESCRIPTION), ""))
