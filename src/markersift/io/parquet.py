"""Parquet tables."""

import numpy as np
import pandas as pd

from markersift.io.cells import Kind, parse
from markersift.io.grid import Grid, style_of
from markersift.io.options import Options
from markersift.io.pairing import has_default_index
from markersift.io.sources import Source, extra, library_errors, require_cells


def text_of(column: pd.Series) -> list[str]:
    """A typed column as a file would spell it."""
    cells = ["" if absent else str(cell) for cell, absent in zip(column, column.isna(), strict=True)]
    return [cell.removesuffix(".0") for cell in cells] if column.dtype.kind == "f" else cells


def read_parquet(source: Source, options: Options) -> Grid:
    """Read a Parquet file as a grid with the column names on top, so that it may have any layout a CSV may."""
    with library_errors(), source.open() as stream:
        file = extra("pyarrow.parquet", "parquet").ParquetFile(stream)
        require_cells(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    return _grid_of(_with_index_as_columns(frame) if _has_labels(frame.index) else frame, options)


def read_frame(frame: pd.DataFrame, options: Options) -> Grid:
    """A user's DataFrame as the grid that it would give from a file."""
    require_cells(*frame.shape)
    if _has_labels(frame.index) or not (has_default_index(frame.index) or _has_column_of_names(frame)):
        frame = _with_index_as_columns(frame)
    grid = _grid_of(frame, options)
    return grid.take(np.flatnonzero(np.r_[True, frame.notna().any(axis=1)]))


def _has_labels(index: pd.Index) -> bool:
    return index.names != [None] or index.dtype.kind != "i"


def _has_column_of_names(frame: pd.DataFrame) -> bool:
    """Whether a text column tells most rows apart. A bare index of numbers is then only left over from filtering."""
    worded = frame.select_dtypes(exclude=["number", "bool"])
    return any(len(set(text_of(column))) > len(frame) / 2 for _, column in worded.items())


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    return frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)


def _grid_of(frame: pd.DataFrame, options: Options) -> Grid:
    names, typed = [str(name) for name in frame.columns], np.array([kind.kind in "biuf" for kind in frame.dtypes])
    numbers = np.full((len(frame) + 1, len(names)), np.nan)
    numbers[1:, typed] = frame.iloc[:, typed].to_numpy(float, na_value=np.nan)
    kinds = np.isnan(numbers) * np.int8(Kind.MISSING)
    kinds[0] = Kind.TEXT
    words = {index: pd.factorize(np.array(text_of(frame.iloc[:, index]), object)) for index in np.flatnonzero(~typed)}
    style = style_of((word for _, distinct in words.values() for word in distinct[:200]), "", options)
    for index, (codes, distinct) in words.items():
        numbers[1:, index], kinds[1:, index] = (
            np.array([parse(word, style) for word in distinct]).reshape(-1, 2)[codes].T
        )

    def text(axis: int, index: int) -> list[str]:
        if axis == 1:
            return [names[index], *text_of(frame.iloc[:, index])]
        return text_of(frame.iloc[index - 1]) if index else names

    return Grid.of(numbers, kinds, text, np.arange(1, len(numbers) + 1), np.full(len(numbers), len(names)))
