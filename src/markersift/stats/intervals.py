"""Intervals with 95% coverage."""

from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

LOWER_QUANTILE = 0.025
UPPER_QUANTILE = 0.975
NORMAL_QUANTILE = NormalDist().inv_cdf(UPPER_QUANTILE)


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


def nadeau_bengio_interval(values: Sequence[float] | NDArray, folds: int) -> Interval:
    """The interval for the mean of overlapping folds' scores, or of their paired differences.

    Nadeau and Bengio (2003), Inference for the generalization error.
    """
    scores = np.asarray(values)[np.isfinite(values)]
    if len(scores) < 2:
        return Interval(float(scores[0]) if len(scores) else np.nan, -np.inf, np.inf)
    standard_error = scores.std(ddof=1) * np.sqrt(1 / len(scores) + 1 / (folds - 1))
    # Repeats reuse the same subjects, so they add few degrees of freedom.
    degrees_of_freedom = min(len(scores) - 1, 2 * (folds - 1))
    margin = stdtrit(degrees_of_freedom, UPPER_QUANTILE) * standard_error
    return Interval(float(scores.mean()), float(scores.mean() - margin), float(scores.mean() + margin))


def ratio_interval(logarithm: float, standard_error: float) -> Interval:
    """Wald's interval for an odds or hazard ratio, from its logarithm."""
    margin = NORMAL_QUANTILE * standard_error
    return Interval(*np.exp([logarithm, logarithm - margin, logarithm + margin]).tolist())


def _score_interval(estimate: float, variance_at: Callable[[float], float]) -> Interval:
    """Every true value from 0 to 1 under which the estimate would be no surprise."""
    from scipy.optimize import brentq

    def surprise(truth: float) -> float:
        return abs(truth - estimate) - NORMAL_QUANTILE * np.sqrt(variance_at(truth))

    # At 0 and 1 the variance vanishes, so the search starts a little inside.
    inside = float(np.clip(estimate, 1e-9, 1 - 1e-9))
    return Interval(estimate, brentq(surprise, 0, inside), brentq(surprise, inside, 1))


def wilson_interval(share: float, counts: NDArray) -> Interval:
    """Wilson's (1927) interval for a share, or for the mean of several, each out of one of `counts`.

    SciPy's needs whole successes, which a mean over folds or classes is not.
    """
    return _score_interval(share, lambda truth: np.mean(truth * (1 - truth) / counts) / len(counts))


def newcombe_interval(area: float, cases: NDArray, controls: NDArray) -> Interval:
    """Newcombe's (2006) interval for an AUC, or for the mean of several, each with its `cases` and `controls`."""

    def variance_at(truth: float) -> float:
        half = (cases + controls) / 2
        dependence = 1 + (half - 1) * ((1 - truth) / (2 - truth) + truth / (1 + truth))
        return np.mean(truth * (1 - truth) * dependence / (cases * controls)) / len(cases)

    return _score_interval(area, variance_at)
