"""The baselines for a number."""

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import f_regression
from sklearn.linear_model import LassoCV

from markersift.adjustment import for_testing
from markersift.design import Design
from markersift.study.baselines.shared import L1_TOLERANCE, best_by_single_tests, largest_gradient
from markersift.study.procedure.selection import splits_of
from markersift.study.recipe import L1_FOLDS

# Shares of the strength at which the first feature enters. Each is half the last, down to just past glmnet's 1/100.
_STRENGTHS = 0.5 ** np.arange(0.5, 8)


def f_test(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """The best features by their correlation."""
    return best_by_single_tests(f_regression(for_testing(Z, design), design.outcome.values)[0], Z, design, test)


def l1(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """The LASSO, with a strength that inner folds tune."""
    strengths = _STRENGTHS * largest_gradient(Z, design.outcome.values[None])
    model = LassoCV(alphas=strengths, cv=splits_of(design, L1_FOLDS, random), tol=L1_TOLERANCE, random_state=0)
    return model.fit(Z, design.outcome.values).predict(test)[:, None]
