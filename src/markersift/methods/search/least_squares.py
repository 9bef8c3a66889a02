"""The outcome regressed on the admitted terms, in a form that shows what each adds to the others.

Least squares stands in for the likelihood of classes and of survival, since taking a term out then needs no refit.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.methods.search.evidence import design_effect
from markersift.network.standard_scores import standardised

RIDGE = 1e-4
"""Only keeps the algebra stable where terms are copies of each other, or fit the outcome exactly."""

# The indicators of all classes sum to one. A direction with less than this share of their variance is only rounding.
_LEAST_VARIANCE_SHARE = 1e-4


def without_fixed(rows: Tensor, fixed: Tensor) -> NDArray:
    """Rows (rows, samples) without what the uncorrelated, standardised `fixed` terms explain, standardised again."""
    if len(fixed):
        rows = rows - rows @ fixed.T @ fixed / fixed.shape[1]
    return standardised(rows).cpu().numpy()


def covariances(rows: NDArray, others: NDArray) -> NDArray:
    """Those of centred rows (..., samples) with others (others, samples), of shape (..., others)."""
    return (rows @ others.T).astype(float) / others.shape[1]


def whitened(response: NDArray) -> NDArray:
    """Uncorrelated, standardised rows that span a centred response (outputs, samples)."""
    variances, directions = np.linalg.eigh(covariances(response, response))
    spanned = variances > _LEAST_VARIANCE_SHARE * variances.max()
    whitening = directions[:, spanned] / np.sqrt(variances[spanned])
    return whitening.T.astype(np.float32) @ response


class LeastSquares:
    """A `whitened` response (outputs, samples) on standardised columns (terms, samples), both beyond the fixed terms.

    Attributes
    ----------
    precision : ndarray of shape (terms, terms)
        The inverse of the columns' correlation matrix.
    correlations, coefficients : ndarray of shape (terms, outputs)
        Each term's with the response alone, and beside the others.
    error_covariance : ndarray of shape (outputs, outputs)
    degrees_of_freedom : int
    design_effects : ndarray of shape (terms,)
        How much the variance of each coefficient grows because a subject's samples resemble each other.
    """

    def __init__(self, columns: NDArray, response: NDArray, subjects: NDArray, n_fixed: int) -> None:
        self.columns = columns
        self.response = response
        self.subjects = subjects
        self._n_fixed = n_fixed
        self.precision = np.linalg.inv(covariances(columns, columns) + RIDGE * np.eye(len(columns)))
        self.correlations = covariances(columns, response)
        self.coefficients = self.precision @ self.correlations
        self.error_covariance = (1 + RIDGE) * np.eye(len(response)) - self.correlations.T @ self.coefficients
        self.degrees_of_freedom = max(len(subjects) - 1 - n_fixed - len(columns), 1)
        self.design_effects = self._design_effects()

    def of_terms(self, terms: NDArray) -> "LeastSquares":
        """The same regression on the terms at some positions, or under a mask."""
        return LeastSquares(self.columns[terms], self.response, self.subjects, self._n_fixed)

    def z_alone(self) -> NDArray:
        """The root of each term's Hotelling statistic without the other terms, of shape (terms,)."""
        explained = np.square(self.correlations).sum(1)
        return self._z(explained / (1 + RIDGE - explained))

    def z_beside_others(self) -> NDArray:
        """The same beside all the other terms."""
        scaled = np.linalg.solve(self.error_covariance, self.coefficients.T).T
        return self._z((self.coefficients * scaled).sum(1) / self.precision.diagonal())

    def _z(self, signal_to_noise: NDArray) -> NDArray:
        return np.sqrt(signal_to_noise.clip(0) * self.degrees_of_freedom / self.design_effects)

    def _design_effects(self) -> NDArray:
        if self.subjects.max() + 1 == len(self.subjects) or not len(self.columns):
            return np.ones(len(self.columns))
        own_parts = self.precision @ self.columns
        errors = self.response - self.coefficients.T @ self.columns
        errors_of_terms = self.coefficients @ errors
        rows = [standardised(torch.from_numpy(rows)) for rows in (own_parts, errors_of_terms)]
        return design_effect(rows[0], rows[1], torch.as_tensor(self.subjects)).numpy()
