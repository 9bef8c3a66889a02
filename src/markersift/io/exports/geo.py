"""A GEO series matrix: lines on the series and on its samples, and then the table."""

from dataclasses import replace

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.parts import keyed_columns, marked_row, under_row
from markersift.io.names import unique
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.grid import Grid

_BEGIN = "!series_matrix_table_begin"
_END = "!series_matrix_table_end"
_SAMPLE = "!Sample_"
_CHARACTERISTIC = "characteristics"


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Each 'key: value' characteristic becomes a column under its key, and other lines keep theirs, such as `title`."""
    if marked_row(grid, "!(series|sample)_.*") is None:
        return None
    labels = grid.column(0)
    if _BEGIN not in labels or _END not in labels:
        raise InputError("It is a GEO series matrix whose table does not begin and end. Is it truncated?")
    header = labels.index(_BEGIN) + 1
    if labels.index(_END) <= header + 1:
        raise InputError(
            "It is a GEO series matrix without values, as is usual for sequencing. Give its supplementary table."
        )
    headed = under_row(grid, header, labels.index(_END))
    samples = dict(list(enumerate(headed.names))[1:])

    lines = [
        (label.removeprefix(_SAMPLE), row) for row, label in enumerate(labels[:header]) if label.startswith(_SAMPLE)
    ]
    characteristics: list[list[tuple[str, str]]] = [[] for _ in samples]
    others = {}
    for heading, (label, row) in zip(unique([label for label, _ in lines]), lines, strict=True):
        cells = headed.above.row(row)[1:]
        # Samples may list their characteristics in different orders, so each cell's own key counts.
        if label.startswith(_CHARACTERISTIC) and all(":" in cell for cell in cells if cell):
            for pairs, cell in zip(characteristics, cells, strict=True):
                key, _, value = cell.partition(":")
                pairs += [(key, value)] if cell else []
        elif len(set(cells)) > 1:
            others[heading] = cells
    table = by_features(headed, headed.body.column(0), samples, {}, context)
    return replace(table, metadata=others | keyed_columns(characteristics))
