"""The baselines for classes."""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from markersift.adjustment import for_testing
from markersift.design import Design
from markersift.study.baselines.shared import L1_TOLERANCE, best_by_single_tests, forest_parameters, largest_gradient
from markersift.study.procedure.selection import splits_of
from markersift.study.recipe import INNER_FOLDS

# Shares of the strength at which the first feature enters. Each is half the last, down to about 1/400.
_STRENGTHS = 0.5 ** np.arange(0.5, 9)
# liblinear penalises the intercept too, and scaling it makes that negligible.
_SOLVER = {"solver": "liblinear", "tol": L1_TOLERANCE, "intercept_scaling": 10, "random_state": 0}


def f_test(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """The best features by one-way analysis of variance."""
    return best_by_single_tests(f_classif(for_testing(Z, design), design.outcome.values)[0], Z, design, test)


def _l1_against_the_rest(
    Z: NDArray, is_case: NDArray, test: NDArray, inverse_strengths: NDArray, splits: list[tuple[NDArray, NDArray]]
) -> NDArray:
    """One class's probabilities. A class too rare to be on both sides of an inner split gets its share."""
    usable = [split for split in splits if all(np.ptp(is_case[side]) for side in split)]
    if not usable:
        return np.full(len(test), is_case.mean())
    # C weighs the summed loss, so the same penalty on the mean loss takes a larger C in a smaller sample.
    inner_share = np.mean([len(training) for training, _ in usable]) / len(Z)
    tuned = LogisticRegressionCV(
        Cs=inverse_strengths / inner_share,
        l1_ratios=(1,),
        cv=usable,
        scoring="neg_brier_score",
        use_legacy_attributes=False,
        **_SOLVER,
    ).fit(Z, is_case)
    model = LogisticRegression(C=tuned.C_ * inner_share, l1_ratio=1, **_SOLVER)
    return model.fit(Z, is_case).predict_proba(test)[:, 1]


def l1(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """Logistic regression of each class against the rest, with an L1 penalty that inner folds tune."""
    targets = design.outcome.targets().astype(float)
    inverse_strengths = 1 / (_STRENGTHS * largest_gradient(Z, targets))
    splits = splits_of(design, INNER_FOLDS, random)
    columns = [_l1_against_the_rest(Z, is_case, test, inverse_strengths, splits) for is_case in targets]
    probabilities = np.column_stack([1 - columns[0], columns[0]] if len(columns) == 1 else columns)
    return probabilities / probabilities.sum(1, keepdims=True)


def forest(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """A random forest on all features."""
    model = RandomForestClassifier(**forest_parameters(len(Z), random)).fit(Z, design.outcome.values)
    probabilities = np.zeros((len(test), len(design.outcome.levels.names)))
    probabilities[:, model.classes_] = model.predict_proba(test)
    return probabilities
