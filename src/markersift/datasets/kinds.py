"""Kinds of signal and of column that a selector should handle."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from markersift.datasets.problem import Problem, require_features
from markersift.errors import InputError, examples

Random = np.random.Generator
Columns = Callable[[Random, int, int], NDArray]


def _gaussian(random: Random, samples: int, features: int) -> NDArray:
    return random.standard_normal((samples, features), dtype=np.float32)


def _uniform(random: Random, samples: int, features: int) -> NDArray:
    return random.random((samples, features), dtype=np.float32)


def _correlated(random: Random, samples: int, features: int) -> NDArray:
    """Families of ten, correlated at 0.6."""
    families = _gaussian(random, samples, features // 10 + 1)[:, np.arange(features) // 10]
    return 0.6**0.5 * families + 0.4**0.5 * _gaussian(random, samples, features)


def _intensities(random: Random, samples: int, features: int) -> NDArray:
    return np.exp(12 + 1.5 * _gaussian(random, samples, features))


def _genotypes(random: Random, samples: int, features: int) -> NDArray:
    return random.binomial(2, 0.4, (samples, features)).astype(np.float32)


def _counts(random: Random, samples: int, features: int) -> NDArray:
    """Overdispersed, and three quarters zero."""
    shape = samples, features
    return (random.negative_binomial(1, 0.1, shape) * (random.random(shape) < 0.28)).astype(np.float32)


def _coin(random: Random, log_odds: NDArray) -> NDArray:
    return random.random(len(log_odds)) < expit(log_odds)


def _noisy(random: Random, signal: NDArray, spread: float = 1.0) -> NDArray:
    return signal + spread * random.standard_normal(len(signal))


def _logged(random: Random, x: NDArray) -> NDArray:
    z = (np.log(x) - 12) / 1.5
    return _coin(random, 1.2 * (z[0] - z[1] + z[2]) + 3 * z[3] * z[4])


def _folded(x: NDArray) -> NDArray:
    return np.sin(3 * x[0] + 2 * x[1] - 2 * x[2]) + (x[0] + x[1] - x[2]) / 3


# For each kind: samples, features, true features, the columns, and the target from the true columns x.
KINDS: dict[str, tuple[int, int, int, Columns, Callable[[Random, NDArray], NDArray]]] = {
    "xor": (1000, 500, 4, _gaussian, lambda _, x: x[0] * x[1] + x[2] * x[3] > 0),
    "quadrants": (1000, 2048, 2, _uniform, lambda _, x: (x[0] > 0.5) == (x[1] > 0.5)),
    "ring": (1000, 2048, 2, _uniform, lambda _, x: np.abs(np.linalg.norm(x - 0.5, axis=0) - 0.35) < 0.1151),
    "linear": (300, 5000, 8, _gaussian, lambda random, x: _noisy(random, x.sum(0)) > 0),
    "friedman": (
        *(1000, 1000, 5, _uniform),
        lambda random, x: _noisy(random, 10 * (np.sin(np.pi * x[0] * x[1]) + 2 * (x[2] - 0.5) ** 2 + x[3] + x[4] / 2)),
    ),
    "correlated": (500, 1000, 5, _correlated, lambda random, x: _coin(random, 1.5 * x[:3].sum(0) + 3 * x[3] * x[4])),
    "intensities": (500, 1000, 5, _intensities, _logged),
    "waves-and-steps": (
        *(600, 500, 4, _gaussian),
        lambda random, x: _noisy(
            random, np.sin(4 * x[0]) + 1.5 * (x[1] > 1) + 2 * np.exp(-4 * x[2] ** 2) + np.abs(x[3])
        ),
    ),
    "sizes": (1000, 500, 2, _gaussian, lambda _, x: np.prod(ndtr(np.abs(x)) - 0.75, axis=0) > 0),
    "genotypes": (
        *(1000, 500, 4, _genotypes),
        lambda random, x: _coin(random, 2.5 * ((x[0] + x[1]) % 2) + (x[2] == 2) + 0.6 * x[3] - 2),
    ),
    "zero-heavy": (
        *(500, 1000, 4, _counts),
        lambda random, x: _coin(random, np.log1p(x[0]) - np.log1p(x[1]) + 4 * (x[2] > 0) * (x[3] > 0) - 0.5),
    ),
    "rare-class": (1000, 1000, 4, _gaussian, lambda random, x: _noisy(random, x.sum(0)) > 4),
    "many-classes": (
        *(600, 1000, 5, _gaussian),
        lambda random, x: np.argmax([_noisy(random, score, 0.5) for score in (*x[:3], 1.5 * x[3] * x[4])], axis=0),
    ),
    "rules": (
        *(1000, 500, 5, _gaussian),
        lambda random, x: _coin(
            random, 4 * np.where(x[0] > 0, (x[1] > 0) & (x[2] < 0.5), (x[3] > 0.5) | (x[4] < -1)) - 2
        ),
    ),
    "folded": (
        *(4000, 500, 6, _gaussian),
        lambda random, x: _noisy(random, _folded(x / 2) * (1 + 0.03 * x[3]) + 0.02 * (x[4] + x[5]), 0.05),
    ),
}


def make_problem(
    kind: str, n_samples: int | None = None, n_features: int | None = None, random_state: int | None = None
) -> Problem:
    """Simulate one of `KINDS`, at its own size unless another is given.

    Parameters
    ----------
    kind : str
        "xor", "quadrants" and "sizes" hold only pairs that act together. "linear" and "rare-class" are additive.
        "friedman", "waves-and-steps" and "folded" are regressions that are not polynomials, and "ring" and "rules"
        are such classes. "correlated", "intensities", "genotypes", "zero-heavy" and "many-classes" mix effects alone
        with a pair.
    n_samples, n_features : int, optional
    random_state : int, optional
    """
    if kind not in KINDS:
        raise InputError(f"kind must be one of {examples(KINDS, len(KINDS))}, not {kind!r}.")
    samples, features, count, columns, target = KINDS[kind]
    require_features(n_features or features, count)
    random = np.random.default_rng(random_state)
    X = columns(random, n_samples or samples, n_features or features)
    true = random.permutation(X.shape[1])[:count]
    y = target(random, X[:, true].T)
    return Problem(X, y.astype(int) if y.dtype == bool else y, true)
