"""What a score for two classes would do as a diagnostic test. `is_case` and the scores have the shape (samples,)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from markersift.stats.resampling import cluster_bootstrap

_DRAWS = 400  # Only saves time.


def resamples(is_case: NDArray, scores: NDArray, subjects: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """Bootstrap samples of the subjects that have both classes. The rows of `scores` (repeats, samples) take turns."""
    for draw, rows in enumerate(cluster_bootstrap(subjects, _DRAWS, np.random.default_rng(0))):
        if 0 < is_case[rows].sum() < len(rows):
            yield is_case[rows], scores[draw % len(scores), rows]


def cut_off_at_specificity(is_case: NDArray, scores: NDArray, specificity: float) -> float:
    """The lowest cut-off above which no more than 1 − `specificity` of the controls lie."""
    return float(np.quantile(scores[~is_case], specificity, method="inverted_cdf"))


def rates_above(is_case: NDArray, scores: NDArray, cut_off: float) -> tuple[float, float]:
    """The sensitivity and the specificity, if a score above the cut-off is called a case."""
    return float((scores[is_case] > cut_off).mean()), float((scores[~is_case] <= cut_off).mean())


def predictive_values(sensitivity: float, specificity: float, prevalence: float) -> tuple[float, float]:
    """The positive and the negative predictive value, by Bayes' rule. NaN for a call that is never made."""
    true_calls = np.array([sensitivity * prevalence, specificity * (1 - prevalence)])
    calls = true_calls + np.array([(1 - specificity) * (1 - prevalence), (1 - sensitivity) * prevalence])
    positive, negative = np.divide(true_calls, calls, out=np.full(2, np.nan), where=calls > 0)
    return float(positive), float(negative)


def risks_at_prevalence(probabilities: NDArray, share: float, prevalence: float) -> NDArray:
    """Probabilities that were learned where `share` of the samples were cases, for another prevalence."""
    of_cases = probabilities * prevalence / share
    return of_cases / (of_cases + (1 - probabilities) * (1 - prevalence) / (1 - share))


def net_benefit(is_case: NDArray, risks: NDArray, thresholds: NDArray, prevalence: float) -> NDArray:
    """Vickers and Elkin's (2006) net benefit of acting on a risk above each threshold, of shape (thresholds,)."""
    sensitivities, specificities = np.transpose([rates_above(is_case, risks, one) for one in thresholds])
    harms = thresholds / (1 - thresholds)
    return sensitivities * prevalence - (1 - specificities) * (1 - prevalence) * harms


def sensitivities_at(is_case: NDArray, scores: NDArray, false_positive_rates: NDArray) -> NDArray:
    """The ROC curve at some rates. It runs straight across tied scores, so that its area is the AUC."""
    places = np.unique(-scores, return_inverse=True)[1]
    cases = np.r_[0, np.bincount(places, is_case).cumsum()]
    controls = np.r_[0, np.bincount(places, ~is_case).cumsum()]
    return np.interp(false_positive_rates, controls / controls[-1], cases / cases[-1])
