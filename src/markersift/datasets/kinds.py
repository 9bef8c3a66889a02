"""Kinds of signal and of column that a selector should handle."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.datasets import columns, targets
from markersift.datasets.problem import Problem, check_size
from markersift.errors import InputError
from markersift.prose import examples


class Kind(NamedTuple):
    """The recipe for one problem.

    Attributes
    ----------
    n_samples, n_features : int
        Its size unless another is asked for.
    n_true : int
        How many features make the target.
    draw_columns, draw_target : callable
        A function of `datasets.columns`, and one of `datasets.targets`.
    """

    n_samples: int
    n_features: int
    n_true: int
    draw_columns: Callable[[np.random.Generator, int, int], NDArray]
    draw_target: Callable[[np.random.Generator, NDArray], NDArray]


KINDS = {
    "xor": Kind(1000, 500, 4, columns.gaussian, targets.xor),
    "quadrants": Kind(1000, 2048, 2, columns.uniform, targets.quadrants),
    "ring": Kind(1000, 2048, 2, columns.uniform, targets.ring),
    "linear": Kind(300, 5000, 8, columns.gaussian, targets.linear),
    "friedman": Kind(1000, 1000, 5, columns.uniform, targets.friedman),
    "correlated": Kind(500, 1000, 5, columns.in_families, targets.correlated),
    "intensities": Kind(500, 1000, 5, columns.intensities, targets.intensities),
    "waves-and-steps": Kind(600, 500, 4, columns.gaussian, targets.waves_and_steps),
    "sizes": Kind(1000, 500, 2, columns.gaussian, targets.sizes),
    "genotypes": Kind(1000, 500, 4, columns.genotypes, targets.genotypes),
    "zero-heavy": Kind(500, 1000, 4, columns.sparse_counts, targets.zero_heavy),
    "rare-class": Kind(1000, 1000, 4, columns.gaussian, targets.rare_class),
    "many-classes": Kind(600, 1000, 5, columns.gaussian, targets.many_classes),
    "rules": Kind(1000, 500, 5, columns.gaussian, targets.rules),
    "folded": Kind(4000, 500, 6, columns.gaussian, targets.folded),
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

    Returns
    -------
    Problem
        The true features sit at random columns. Classes are numbered from 0.
    """
    if kind not in KINDS:
        raise InputError(
            f"kind must be one of {examples(KINDS, len(KINDS))}, not {kind!r}.", option="kind", choices=KINDS
        )
    recipe = KINDS[kind]
    if n_samples is None:
        n_samples = recipe.n_samples
    if n_features is None:
        n_features = recipe.n_features
    check_size(n_samples, n_features, recipe.n_true)

    random = np.random.default_rng(random_state)
    X = recipe.draw_columns(random, n_samples, n_features)
    true_features = random.permutation(n_features)[: recipe.n_true]
    y = recipe.draw_target(random, X[:, true_features].T)
    if y.dtype == bool:
        y = y.astype(int)
    return Problem(X, y, true_features)
