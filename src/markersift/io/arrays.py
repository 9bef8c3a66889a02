"""Files of named arrays: MATLAB's .mat, NumPy's .npz and AnnData's .h5ad."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError, examples
from markersift.io.names import find, folded, tidy
from markersift.io.options import Options
from markersift.io.parquet import text_of
from markersift.io.sources import Source, extra, library_errors, require_cells
from markersift.io.table import Table


def _dense(matrix: Any) -> NDArray:
    require_cells(*matrix.shape)
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)


def _words(vector: NDArray) -> list[str]:
    cells = [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in vector.tolist()]
    return [tidy(cell) for cell in text_of(pd.Series(cells))]


def _table_of(arrays: dict[str, Any], options: Options) -> Table:
    """The largest matrix holds the measurements. Vectors describe whichever side has their length."""
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2 and array.dtype.kind in "biuf"}
    if not matrices:
        raise InputError(f"It holds no matrix of numbers, only {examples(arrays) or 'nothing'}.")
    name = options.quantity or max(matrices, key=lambda name: (folded(name) == "x", np.prod(matrices[name].shape)))
    if name not in matrices:
        raise InputError(f"It has no matrix '{name}'. Its matrices are {examples(matrices)}.")
    values = _dense(matrices[name])
    vectors = {key: _words(array) for key, array in arrays.items() if array.ndim == 1}
    target = find(options.target or "y", list(vectors))
    flip = target is not None and len(list(vectors.values())[target]) == values.shape[1] != len(values)
    flip = options.samples_in == "columns" if options.samples_in else flip
    values = values.T if flip else values
    options.used.add("samples_in")
    options.note(
        f"Read the matrix '{name}' (--quantity), with samples in {'columns' if flip else 'rows'} (--samples-in)."
    )

    def names(length: int, *words: str) -> list[str] | None:
        fitting = (cells for key, cells in vectors.items() if len(cells) == length and folded(key).startswith(words))
        return next(fitting, None)

    features = names(values.shape[1], "feature", "var", "col", "gene", "protein", "mz")
    metadata = {key: cells for key, cells in vectors.items() if len(cells) == len(values) and cells is not features}
    samples = names(
        len(values), *([folded(options.identifier)] if options.identifier else ["sample", "id", "obs", "row"])
    )
    return Table(values, samples, features or [f"column_{index + 1}" for index in range(values.shape[1])], metadata)


def read_npz(source: Source, options: Options) -> Table:
    """Read NumPy's archive. Arrays of Python objects are refused, since loading them can run code."""
    with library_errors(), source.open() as stream, np.load(stream, allow_pickle=False) as archive:
        try:
            arrays = {name: np.squeeze(archive[name]) for name in archive.files}
        except ValueError as error:
            if "allow_pickle" in str(error):
                raise InputError("It holds pickled objects, which are unsafe. Save text with astype(str).") from None
            raise
    return _table_of(arrays, options)


def read_mat(source: Source, options: Options) -> Table:
    """Read a MATLAB file of version 7 or earlier."""
    from scipy.io import loadmat, whosmat

    if source.start.startswith(b"MATLAB 7.3"):
        raise InputError("It is a version 7.3 file. In MATLAB, save it again with the flag -v7.")
    with library_errors(), source.open() as stream:
        require_cells(1, sum(int(np.prod(shape)) for _, shape, _ in whosmat(stream)))
        stream.seek(0)
        variables = loadmat(stream, simplify_cells=True)
    for value in list(variables.values()):
        variables |= value if isinstance(value, dict) else {}
    return _table_of({name: value for name, value in variables.items() if hasattr(value, "ndim")}, options)


def read_h5ad(source: Source, options: Options) -> Table:
    """Read AnnData's X, or the layer named by `quantity`, with obs as metadata and var as annotations."""
    anndata, h5py = extra("anndata", "h5ad"), extra("h5py", "h5ad")
    with library_errors(), source.open() as stream, h5py.File(stream) as file, warnings.catch_warnings(action="ignore"):
        layers = [*(["X"] if "X" in file else []), *file.get("layers", ())]
        name = options.quantity or "X"
        if name not in layers or "obs" not in file:
            raise InputError(f"It is not an AnnData file with a matrix '{name}'. It has {examples(layers) or 'none'}.")
        matrix = file["X" if name == "X" else f"layers/{name}"]
        require_cells(*map(int, matrix.attrs.get("shape", getattr(matrix, "shape", None))))
        values, samples, features = (anndata.io.read_elem(part) for part in (matrix, file["obs"], file["var"]))
    options.note(f"Read AnnData's matrix '{name}' (--quantity).")
    metadata = {str(key): [tidy(cell) for cell in text_of(column)] for key, column in samples.items()}
    names = [[tidy(str(name)) for name in frame.index] for frame in (samples, features)]
    return Table(_dense(values), names[0], names[1], metadata, features.reset_index(drop=True))
