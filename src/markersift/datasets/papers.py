"""The problems of Torstensson's thesis and Noda's paper."""

import numpy as np

from markersift.datasets.columns import gaussian, in_families
from markersift.datasets.problem import Problem, check_size

_NODA_SHIFTS = np.array(
    [
        [0.5, -0.4, 0.3],
        [0.25, -0.15, 0.05],
        [0.3, -0.2, 0.1],
        [-0.2, 0.1, 0],
    ],
    dtype=np.float32,
)
"""What Noda's equation 1 adds to each factor, a row for each product."""

# Torstensson's section 3.6.2.
_N_GAUSSIAN_INPUTS = 4
_N_BINARY_INPUTS = 4
_STRONG_BINARY_PAIR = 4
_WEAK_BINARY_PAIR = 2

# The thesis gives only the pancreatic set's shape, so these are our own. Differences are in standard deviations.
_PANCREATIC_MARKERS = 12
_PANCREATIC_FAMILY_SIZE = 9
_PANCREATIC_CORRELATION = 0.3
_LARGEST_DIFFERENCE = 1.0
_SMALLEST_DIFFERENCE = 0.4


def make_noda(n_samples: int = 27_000, n_features: int = 1000, random_state: int | None = None) -> Problem:
    """Noda's equation 1: the sign of a sum of four products, each of three shifted Gaussian inputs.

    Parameters
    ----------
    n_samples, n_features : int
        By default, the size of the paper's training set.
    random_state : int, optional

    Returns
    -------
    Problem
        The twelve true features sit at random columns. `true_features.reshape(4, 3)` gives the triples.
    """
    check_size(n_samples, n_features, _NODA_SHIFTS.size)
    random = np.random.default_rng(random_state)
    true_features = random.permutation(n_features)[: _NODA_SHIFTS.size]
    X = gaussian(random, n_samples, n_features)
    triples = true_features.reshape(_NODA_SHIFTS.shape)
    factors = X[:, triples] + _NODA_SHIFTS
    total = factors.prod(axis=2).sum(axis=1)
    return Problem(X, (total < 0).astype(int), true_features)


def make_torstensson(n_samples: int = 1500, n_features: int = 12, random_state: int | None = None) -> Problem:
    """The thesis's generated set (section 3.6.2): four Gaussian inputs, four of 0 or 1, then unused Gaussian ones.

    Parameters
    ----------
    n_samples : int
    n_features : int
        The thesis has sets of 8 and of 12.
    random_state : int, optional

    Returns
    -------
    Problem
        The classes are the two halves of x1·x2 + x1² + x3·x4 + 4·x5·x6 + 2·x7·x8 + exp(x3).
    """
    n_true = _N_GAUSSIAN_INPUTS + _N_BINARY_INPUTS
    check_size(n_samples, n_features, n_true)
    random = np.random.default_rng(random_state)
    continuous = random.standard_normal((_N_GAUSSIAN_INPUTS, n_samples))
    binary = random.integers(2, size=(_N_BINARY_INPUTS, n_samples))
    # Drawn last, so that the sets of 8 and 12 share their first eight inputs, as in the thesis.
    unused = random.standard_normal((n_features - n_true, n_samples))

    x1, x2, x3, x4 = continuous
    x5, x6, x7, x8 = binary
    total = x1 * (x1 + x2) + x3 * x4 + np.exp(x3)
    total += _STRONG_BINARY_PAIR * x5 * x6
    total += _WEAK_BINARY_PAIR * x7 * x8
    X = np.column_stack([*continuous, *binary, *unused]).astype(np.float32)
    y = (total > np.median(total)).astype(int)
    return Problem(X, y, np.arange(n_true))


def make_pancreatic(n_samples: int = 341, n_features: int = 351, random_state: int | None = None) -> Problem:
    """A stand-in for the thesis's private pancreatic set, of which only the shape is known.

    Parameters
    ----------
    n_samples, n_features : int
        By default, the size of the thesis's set.
    random_state : int, optional

    Returns
    -------
    Problem
        Proteins are correlated in families of nine, at about 0.3. Twelve of them differ between cases and controls,
        by 1 down to 0.4 standard deviations.
    """
    check_size(n_samples, n_features, _PANCREATIC_MARKERS)
    random = np.random.default_rng(random_state)
    true_features = random.permutation(n_features)[:_PANCREATIC_MARKERS]
    y = random.permutation(n_samples) % 2  # Half are cases.
    X = in_families(random, n_samples, n_features, _PANCREATIC_FAMILY_SIZE, _PANCREATIC_CORRELATION, np.float64)
    differences = np.linspace(_LARGEST_DIFFERENCE, _SMALLEST_DIFFERENCE, _PANCREATIC_MARKERS)
    directions = random.choice([-1, 1], _PANCREATIC_MARKERS)
    X[:, true_features] += np.outer(y, differences * directions)
    return Problem(X.astype(np.float32), y, true_features)
