"""Forward selection by least squares, one Cholesky step a column."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

# A column that the chosen ones explain to within this much of its variance has only rounding left.
_LEAST_NEW_VARIANCE = 1e-5


class ForwardSelection:
    """The state of a greedy fit, under the columns' covariance with `noise` added to its diagonal.

    Parameters
    ----------
    columns : ndarray of shape (columns, samples)
        Centred.
    covariances : ndarray of shape (columns, outputs)
        With what is to be explained.
    noise : ndarray of shape (columns,)
    most : int
        How many columns may be added.

    Attributes
    ----------
    chosen : list of int
    """

    def __init__(self, columns: NDArray, covariances: NDArray, noise: NDArray, most: int) -> None:
        self.chosen: list[int] = []
        self._columns = columns
        self._noise = noise
        self._variances = np.einsum("ij,ij->i", columns, columns) / columns.shape[1]
        self._covariances_left = covariances.T.copy()
        self._variances_left = self._variances + noise
        self._factor = np.zeros((most, len(columns)), np.float32)
        self._loadings = np.zeros((most, covariances.shape[1]))

    def gains(self) -> NDArray:
        """How much more variance each column would explain, of shape (columns,). It is zero for the chosen ones."""
        explained = np.square(self._covariances_left).sum(0)
        is_open = self._variances_left > _LEAST_NEW_VARIANCE
        return np.divide(explained, self._variances_left, out=np.zeros_like(explained), where=is_open)

    def add(self, column: int) -> NDArray:
        """Choose a column. Gives the share of each column's variance that it does not explain alone."""
        step = len(self.chosen)
        with_column = self._columns @ self._columns[column] / self._columns.shape[1]
        unshared = 1 - np.square(with_column) / (self._variances * self._variances[column]).clip(_LEAST_NEW_VARIANCE**2)

        with_column[column] += self._noise[column]
        deviation = np.sqrt(self._variances_left[column])
        row = (with_column - self._factor[:step, column] @ self._factor[:step]) / deviation
        loading = self._covariances_left[:, column] / deviation
        self._factor[step] = row
        self._loadings[step] = loading
        self._covariances_left -= loading[:, None] * row
        self._variances_left -= np.square(row)
        self._variances_left[column] = 0
        self.chosen.append(column)
        return unshared

    def path(self) -> NDArray:
        """The coefficients after each step, of shape (steps, outputs, steps)."""
        steps = len(self.chosen)
        inverse = solve_triangular(self._factor[:steps, self.chosen].astype(float), np.eye(steps), check_finite=False)
        return np.cumsum(self._loadings[:steps, :, None] * inverse.T[:, None, :], axis=0).astype(np.float32)
