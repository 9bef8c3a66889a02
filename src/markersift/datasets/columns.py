"""Distributions of simulated features. Each function draws a table of shape (samples, features)."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

# Natural logarithms of raw intensities: a median of about 160,000, and 95% of values within a factor of 20 of it.
LOG_INTENSITY_MEAN = 12
LOG_INTENSITY_SD = 1.5


def gaussian(random: Generator, n_samples: int, n_features: int) -> NDArray:
    """Independent standard normal features."""
    return random.standard_normal((n_samples, n_features), dtype=np.float32)


def uniform(random: Generator, n_samples: int, n_features: int) -> NDArray:
    """Independent features between 0 and 1."""
    return random.random((n_samples, n_features), dtype=np.float32)


def in_families(
    random: Generator,
    n_samples: int,
    n_features: int,
    family_size: int = 10,
    correlation: float = 0.6,
    dtype: type = np.float32,
) -> NDArray:
    """Standard normal features in runs of `family_size`, with this `correlation` within a run and none between."""
    n_families = n_features // family_size + 1
    family_of_feature = np.arange(n_features) // family_size
    shared = random.standard_normal((n_samples, n_families), dtype=dtype)[:, family_of_feature]
    own = random.standard_normal((n_samples, n_features), dtype=dtype)
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own


def intensities(random: Generator, n_samples: int, n_features: int) -> NDArray:
    """Log-normal features, skewed as raw intensities are."""
    return np.exp(LOG_INTENSITY_MEAN + LOG_INTENSITY_SD * gaussian(random, n_samples, n_features))


def genotypes(random: Generator, n_samples: int, n_features: int) -> NDArray:
    """0, 1 or 2 copies of a common allele."""
    allele_frequency = 0.4
    return random.binomial(2, allele_frequency, (n_samples, n_features)).astype(np.float32)


def sparse_counts(random: Generator, n_samples: int, n_features: int) -> NDArray:
    """Overdispersed counts, of which three quarters are zero."""
    success_probability = 0.1  # With one success, the negative binomial has mean 9 and variance 90.
    detection_rate = 0.28
    shape = (n_samples, n_features)
    counts = random.negative_binomial(1, success_probability, shape)
    is_detected = random.random(shape) < detection_rate
    return np.where(is_detected, counts, 0).astype(np.float32)
