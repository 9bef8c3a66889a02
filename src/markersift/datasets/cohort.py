"""A simulated biomarker study, as a lab would hold it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from markersift.datasets.problem import require_features


def diagnoses(scores: NDArray, random: np.random.Generator) -> NDArray:
    """Draw "case" or "control" from scores of shape (samples, 5): three that act alone, and a pair."""
    first, second, third, fourth, fifth = scores.T
    chance = expit(2.2 * first - 1.8 * second + 1.6 * third + 6 * fourth * fifth)
    return np.where(random.random(len(scores)) < chance, "case", "control")


def make_cohort(
    n_samples: int = 300, n_features: int = 200, random_state: int | None = None
) -> tuple[pd.DataFrame, pd.Series, NDArray]:
    """Raw protein intensities of cases and controls, 2% of them missing.

    Returns
    -------
    X : DataFrame of shape (samples, features)
    y : Series of shape (samples,)
    true_features : ndarray of shape (5,)
        Column positions: three markers that act alone, then a pair that acts only together.
    """
    require_features(n_features, 5)
    random = np.random.default_rng(random_state)
    true, scores = random.permutation(n_features)[:5], random.standard_normal((n_samples, n_features))
    y = diagnoses(scores[:, true], random)
    intensities = np.exp(random.normal(12, 1.5, n_features) + 0.8 * scores).round()
    intensities[random.random(intensities.shape) < 0.02] = np.nan
    samples = pd.Index([f"S{number + 1:03}" for number in range(n_samples)], name="sample")
    X = pd.DataFrame(intensities, samples, [f"P{number + 1:03}" for number in range(n_features)])
    return X, pd.Series(y, samples, name="diagnosis"), true
