"""What the baselines of every kind of outcome have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.study.procedure.predictors import fit_linear
from markersift.study.recipe import F_TEST_PANEL, TREES

L1_TOLERANCE = 1e-3
"""Only saves time: on public cohorts a tighter one scored no better."""
# Only saves time on large cohorts.
_MOST_SAMPLES_A_TREE = 5000


def best_by_single_tests(statistics: NDArray, Z: NDArray, design: Design, test: NDArray) -> NDArray:
    """Predictions from a linear model of the columns with the largest `statistics`."""
    best = np.argsort(-np.nan_to_num(statistics), kind="stable")[:F_TEST_PANEL]
    return fit_linear(Z[:, best], design).predict(test[:, best], design.outcome)


def largest_gradient(Z: NDArray, targets: NDArray) -> float:
    """The L1 penalty on the summed loss at which the first column enters, for `targets` (outputs, samples)."""
    gradients = (targets - targets.mean(1, keepdims=True)) @ Z
    return float(max(np.abs(gradients).max(), np.finfo(float).eps))


def forest_parameters(samples: int, random: np.random.Generator) -> dict[str, Any]:
    """For scikit-learn's forests."""
    return {
        "n_estimators": TREES,
        "max_features": "sqrt",
        "max_samples": min(samples, _MOST_SAMPLES_A_TREE),
        "random_state": int(random.integers(2**31)),
    }
