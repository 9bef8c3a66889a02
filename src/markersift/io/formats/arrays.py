"""Files of named arrays: MATLAB's .mat, NumPy's .npz and AnnData's .h5ad."""

import re
import struct
import warnings
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.extras import import_optional
from markersift.io.context import ReadContext
from markersift.io.failures import library_errors
from markersift.io.formats.sources import Source
from markersift.io.limits import require_memory, require_room
from markersift.io.names import find, folded, numbered_column, tidy
from markersift.io.table import Table, TextColumns
from markersift.io.tables.typed import text_of
from markersift.prose import examples

_FEATURE_PREFIXES = ("feature", "var", "col", "gene", "protein", "mz")
_SAMPLE_PREFIXES = ("sample", "id", "obs", "row")
_VERSION_4_TYPES = {
    order: {first + 10 * precision + kind for precision in range(6) for kind in range(3)}
    for order, first in {"<": 0, ">": 1000}.items()
}
"""By byte order. The tens digit gives one of six precisions, and the last says full, text or sparse."""
_VERSION_4_NAME = re.compile(rb"[A-Za-z]\w*\0")


def read_arrays(source: Source, context: ReadContext) -> Table | None:
    """Read a file of arrays. None if the file is of another kind."""
    if source.start.startswith(b"MATLAB") or _is_mat_of_version_4(source.start):
        table = _table_of(_mat_arrays(source), "mat", context)
    elif source.start.startswith(b"\x89HDF"):
        table = _read_h5ad(source, context)
    elif any(name.endswith(".npy") for name in source.members):
        table = _table_of(_npz_arrays(source), "npz", context)
    else:
        return None
    context.use("quantity")
    context.agree(format="table", decimal=".")
    return table


def _is_mat_of_version_4(start: bytes) -> bool:
    """It has no signature. Five integers describe its first matrix, and that one's name follows."""
    for order, types in _VERSION_4_TYPES.items():
        header = struct.Struct(f"{order}5i")
        if name := _VERSION_4_NAME.match(start, header.size):
            matrix_type, _, _, is_complex, name_length = header.unpack_from(start)
            if matrix_type in types and is_complex in (0, 1) and name_length == len(name[0]):
                return True
    return False


def _npz_arrays(source: Source) -> dict[str, Any]:
    """Arrays of Python objects are refused, since loading them can run code."""
    with source.open() as stream, library_errors(), np.load(stream, allow_pickle=False) as archive:
        sizes = [member.file_size for member in archive.zip.infolist()]
        require_memory(sum(sizes) + max(sizes))  # The arrays, and the table that is made of the matrix.
        try:
            return {name: np.squeeze(archive[name]) for name in archive.files}
        except ValueError as error:
            if "allow_pickle" in str(error):
                raise InputError("It holds pickled objects, which are unsafe. Save text with astype(str).") from None
            raise


def _mat_arrays(source: Source) -> dict[str, Any]:
    """The arrays of a file of version 7 or earlier, with those in the fields of its structs."""
    from scipy.io import loadmat, whosmat  # Slow to import, and seldom needed.

    if source.start.startswith(b"MATLAB 7.3"):
        raise InputError("It is a version 7.3 file. In MATLAB, save it again with the flag -v7.")
    with source.open() as stream, library_errors():
        shapes = [shape for _, shape, _ in whosmat(stream)]
    require_room(1, sum(prod(map(int, shape)) for shape in shapes))
    with source.open() as stream, library_errors():
        variables = loadmat(stream, simplify_cells=True)
    for value in list(variables.values()):
        if isinstance(value, dict):
            variables.update(value)
    return {name: value for name, value in variables.items() if hasattr(value, "ndim")}


def _table_of(arrays: dict[str, Any], format: str, context: ReadContext) -> Table:
    """One matrix holds the measurements. Vectors describe whichever side has their length."""
    name = _matrix_name(arrays, format, context)
    values = _dense(arrays[name])
    vectors = {key: _words(array) for key, array in arrays.items() if array.ndim == 1}
    side = context.use("samples_in") or _side_of_target(vectors, values.shape, context.options.target or "y")
    if side == "columns":
        values = values.T
    context.note(f"Read the matrix '{name}'.", "quantity", name)
    context.note(f"Samples are in {side}.", "samples_in", side)

    n_samples, n_features = values.shape
    feature_key = _vector_name(vectors, n_features, _FEATURE_PREFIXES)
    identifier = context.options.identifier
    sample_key = _vector_name(vectors, n_samples, (folded(identifier),) if identifier else _SAMPLE_PREFIXES)
    if sample_key is not None:
        context.use("identifier")
    return Table(
        values,
        samples=None if sample_key is None else vectors[sample_key],
        features=list(map(numbered_column, range(n_features))) if feature_key is None else vectors[feature_key],
        metadata={key: cells for key, cells in vectors.items() if len(cells) == n_samples and key != feature_key},
        format=format,
        quantity=name,
    )


def _matrix_name(arrays: dict[str, Any], format: str, context: ReadContext) -> str:
    """The wanted matrix, or else X, or else the largest."""
    names = [name for name, array in arrays.items() if array.ndim == 2 and array.dtype.kind in "biuf"]
    if not names:
        raise InputError(f"It holds no matrix of numbers, only {examples(arrays) or 'nothing'}.")
    wanted = context.wanted_quantity(format)
    if wanted is None:
        return max(names, key=lambda name: (folded(name) == "x", prod(arrays[name].shape)))
    if wanted not in names:
        complaint = f"It has no matrix '{wanted}'. Its matrices are {examples(names)}."
        raise context.absent_quantity(format, complaint, names)
    return wanted


def _side_of_target(vectors: TextColumns, shape: tuple[int, ...], target: str) -> str:
    """Samples are in rows, unless only the columns are as many as the target's values."""
    position = find(target, list(vectors))
    if position is None:
        return "rows"
    length = len(list(vectors.values())[position])
    return "columns" if length == shape[1] and length != shape[0] else "rows"


def _vector_name(vectors: TextColumns, length: int, prefixes: tuple[str, ...]) -> str | None:
    for name, cells in vectors.items():
        if len(cells) == length and folded(name).startswith(prefixes):
            return name
    return None


def _dense(matrix: Any) -> NDArray:
    require_room(*matrix.shape)
    with library_errors():
        return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)


def _words(vector: NDArray) -> list[str]:
    cells = [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in vector.tolist()]
    return _tidy_text(pd.Series(cells))


def _tidy_text(column: pd.Series) -> list[str]:
    return [tidy(cell) for cell in text_of(column)]


def _read_h5ad(source: Source, context: ReadContext) -> Table:
    """Read AnnData's X or one of its layers, with obs as metadata and var as annotations."""
    name = context.wanted_quantity("h5ad") or "X"
    matrix, obs, var = _h5ad_elements(source, name, context)
    are_frames = isinstance(obs, pd.DataFrame) and isinstance(var, pd.DataFrame)
    if not are_frames or getattr(matrix, "shape", None) != (len(obs), len(var)):
        raise InputError(f"Its obs and var do not describe the matrix '{name}'. Save it again with a current AnnData.")
    context.note(f"Read AnnData's matrix '{name}'.", "quantity", name)
    context.agree(samples_in="rows", identifier=obs.index.name)
    return Table(
        _dense(matrix),
        samples=[tidy(str(label)) for label in obs.index],
        features=[tidy(str(label)) for label in var.index],
        metadata={str(key): _tidy_text(column) for key, column in obs.items()},
        annotations=var.reset_index(drop=True),
        format="h5ad",
        quantity=name,
    )


def _h5ad_elements(source: Source, name: str, context: ReadContext) -> list[Any]:
    """One matrix, obs and var. The other layers are never loaded."""
    anndata = import_optional("anndata", "h5ad")
    h5py = import_optional("h5py", "h5ad")
    with source.open() as stream, library_errors(), h5py.File(stream) as file, warnings.catch_warnings(action="ignore"):
        names = ["X"] if "X" in file else []
        names.extend(file.get("layers", ()))
        if name not in names or "obs" not in file:
            complaint = f"It is not an AnnData file with a matrix '{name}'. It has {examples(names) or 'none'}."
            raise context.absent_quantity("h5ad", complaint, names)
        matrix = file["X" if name == "X" else f"layers/{name}"]
        is_sparse = isinstance(matrix, h5py.Group)
        shape = matrix.attrs["shape"] if is_sparse else matrix.shape
        require_room(*map(int, shape))
        return [anndata.io.read_elem(element) for element in (matrix, file["obs"], file["var"])]
