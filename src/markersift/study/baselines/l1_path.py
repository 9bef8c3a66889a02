"""A logistic or a Cox model along a path of L1 penalties, as glmnet fits it (Friedman, Hastie and Tibshirani, 2010).

Each Newton step is a weighted LASSO on a working set, which scikit-learn solves. Its own logistic solvers start every
penalty afresh on all columns, and take several times as long.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from sklearn.linear_model import lasso_path

from markersift.study.baselines.shared import L1_TOLERANCE

# These only save time: the Newton steps for a penalty, the columns that may join the working set in each, and the
# change in the residuals (as a root mean square) below which a step is the last.
_MOST_STEPS = 8
_MOST_ENTERING = 60
_CONVERGED = 0.01
# Keeps a step finite where a sample is fitted almost perfectly.
_LEAST_VARIANCE = 1e-3
# Only saves time: the path ends when so many strengths in a row have predicted worse than the best.
_PATIENCE = 3


class Moments(NamedTuple):
    """Each sample's outcome less its fitted mean, and its variance under the fit. Both have the shape (samples,)."""

    residuals: NDArray
    variances: NDArray


def _newton_step(
    columns: NDArray, scores: NDArray, moments: Moments, start: NDArray, penalty: float, unused: RandomState
) -> tuple[NDArray, float]:
    """The coefficients of columns (columns, samples), and the intercept, under the quadratic approximation."""
    variances = moments.variances.clip(_LEAST_VARIANCE)
    response = scores + moments.residuals / variances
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


def l1_path(
    columns: NDArray, moments_at: Callable[[NDArray], Moments], intercept: float, test: NDArray, penalties: NDArray
) -> Iterator[NDArray]:
    """The linear scores of `test` (columns, test samples) under each of some falling penalties on the mean loss.

    `columns` has the shape (columns, samples), and `intercept` is that of the model without any.
    """
    unused = RandomState(0)  # The solver draws from one, and would take longer to make its own than to solve.
    samples = columns.shape[1]
    active = np.arange(0)
    coefficients = np.zeros(len(columns))
    scores = np.full(samples, float(intercept))
    moments = moments_at(scores)
    for penalty in penalties:
        for _ in range(_MOST_STEPS):
            gradients = np.abs(columns @ moments.residuals.astype(columns.dtype)) / samples
            gradients[active] = 0
            violating = np.flatnonzero(gradients > penalty)
            entering = violating[np.argsort(-gradients[violating], kind="stable")[: _MOST_ENTERING + len(active)]]
            working = np.concatenate([active, entering])
            if not len(working):
                break
            values = columns[working].astype(float)
            start = coefficients[working]
            coefficients[working], intercept = _newton_step(values, scores, moments, start, penalty, unused)
            scores = coefficients[working] @ values + intercept
            active = working[coefficients[working] != 0]
            before = moments
            moments = moments_at(scores)
            if np.square(moments.residuals - before.residuals).mean() < _CONVERGED**2:
                break
        yield coefficients[active] @ test[active] + intercept


def best_position(losses: Iterable[Iterable[float]]) -> int:
    """Where along the inner folds' paths their summed loss is least. The paths are followed no further than needed."""
    totals: list[float] = []
    for by_fold in zip(*losses, strict=True):
        totals.append(sum(by_fold))
        if len(totals) - 1 - np.argmin(totals) >= _PATIENCE:
            break
    return int(np.argmin(totals))
