"""On which side of the measurable range the cells lie that a file gave as '<LOD', 'OOR >' and the like.

Such cells are NaN in X. Their sides ride in the frame's `attrs` by sample label and feature name, so that they
survive taking rows and columns. As text they cost nothing when pandas copies `attrs`.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.io.limits import require_cells

BELOW = -1
ABOVE = 1
_KEY = "markersift_censoring"


def sides_as_attrs(sides: NDArray[np.int8] | None, samples: Sequence[str], features: Sequence[str]) -> dict[str, str]:
    """What to add to the `attrs` of a frame that has some of these samples and features.

    Parameters
    ----------
    sides : ndarray of shape (samples, features) or None
        As `censored_sides` gives them.
    samples, features : sequence of str
        Labels, none of which repeats.

    Returns
    -------
    dict
        Empty where no cell has a side.
    """
    if sides is None or not sides.any():
        return {}
    rows = np.flatnonzero(sides.any(axis=1))
    columns = np.flatnonzero(sides.any(axis=0))
    packed = zlib.compress(sides[np.ix_(rows, columns)].tobytes(), zlib.Z_BEST_SPEED)
    record = {
        "samples": [samples[row] for row in rows.tolist()],
        "features": [features[column] for column in columns.tolist()],
        "sides": b64encode(packed).decode(),
    }
    return {_KEY: json.dumps(record)}


def censored_sides(X: pd.DataFrame) -> NDArray[np.int8] | None:
    """Which of the missing cells of X were read as below or above the measurable range.

    Parameters
    ----------
    X : DataFrame of shape (samples, features)
        From `read`, or any selection of its rows and columns. A label that `read` did not give has no side.

    Returns
    -------
    ndarray of shape (samples, features) or None
        -1 for a cell below the range, 1 for one above it, and 0 for any other, or for one that has been filled
        since. None where all would be 0.
    """
    if _KEY not in X.attrs:
        return None
    record = json.loads(X.attrs[_KEY])
    recorded = _unpacked(record["sides"], len(record["samples"]), len(record["features"]))
    rows = _positions(X.index, record["samples"])
    columns = _positions(X.columns, record["features"])
    # Unknown labels have the position -1, which is this last row and column of zeros.
    sides = np.pad(recorded, (0, 1))[np.ix_(rows, columns)]
    sides[X.notna().to_numpy(bool)] = 0
    return sides if sides.any() else None


def _unpacked(text: str, rows: int, columns: int) -> NDArray[np.int8]:
    """The text may come from a Parquet file, so no more is unpacked than its labels call for."""
    require_cells(rows, columns)
    cells = zlib.decompressobj().decompress(b64decode(text), max_length=rows * columns + 1)
    return np.frombuffer(cells, dtype=np.int8).reshape(rows, columns)


def _positions(labels: pd.Index, known: list[str]) -> NDArray[np.intp]:
    position_of = {label: position for position, label in enumerate(known)}
    return np.array([position_of.get(label, -1) for label in labels], dtype=np.intp)


def with_sides(X: pd.DataFrame) -> NDArray:
    """The values of X, with −∞ for a cell below the assay's range and +∞ for one above it."""
    sides = censored_sides(X)
    values = X.to_numpy()
    return values if sides is None else np.where(sides == 0, values, np.copysign(np.inf, sides))
