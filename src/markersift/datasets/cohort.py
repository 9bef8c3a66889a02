"""A simulated biomarker study, as a lab would hold it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.datasets.columns import LOG_INTENSITY_MEAN, LOG_INTENSITY_SD
from markersift.datasets.problem import check_size
from markersift.datasets.targets import draw_bernoulli

N_MARKERS = 5
"""Three markers that act alone, then a pair that acts only together."""

# The log-odds of being a case, for a standard deviation of each marker alone and for the pair's product.
_MAIN_EFFECTS = (2.2, -1.8, 1.6)
_PAIR_EFFECT = 6

_LOG_SD_BETWEEN_SAMPLES = 0.8
"""How much one protein varies between samples, as a natural logarithm: about twofold."""

_MISSING_SHARE = 0.02
"""Values go missing completely at random, so a gap says nothing of the diagnosis."""


def draw_diagnoses(random: np.random.Generator, markers: NDArray) -> NDArray:
    """Draw "case" or "control" for each sample, from the markers' standard scores, of shape (samples, `N_MARKERS`)."""
    *alone, first_of_pair, second_of_pair = markers.T
    log_odds = np.zeros(len(markers))
    for effect, marker in zip(_MAIN_EFFECTS, alone, strict=True):
        log_odds += effect * marker
    log_odds += _PAIR_EFFECT * first_of_pair * second_of_pair
    return np.where(draw_bernoulli(random, log_odds), "case", "control")


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:03}" for number in range(1, count + 1)]


def make_cohort(
    n_samples: int = 300, n_features: int = 200, random_state: int | None = None
) -> tuple[pd.DataFrame, pd.Series, NDArray]:
    """Raw protein intensities of cases and controls, 2% of them missing.

    Parameters
    ----------
    n_samples : int
    n_features : int
        At least 5.
    random_state : int, optional

    Returns
    -------
    X : DataFrame of shape (samples, features)
    y : Series of shape (samples,)
    true_features : ndarray of shape (5,)
        Column positions: three markers that act alone, then a pair that acts only together.
    """
    check_size(n_samples, n_features, N_MARKERS)
    random = np.random.default_rng(random_state)
    true_features = random.permutation(n_features)[:N_MARKERS]
    standard_scores = random.standard_normal((n_samples, n_features))
    diagnoses = draw_diagnoses(random, standard_scores[:, true_features])

    log_abundances = random.normal(LOG_INTENSITY_MEAN, LOG_INTENSITY_SD, n_features)
    intensities = np.exp(log_abundances + _LOG_SD_BETWEEN_SAMPLES * standard_scores).round()
    intensities[random.random(intensities.shape) < _MISSING_SHARE] = np.nan

    samples = pd.Index(_numbered("S", n_samples), name="sample")
    X = pd.DataFrame(intensities, index=samples, columns=_numbered("P", n_features))
    y = pd.Series(diagnoses, index=samples, name="diagnosis")
    return X, y, true_features
