"""Values that go missing below a limit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, xlogy

# Only saves time: by then the likelihood has settled to well within what decides anything.
_EM_STEPS = 40
_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
# The limit is set at the least value, which flatters the likelihood by about this much.
_GAIN_OF_THE_LIMIT = 1


class CensoredFit(NamedTuple):
    """Arrays of shape (columns,).

    `mean_below` is the expected value of a gap. `log_odds` is the log-likelihood ratio of a detection limit against
    gaps that fall at random.
    """

    mean_below: NDArray
    log_odds: NDArray


def _best_uncensored_likelihood(X: NDArray, scores: NDArray, spread: NDArray) -> NDArray:
    """The mean log-density of the standard scores, under whichever fits best of the normal, Gumbel and log-normal.

    A skewed feature also has a steep lower edge, and must not be taken for a censored one on that account.
    """
    normal = -_LOG_ROOT_TWO_PI - 1 / 2
    scale = np.sqrt(6) / np.pi
    reduced = scores / scale + np.euler_gamma
    gumbel = -np.nanmean(reduced + np.exp(-reduced), 0) - np.log(scale)
    best = np.maximum(normal, gumbel)
    if (positive := np.nanmin(X, 0) > 0).any():
        logarithms = np.log(X[:, positive])
        jacobian = np.log(spread[positive]) - np.nanmean(logarithms, 0)
        best[positive] = np.maximum(best[positive], normal - np.log(np.nanstd(logarithms, 0)) + jacobian)
    return best


def fit_censored_normal(X: NDArray) -> CensoredFit:
    """Take the gaps in each column of X (samples, columns) to lie below its least value: a Tobit model, by EM.

    Every column must have gaps, and values that vary.
    """
    missing = np.isnan(X).mean(0)
    centre = np.nanmean(X, 0)
    spread = np.nanstd(X, 0)
    scores = (X - centre) / spread  # So the observed values have a mean of 0 and a mean square of 1.
    limit = np.nanmin(scores, 0)
    mean = missing * limit
    deviation = np.ones_like(mean)
    for _ in range(_EM_STEPS):
        z = (limit - mean) / deviation
        inverse_mills_ratio = np.exp(-(z**2) / 2 - _LOG_ROOT_TWO_PI - log_ndtr(z))
        mean_below = mean - deviation * inverse_mills_ratio
        variance_below = deviation**2 * (1 - inverse_mills_ratio * (z + inverse_mills_ratio))
        mean = missing * mean_below
        deviation = np.sqrt(1 - missing + missing * (variance_below + mean_below**2) - mean**2)

    density = -_LOG_ROOT_TWO_PI - np.log(deviation) - (1 + mean**2) / (2 * deviation**2)
    censored = missing * log_ndtr((limit - mean) / deviation) + (1 - missing) * density
    at_random = xlogy(missing, missing) + xlogy(1 - missing, 1 - missing)
    at_random += (1 - missing) * _best_uncensored_likelihood(X, scores, spread)
    return CensoredFit(centre + spread * mean_below, len(X) * (censored - at_random) - _GAIN_OF_THE_LIMIT)
