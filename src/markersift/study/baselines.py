"""The usual methods, fitted on the same prepared training samples. Each gives predictions (samples, outputs)."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LassoCV, LogisticRegressionCV

from markersift.methods.folds import held_out_masks
from markersift.outcome import Outcome
from markersift.study.fitting import class_shares, fit_linear

F_TEST_PANEL = 10
TREES = 200


def _f_test(Z: NDArray, outcome: Outcome, subjects: NDArray, test: NDArray, random: np.random.Generator) -> NDArray:
    merits = (f_regression if outcome.is_regression else f_classif)(Z, outcome.values)[0]
    best = np.argsort(-np.nan_to_num(merits), kind="stable")[:F_TEST_PANEL]
    return fit_linear(Z[:, best], outcome, subjects).predict(test[:, best])


def _l1(Z: NDArray, outcome: Outcome, subjects: NDArray, test: NDArray, random: np.random.Generator) -> NDArray:
    """The strength is tuned on inner folds."""
    targets = outcome.values[None] if outcome.is_regression else outcome.matrix().astype(float)
    gradient = np.abs((targets - targets.mean(1, keepdims=True)) @ Z).max()
    splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held_out_masks(outcome, subjects, 3, 1, random)]
    if outcome.is_regression:
        lasso = LassoCV(alphas=0.5 ** np.arange(0.5, 8) * gradient / len(Z), cv=splits, tol=1e-3, random_state=0)
        return lasso.fit(Z, outcome.values).predict(test)[:, None]
    model = LogisticRegressionCV(
        Cs=1 / (0.5 ** np.arange(0.5, 9) * gradient),
        l1_ratios=(1,),
        cv=splits,
        scoring="neg_brier_score",
        solver="liblinear",
        tol=1e-3,
        intercept_scaling=10,
        random_state=0,
        use_legacy_attributes=False,
    )
    columns = [model.fit(Z, is_case).predict_proba(test)[:, 1] for is_case in targets]
    chances = np.column_stack([1 - columns[0], columns[0]] if len(columns) == 1 else columns)
    return chances / chances.sum(1, keepdims=True)


def _forest(Z: NDArray, outcome: Outcome, subjects: NDArray, test: NDArray, random: np.random.Generator) -> NDArray:
    settings = {"max_features": "sqrt", "max_samples": min(len(Z), 5000), "random_state": int(random.integers(2**31))}
    if outcome.is_regression:
        return RandomForestRegressor(TREES, **settings).fit(Z, outcome.values).predict(test)[:, None]
    model = RandomForestClassifier(TREES, **settings).fit(Z, outcome.values)
    chances = np.zeros((len(test), len(class_shares(outcome))))
    chances[:, model.classes_] = model.predict_proba(test)
    return chances


BASELINES = {"F test": _f_test, "L1": _l1, "random forest": _forest}
LINEAR_BASELINES = ("F test", "L1")


def baseline_predictions(
    Z: NDArray, outcome: Outcome, subjects: NDArray, test: NDArray, random: np.random.Generator
) -> dict[str, NDArray]:
    """Every baseline's predictions for the prepared test samples."""
    # A solver that stops at its iteration limit, or a column without variance, is no news to the user.
    with warnings.catch_warnings(action="ignore"):
        return {name: baseline(Z, outcome, subjects, test, random) for name, baseline in BASELINES.items()}
