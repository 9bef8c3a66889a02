"""Logistic regression along a path of L1 penalties, as glmnet fits it (Friedman, Hastie and Tibshirani, 2010).

Each Newton step is a weighted LASSO on a working set, which scikit-learn solves. Its own logistic solvers start every
penalty afresh on all columns, and take several times as long.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.linear_model import lasso_path

from markersift.study.baselines.shared import L1_TOLERANCE

# These only save time: the Newton steps for a penalty, the columns that may join the working set in each, and the
# change in the probabilities (as a root mean square) below which a step is the last.
_MOST_STEPS = 8
_MOST_ENTERING = 60
_CONVERGED = 0.01
# Keeps a step finite where a sample is fitted almost perfectly.
_LEAST_VARIANCE = 1e-3


def _newton_step(
    columns: NDArray, is_case: NDArray, log_odds: NDArray, start: NDArray, penalty: float, unused: RandomState
) -> tuple[NDArray, float]:
    """The coefficients of columns (columns, samples), and the intercept, under the quadratic approximation."""
    probabilities = expit(log_odds)
    variances = (probabilities * (1 - probabilities)).clip(_LEAST_VARIANCE)
    response = log_odds + (is_case - probabilities) / variances
    shares = variances / variances.sum()
    means = columns @ shares
    weighted = (columns - means[:, None]) * np.sqrt(variances)
    weighted_response = (response - response @ shares) * np.sqrt(variances)
    _, path, _ = lasso_path(
        weighted.T,
        weighted_response,
        alphas=[penalty],
        precompute=weighted @ weighted.T,
        Xy=weighted @ weighted_response,
        coef_init=start,
        tol=L1_TOLERANCE,
        check_input=False,
        random_state=unused,
    )
    return path[:, 0], response @ shares - path[:, 0] @ means


def logistic_path(columns: NDArray, is_case: NDArray, test: NDArray, penalties: NDArray) -> Iterator[NDArray]:
    """The probabilities of `test` (columns, test samples) under each of some falling penalties on the mean loss.

    `columns` has the shape (columns, samples), and `is_case` has both zeros and ones.
    """
    unused = RandomState(0)  # The solver draws from one, and would take longer to make its own than to solve.
    active = np.arange(0)
    coefficients = np.zeros(len(columns))
    intercept = logit(is_case.mean())
    log_odds = np.full(len(is_case), intercept)
    for penalty in penalties:
        for _ in range(_MOST_STEPS):
            before = expit(log_odds)
            gradients = np.abs(columns @ (is_case - before).astype(columns.dtype)) / len(is_case)
            gradients[active] = 0
            violating = np.flatnonzero(gradients > penalty)
            entering = violating[np.argsort(-gradients[violating], kind="stable")[: _MOST_ENTERING + len(active)]]
            working = np.concatenate([active, entering])
            if not len(working):
                break
            values = columns[working].astype(float)
            start = coefficients[working]
            coefficients[working], intercept = _newton_step(values, is_case, log_odds, start, penalty, unused)
            log_odds = coefficients[working] @ values + intercept
            active = working[coefficients[working] != 0]
            if np.square(expit(log_odds) - before).mean() < _CONVERGED**2:
                break
        yield expit(coefficients[active] @ test[active] + intercept)
