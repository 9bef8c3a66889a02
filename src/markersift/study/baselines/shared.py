"""What the baselines of every kind of outcome have in common."""

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.model.predictor import Predictor
from markersift.study.recipe import F_TEST_PANEL

L1_TOLERANCE = 1e-3
"""Only saves time: on public cohorts a tighter one scored no better."""
# More columns share one outcome, so beyond this many each gets a stronger ridge penalty.
_COLUMNS_AT_UNIT_PENALTY = 4


def best_by_single_tests(statistics: NDArray, Z: NDArray, design: Design, test: NDArray) -> NDArray:
    """Predictions from a linear model of the columns with the largest `statistics`."""
    best = np.argsort(-np.nan_to_num(statistics), kind="stable")[:F_TEST_PANEL]
    # Replicates add little, so they must not weaken the penalty.
    penalty = len(design) / design.n_subjects * max(1.0, len(best) / _COLUMNS_AT_UNIT_PENALTY)
    return Predictor(*design.outcome.fit_linear(Z[:, best], penalty)).predict(test[:, best], design.outcome)


def largest_gradient(Z: NDArray, targets: NDArray) -> float:
    """The L1 penalty on the mean loss at which the first column enters, for `targets` (outputs, samples)."""
    gradients = (targets - targets.mean(1, keepdims=True)) @ Z / len(Z)
    return float(max(np.abs(gradients).max(), np.finfo(float).eps))
