"""A Perseus matrix. Rows that start with '#!{...}' give each column's type, and describe the samples."""

import re
from dataclasses import replace

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.maxquant import PROTEINS, leading_proteins, without_flagged
from markersift.io.exports.parts import TOP_ROWS, column
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features, naming_column
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid

_MARKED_ROW = re.compile(r"#!\{(?:[CN]: ?)?(.*?)\}(.*)")
_TYPE_PREFIX = re.compile(r"^[CNTM]: ")
_QUANTITY_PREFIX = re.compile(r"^(LFQ intensity|Intensity|iBAQ) ", re.I)


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """The main columns, of type E, are the samples. The others are results or annotations."""
    marked = {}
    for row, cell in enumerate(grid.take(slice(TOP_ROWS)).column(0)):
        if match := _MARKED_ROW.fullmatch(cell):
            marked[match[1]] = (row, [match[2], *grid.row(row)[1:]])
    rows = [row for row, _ in marked.values()]
    header = min(rows, default=1) - 1
    first = max(rows, default=0) + 1
    if "Type" in marked:
        types = marked.pop("Type")[1]
    elif any(name.startswith("T: ") for name in grid.row(header)):
        types = [name[0] if _TYPE_PREFIX.match(name) else "E" for name in grid.row(header)]
    else:
        return None
    if header < 0 or "E" not in types or first == grid.shape[0]:
        raise InputError("It is a Perseus matrix without a header, main columns or rows of data.")
    context.agree(header=grid.lines[header])
    names = [
        name if kind == "E" else _TYPE_PREFIX.sub("", name) for name, kind in zip(grid.row(header), types, strict=True)
    ]
    headed = without_flagged(HeadedGrid(names, grid.take(slice(first, None)), grid.take(slice(0))), context)

    samples = {at: _QUANTITY_PREFIX.sub("", name) for at, name in enumerate(names) if types[at] == "E"}
    texts = [at for at, kind in enumerate(types) if kind == "T"]
    if column(headed, *PROTEINS) is not None:
        features = leading_proteins(headed)
    else:
        features = headed.body.column(naming_column(headed, texts)) if texts else [""] * headed.body.shape[0]
    annotations = {name: at for at, name in enumerate(names) if types[at] in ("T", "C") and name}
    metadata = {label: [cells[at] for at in samples] for label, (_, cells) in marked.items()}
    return replace(by_features(headed, features, samples, annotations, context), metadata=metadata)
