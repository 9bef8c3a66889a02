"""How each kind of problem makes its target.

Each function takes a random generator and the true features `x`, of shape (true features, samples), and gives a target
of shape (samples,). The coefficients define the problems, so the benchmarks' figures hold only for these values.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from markersift.datasets.columns import LOG_INTENSITY_MEAN, LOG_INTENSITY_SD

_UNIFORM_CENTRE = 0.5


def draw_bernoulli(random: Generator, log_odds: NDArray) -> NDArray:
    """True or False for each sample, under a logistic model."""
    return random.random(len(log_odds)) < expit(log_odds)


def _add_noise(random: Generator, signal: NDArray, sd: float = 1.0) -> NDArray:
    return signal + sd * random.standard_normal(len(signal))


# Pairs that act only together


def xor(random: Generator, x: NDArray) -> NDArray:
    """The sign of a sum of two products."""
    return x[0] * x[1] + x[2] * x[3] > 0


def quadrants(random: Generator, x: NDArray) -> NDArray:
    """Two opposite quarters of the unit square."""
    return (x[0] > _UNIFORM_CENTRE) == (x[1] > _UNIFORM_CENTRE)


def sizes(random: Generator, x: NDArray) -> NDArray:
    """Whether two normal features are both far from zero or both near it, whatever their signs."""
    median_quantile = 0.75  # Half of the absolute values lie below the upper quartile.
    excess = ndtr(np.abs(x)) - median_quantile
    return excess[0] * excess[1] > 0


# Additive


def linear(random: Generator, x: NDArray) -> NDArray:
    """The sign of a noisy sum."""
    return _add_noise(random, x.sum(0)) > 0


def rare_class(random: Generator, x: NDArray) -> NDArray:
    """The upper tail of a noisy sum."""
    threshold = 4  # The sum of four features and the noise has variance 5, so about 4% of samples pass.
    return _add_noise(random, x.sum(0)) > threshold


# Regressions that are not polynomials


def friedman(random: Generator, x: NDArray) -> NDArray:
    """Friedman's first problem: 10·sin(π·x1·x2) + 20·(x3 − ½)² + 10·x4 + 5·x5, with unit noise."""
    amplitude = 10
    wave = np.sin(np.pi * x[0] * x[1])
    parabola = 2 * (x[2] - _UNIFORM_CENTRE) ** 2
    return _add_noise(random, amplitude * (wave + parabola + x[3] + x[4] / 2))


def waves_and_steps(random: Generator, x: NDArray) -> NDArray:
    """A wave, a step, a bump and a V, each in one feature. Only the step has a linear trend to speak of."""
    wave_frequency = 4
    step_height = 1.5
    bump_height = 2
    bump_sharpness = 4
    wave = np.sin(wave_frequency * x[0])
    step = step_height * (x[1] > 1)
    bump = bump_height * np.exp(-bump_sharpness * x[2] ** 2)
    return _add_noise(random, wave + step + bump + np.abs(x[3]))


def folded(random: Generator, x: NDArray) -> NDArray:
    """A wave across three features, and three faint features that show only once the wave has been fitted."""
    first_frequency = 1.5
    trend_divisor = 6
    modulation = 0.03
    faint_effect = 0.02
    noise_sd = 0.05
    wave = np.sin(first_frequency * x[0] + x[1] - x[2])
    trend = (x[0] + x[1] - x[2]) / trend_divisor
    signal = (wave + trend) * (1 + modulation * x[3]) + faint_effect * (x[4] + x[5])
    return _add_noise(random, signal, noise_sd)


# Classes that are not polynomials


def ring(random: Generator, x: NDArray) -> NDArray:
    """A ring about the centre of the unit square."""
    radius = 0.35
    half_width = 0.1151  # The ring then covers about half of the square, so the classes are balanced.
    distance = np.linalg.norm(x - _UNIFORM_CENTRE, axis=0)
    return np.abs(distance - radius) < half_width


def rules(random: Generator, x: NDArray) -> NDArray:
    """A decision tree: the first feature chooses between an AND of two features and an OR of two others."""
    cut = 0.5  # In standard deviations. Cuts away from the median make the branches unequal.
    log_odds_if_met = 2  # And its negative otherwise, so 12% of samples go against their rule.
    both = (x[1] > 0) & (x[2] < cut)
    either = (x[3] > cut) | (x[4] < -1)
    is_met = np.where(x[0] > 0, both, either)
    return draw_bernoulli(random, np.where(is_met, log_odds_if_met, -log_odds_if_met))


# Features that act alone, and a pair. Effects are in log-odds unless stated.


def correlated(random: Generator, x: NDArray) -> NDArray:
    """Three features alone and a product."""
    main_effect = 1.5
    pair_effect = 3
    log_odds = main_effect * (x[0] + x[1] + x[2]) + pair_effect * x[3] * x[4]
    return draw_bernoulli(random, log_odds)


def intensities(random: Generator, x: NDArray) -> NDArray:
    """Three features alone and a product, all acting through their standardised logarithms."""
    main_effect = 1.2
    pair_effect = 3
    z = (np.log(x) - LOG_INTENSITY_MEAN) / LOG_INTENSITY_SD
    log_odds = main_effect * (z[0] - z[1] + z[2]) + pair_effect * z[3] * z[4]
    return draw_bernoulli(random, log_odds)


def genotypes(random: Generator, x: NDArray) -> NDArray:
    """Epistasis, in which exactly one of two loci is heterozygous, then a recessive locus and an additive one."""
    epistatic_effect = 2.5
    recessive_effect = 1.0
    effect_per_allele = 0.6
    intercept = -2  # Roughly balances the classes.
    epistatic = epistatic_effect * ((x[0] + x[1]) % 2)
    recessive = np.where(x[2] == 2, recessive_effect, 0).astype(x.dtype)
    log_odds = epistatic + recessive + effect_per_allele * x[3] + intercept
    return draw_bernoulli(random, log_odds)


def zero_heavy(random: Generator, x: NDArray) -> NDArray:
    """The log-ratio of two counts, and a pair that acts in the few samples where both are detected."""
    pair_effect = 4
    intercept = -0.5
    log_ratio = np.log1p(x[0]) - np.log1p(x[1])
    both_detected = (x[2] > 0) & (x[3] > 0)
    log_odds = log_ratio + np.where(both_detected, pair_effect, 0) + intercept
    return draw_bernoulli(random, log_odds)


def many_classes(random: Generator, x: NDArray) -> NDArray:
    """The highest of four noisy scores: a feature for each of three classes, and a product for the fourth."""
    pair_weight = 1.5
    noise_sd = 0.5
    class_scores = [x[0], x[1], x[2], pair_weight * x[3] * x[4]]
    noisy_scores = [_add_noise(random, score, noise_sd) for score in class_scores]
    return np.argmax(noisy_scores, axis=0)
