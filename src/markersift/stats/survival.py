"""Statistics of censored times. Tied events are handled as Breslow (1974) did, which glmnet does too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

# These only save time. The Newton decrement is twice the log-likelihood that a step is expected to gain.
_MOST_NEWTON_STEPS = 30
_CONVERGED_DECREMENT = 1e-9
# Keeps Newton's method from overshooting where a column nearly orders the events.
_LARGEST_STEP = 2
# Only saves memory: so many pairs of samples are compared at a time.
_PAIRS_A_BLOCK = 4_000_000


class RiskSets:
    """Who is at risk at each distinct time. `time` and the mask `event` have the shape (samples,).

    Attributes
    ----------
    times, deaths : ndarray of shape (distinct times,)
    position : ndarray of shape (samples,)
        Each sample's place in `times`.
    """

    def __init__(self, time: NDArray, event: NDArray) -> None:
        self.event = event
        self.times, self.position = np.unique(time, return_inverse=True)
        self.deaths = np.bincount(self.position, event, len(self.times))
        self._latest_first = np.argsort(-self.position, kind="stable")
        self._at_risk = np.bincount(self.position)[::-1].cumsum()[::-1]

    def sums(self, values: NDArray) -> NDArray:
        """The sums of values (samples, ...) over each risk set, of shape (distinct times, ...)."""
        return values[self._latest_first].cumsum(0)[self._at_risk - 1]

    def step_at(self, heights: NDArray, start: float, times: NDArray | Sequence[float]) -> NDArray:
        """A step function at some times. It has the `heights` from each distinct time on, and `start` before."""
        return np.r_[start, heights][np.searchsorted(self.times, times, side="right")]

    def cumulative_hazard(self, log_hazards: NDArray) -> NDArray:
        """Breslow's, for a log relative hazard of zero, of shape (distinct times,)."""
        return np.cumsum(self.deaths / self.sums(np.exp(log_hazards)))

    def expected_events(self, log_hazards: NDArray) -> NDArray:
        """Each sample's, of shape (samples,). Its event less this is its martingale residual."""
        shifted = log_hazards - log_hazards.max()
        return np.exp(shifted) * self.cumulative_hazard(shifted)[self.position]

    def log_likelihood(self, log_hazards: NDArray) -> float:
        """Cox's partial log-likelihood."""
        shifted = log_hazards - log_hazards.max()
        return float(shifted @ self.event - self.deaths @ np.log(self.sums(np.exp(shifted))))

    def kaplan_meier(self) -> NDArray:
        """The share without an event after each distinct time."""
        return np.cumprod(1 - self.deaths / self._at_risk)

    def uncensored(self) -> NDArray:
        """The share not yet censored after each distinct time. An event comes before a censoring at the same time."""
        censored = np.bincount(self.position, ~self.event, len(self.times))
        return np.cumprod(1 - censored / (self._at_risk - self.deaths).clip(1))

    def means(self, Z: NDArray, log_hazards: NDArray) -> NDArray:
        """Each risk set's mean of Z (samples, columns), weighted by the hazards."""
        hazards = np.exp(log_hazards - log_hazards.max())
        return self.sums(hazards[:, None] * Z) / self.sums(hazards)[:, None]


class CoxFit(NamedTuple):
    """Coefficients of shape (columns,), and their covariance."""

    coefficients: NDArray
    covariance: NDArray


def fit_cox(Z: NDArray, risk_sets: RiskSets, penalty: float | NDArray, start: NDArray | None = None) -> CoxFit:
    """Cox's regression on Z (samples, columns), by Newton's method. A ridge `penalty` may be one for each column."""
    coefficients = np.zeros(Z.shape[1]) if start is None else start.copy()
    ridge = np.diag(np.broadcast_to(penalty, len(coefficients)))
    for _ in range(_MOST_NEWTON_STEPS):
        log_hazards = Z @ coefficients
        expected = risk_sets.expected_events(log_hazards)
        means = risk_sets.means(Z, log_hazards)
        gradient = (risk_sets.event - expected) @ Z - ridge @ coefficients
        covariance = np.linalg.inv((Z.T * expected) @ Z - (means.T * risk_sets.deaths) @ means + ridge)
        step = covariance @ gradient
        coefficients += step / max(1, np.abs(step).max(initial=0) / _LARGEST_STEP)
        if step @ gradient < _CONVERGED_DECREMENT:
            break
    return CoxFit(coefficients, covariance)


def cox_scores(Z: NDArray, fixed: NDArray, risk_sets: RiskSets, penalty: float) -> tuple[NDArray, NDArray]:
    """Each column's score for entering Cox's model of the `fixed` terms, and its variance, both of shape (columns,)."""
    fit = fit_cox(fixed, risk_sets, penalty)
    log_hazards = fixed @ fit.coefficients
    expected = risk_sets.expected_events(log_hazards)
    means = risk_sets.means(Z, log_hazards)
    shared = (fixed.T * expected) @ Z - (risk_sets.means(fixed, log_hazards).T * risk_sets.deaths) @ means
    variances = expected @ np.square(Z) - risk_sets.deaths @ np.square(means)
    return (risk_sets.event - expected) @ Z, variances - (fit.covariance @ shared * shared).sum(0)


def proportional_hazards_p(Z: NDArray, risk_sets: RiskSets, fit: CoxFit) -> NDArray:
    """Grambsch and Therneau's (1994) test that each column's effect does not drift with the rank of the time."""
    at_events = risk_sets.position[risk_sets.event]
    schoenfeld = Z[risk_sets.event] - risk_sets.means(Z, Z @ fit.coefficients)[at_events]
    ranks = (risk_sets.deaths.cumsum() - risk_sets.deaths / 2)[at_events]
    ranks -= ranks.mean()
    if not ranks.any():
        return np.ones(Z.shape[1])
    drifts = ranks @ schoenfeld @ fit.covariance
    return chdtrc(1, len(ranks) * drifts**2 / (np.diag(fit.covariance) * (ranks @ ranks)))


def concordant_pairs(time: NDArray, event: NDArray, risk: NDArray) -> tuple[NDArray, NDArray]:
    """For each sample, how many outlived its event, and how many of those had a lower risk. A tie counts half."""
    comparable = np.zeros(len(time))
    concordant = np.zeros(len(time))
    events = np.flatnonzero(event)
    for rows in np.array_split(events, len(events) * len(time) // _PAIRS_A_BLOCK + 1):
        outlived = (time > time[rows, None]) | ((time == time[rows, None]) & ~event)
        comparable[rows] = outlived.sum(1)
        concordant[rows] = (outlived * (1 + np.sign(risk[rows, None] - risk))).sum(1) / 2
    return comparable, concordant


def concordance(time: NDArray, event: NDArray, risk: NDArray, strata: list[NDArray], weights: NDArray) -> float:
    """Harrell's C among pairs that share one of the masks `strata`. With inverse censoring `weights` it is Uno's."""
    totals = np.zeros(2)
    for rows in strata:
        totals += np.array(concordant_pairs(time[rows], event[rows], risk[rows])) @ weights[rows]
    return float(totals[1] / totals[0]) if totals[0] else np.nan
