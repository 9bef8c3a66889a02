"""Samples whose values are another's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

# These only save time: so many evenly spread columns are compared, and near copies are sought among so many rows.
_EXACT_COLUMNS = 3000
_NEAR_COLUMNS = 300
_NEAR_ROWS = 4000
# With fewer columns, different samples come close by chance.
_FEWEST_NEAR_COLUMNS = 20
# A share of the median squared distance between rows. Rounding stays below it, and a second measurement does not.
_NEAR_DISTANCE = 1e-3
# Equal rows mean nothing unless the columns could form far more rows than there are pairs of samples.
_POSSIBLE_ROWS_POWER = 3


def _spread_columns(X: pd.DataFrame, count: int) -> pd.DataFrame:
    return X.iloc[:, :: max(1, X.shape[1] // count)]


def equal_rows_are_telling(X: pd.DataFrame) -> bool:
    """Whether X has so much detail that two different samples would not be equal by chance."""
    log_possible_rows = np.log(_spread_columns(X, _NEAR_COLUMNS).nunique().clip(lower=1)).sum()
    return bool(log_possible_rows >= _POSSIBLE_ROWS_POWER * np.log(len(X)))


def fingerprints(X: pd.DataFrame) -> NDArray:
    """A number for each row, of shape (samples,), that equal rows share."""
    return pd.util.hash_pandas_object(_spread_columns(X, _EXACT_COLUMNS).astype(float), index=False).to_numpy()


def copy_codes(X: pd.DataFrame) -> NDArray:
    """A number that equal rows share, even where one copy was rounded. -1 where equal rows could be chance."""
    if not equal_rows_are_telling(X):
        return np.full(len(X), -1)
    part = _spread_columns(X, _NEAR_COLUMNS)
    if len(X) > _NEAR_ROWS or part.shape[1] < _FEWEST_NEAR_COLUMNS:
        return pd.factorize(fingerprints(X))[0]
    ranks = part.rank(pct=True).fillna(1 / 2).to_numpy()
    squared_lengths = np.square(ranks).sum(1)
    distances = squared_lengths[:, None] + squared_lengths - 2 * ranks @ ranks.T
    return connected_components(distances < _NEAR_DISTANCE * np.median(distances))[1]
