"""Logistic regression with Firth's (1993) penalty, which stays finite where a marker separates the classes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

# These only save time.
_MOST_STEPS = 100
_CONVERGED_STEP = 1e-7
# Keeps Newton's method from overshooting where a column nearly separates the classes.
_LARGEST_STEP = 1


def fit_firth(Z: NDArray, is_case: NDArray) -> tuple[NDArray, NDArray]:
    """The coefficients of standardised columns Z (samples, columns), beside an intercept, and their standard errors."""
    design = np.column_stack([Z, np.ones(len(Z))])
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        probabilities = expit(design @ coefficients)
        weights = probabilities * (1 - probabilities)
        covariance = np.linalg.pinv((design.T * weights) @ design, hermitian=True)
        leverages = weights * (design @ covariance * design).sum(1)
        step = covariance @ design.T @ (is_case - probabilities + leverages * (0.5 - probabilities))
        coefficients += step / max(1, np.abs(step).max() / _LARGEST_STEP)
        if np.abs(step).max() < _CONVERGED_STEP:
            break
    return coefficients[:-1], np.sqrt(np.diag(covariance))[:-1]
