"""Samples whose values are another's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# These only save time: so many evenly spread columns are compared, and near copies are sought among so many rows.
_EXACT_COLUMNS = 3000
_NEAR_COLUMNS = 300
_NEAR_ROWS = 4000
# With fewer values of their own, different samples come close by chance.
_FEWEST_NEAR_VALUES = 20
# A near copy lies within this share of the squared distance to the row's tenth neighbour. Smooth spectra are close
# to many others, so the distance between typical rows would not do as the measure.
_NEAR_DISTANCE = 1e-3
_NEIGHBOUR = 10
# Equal rows mean nothing unless their values are far rarer than one in all the pairs of samples.
_RARITY_POWER = 3
# Single precision keeps this many digits.
_DIGITS = 6
_PRECISION = 2e-7


def linked(codings: list[NDArray]) -> NDArray:
    """Number the sets of samples that any coding links. A code of -1 links nothing."""
    samples = len(codings[0])
    rows = []
    first_rows = []
    for codes in codings:
        coded = np.flatnonzero(codes >= 0)
        rows.append(coded)
        first_rows.append(pd.Series(coded).groupby(codes[coded]).transform("first").to_numpy(int))
    return _connected(np.concatenate(rows), np.concatenate(first_rows), samples)


def _connected(rows: NDArray, others: NDArray, samples: int) -> NDArray:
    links = coo_array((np.ones(len(rows)), (rows, others)), (samples, samples))
    return connected_components(links, directed=False)[1]


def _spread_columns(X: pd.DataFrame, count: int) -> pd.DataFrame:
    return X.iloc[:, :: max(1, X.shape[1] // count)]


def _surprisals(X: pd.DataFrame, rows: NDArray) -> NDArray:
    """Minus the logarithm of each value's share of its column, of shape (rows, columns).

    It is 0 for a gap, and for what fills gaps: a zero, and a column's least or middle value.
    """
    surprisals = np.zeros((len(rows), X.shape[1]))
    for position, column in enumerate(X.to_numpy().T):
        values = np.sort(column[~np.isnan(column)])
        if len(values):
            cells = column[rows]
            ties = np.searchsorted(values, cells, "right") - np.searchsorted(values, cells)
            is_own = (cells > values[0]) & (cells != 0) & (cells != values[len(values) // 2])
            surprisals[is_own, position] = np.log(len(values) / ties[is_own])
    return surprisals


def telling_rows(X: pd.DataFrame, wanted: NDArray) -> NDArray:
    """Which of the rows under a mask (samples,) have so much detail that no other sample would equal them by chance."""
    is_telling = np.zeros(len(X), dtype=bool)
    if wanted.any():
        detail = _surprisals(_spread_columns(X, _EXACT_COLUMNS), np.flatnonzero(wanted)).sum(1)
        is_telling[wanted] = detail >= _RARITY_POWER * np.log(len(X) / 2)
    return is_telling


def fingerprints(X: pd.DataFrame) -> NDArray:
    """A number for each row, of shape (samples,), that equal rows share."""
    return pd.util.hash_pandas_object(_spread_columns(X, _EXACT_COLUMNS).astype(float), index=False).to_numpy()


def _last_places(values: NDArray) -> NDArray:
    """The unit of each value's last digit, in the shape (rows, columns). A zero shows none, and gets its row's."""
    is_number = np.isfinite(values) & (values != 0)
    sizes = np.abs(values[is_number])[:, None]
    units = 10 ** (np.floor(np.log10(sizes)) - np.arange(_DIGITS + 1))
    is_multiple = np.abs(sizes - units * np.round(sizes / units)) <= _PRECISION * sizes
    places = np.full(values.shape, np.nan)
    places[is_number] = np.where(is_multiple, units, 0).max(1)
    return np.where(is_number, places, pd.DataFrame(places).median(axis=1).to_numpy()[:, None])


def _are_roundings(first: NDArray, second: NDArray) -> NDArray:
    """Which rows of two tables (rows, columns) have the same gaps, and agree in all the digits that both show."""
    allowed = np.maximum(_last_places(first), _last_places(second)) / 2 + _PRECISION * np.abs(first)
    differ = (np.abs(first - second) > allowed) | (np.isnan(first) != np.isnan(second))
    return ~differ.any(1)


def _near_copies(X: pd.DataFrame) -> NDArray:
    """A number that a row shares with its nearest, if that is the same but for rounding or a trace of noise."""
    part = _spread_columns(X, _NEAR_COLUMNS)
    everyone = np.arange(len(X))
    ranks = part.rank(pct=True).fillna(1 / 2).to_numpy()
    squared_lengths = np.square(ranks).sum(1)
    distances = squared_lengths[:, None] + squared_lengths - 2 * ranks @ ranks.T
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(1)
    neighbour = min(_NEIGHBOUR, len(X) - 1) - 1
    is_near = distances[everyone, nearest] < _NEAR_DISTANCE * np.partition(distances, neighbour)[:, neighbour]

    is_detailed = np.count_nonzero(_surprisals(part, everyone), axis=1) >= min(_FEWEST_NEAR_VALUES, part.shape[1] / 2)
    values = part.to_numpy(float)
    # Equal rows are judged by their rarity instead.
    is_equal = ((values == values[nearest]) | (np.isnan(values) & np.isnan(values[nearest]))).all(1)
    could_be_copy = is_detailed & is_detailed[nearest] & ~is_equal
    rounded = np.flatnonzero(could_be_copy)
    # A few columns rule most rows out, which only saves time.
    for columns in slice(_FEWEST_NEAR_VALUES), slice(None):
        rounded = rounded[_are_roundings(values[rounded, columns], values[nearest[rounded], columns])]
    copies = np.union1d(np.flatnonzero(could_be_copy & is_near), rounded)
    return _connected(copies, nearest[copies], len(X))


def copy_codes(X: pd.DataFrame) -> NDArray:
    """A number that equal rows share, even where one copy was rounded. Nearly empty rows are not copies."""
    equal = pd.factorize(fingerprints(X))[0]
    codings = [np.where(telling_rows(X, np.bincount(equal)[equal] > 1), equal, -1)]
    if 1 < len(X) <= _NEAR_ROWS and X.shape[1] >= _FEWEST_NEAR_VALUES:
        codings.append(_near_copies(X))
    return linked(codings)
