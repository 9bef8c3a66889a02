"""The problems of Torstensson's thesis and Noda's paper."""

import numpy as np

from markersift.datasets.problem import Problem, require_features

_NODA_SHIFTS = np.array([0.5, -0.4, 0.3, 0.25, -0.15, 0.05, 0.3, -0.2, 0.1, -0.2, 0.1, 0], dtype=np.float32)


def make_noda(n_samples: int = 27_000, n_features: int = 1000, random_state: int | None = None) -> Problem:
    """Noda's equation 1: the sign of a sum of four products, each of three shifted Gaussian inputs.

    The twelve true features sit at random columns. `true_features.reshape(4, 3)` gives the triples.
    """
    require_features(n_features, 12)
    random = np.random.default_rng(random_state)
    true = random.permutation(n_features)[:12]
    X = random.standard_normal((n_samples, n_features), dtype=np.float32)
    factors = X[:, true] + _NODA_SHIFTS
    total = (factors[:, 0::3] * factors[:, 1::3] * factors[:, 2::3]).sum(1)
    return Problem(X, (total < 0).astype(int), true)


def make_torstensson(n_samples: int = 1500, n_features: int = 12, random_state: int | None = None) -> Problem:
    """The thesis's generated set (section 3.6.2): four Gaussian inputs, four of 0 or 1, then unused Gaussian ones.

    The classes are the two halves of x1·x2 + x1² + x3·x4 + 4·x5·x6 + 2·x7·x8 + exp(x3).
    """
    require_features(n_features, 8)
    random = np.random.default_rng(random_state)
    # The unused inputs are drawn last, so that the sets of 8 and 12 share their first eight, as in the thesis.
    x = np.vstack([random.standard_normal((4, n_samples)), random.integers(2, size=(4, n_samples))])
    unused = random.standard_normal((n_features - 8, n_samples))
    total = x[0] * (x[0] + x[1]) + x[2] * x[3] + np.exp(x[2]) + 4 * x[4] * x[5] + 2 * x[6] * x[7]
    X = np.column_stack([*x, *unused]).astype(np.float32)
    return Problem(X, (total > np.median(total)).astype(int), np.arange(8))


def make_pancreatic(n_samples: int = 341, n_features: int = 351, random_state: int | None = None) -> Problem:
    """A stand-in for the thesis's private pancreatic set, of which only the shape is known.

    Proteins are correlated in families of nine, at about 0.3. Twelve of them differ between cases and controls, by
    1 down to 0.4 standard deviations.
    """
    require_features(n_features, 12)
    random = np.random.default_rng(random_state)
    true = random.permutation(n_features)[:12]
    y = random.permutation(n_samples) % 2
    families = random.standard_normal((n_samples, n_features // 9 + 1))[:, np.arange(n_features) // 9]
    X = 0.3**0.5 * families + 0.7**0.5 * random.standard_normal((n_samples, n_features))
    X[:, true] += np.outer(y, np.linspace(1, 0.4, 12) * random.choice([-1, 1], 12))
    return Problem(X.astype(np.float32), y, true)
