"""The usual methods, fitted on the same prepared training samples. Each gives predictions (samples, outputs)."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import Lasso, LogisticRegression

from markersift.methods.folds import held_out_masks
from markersift.outcome import Outcome
from markersift.study.fitting import class_shares, fit_linear

F_TEST_PANEL = 10
TREES = 200


def _f_test(Z: NDArray, outcome: Outcome, subjects: NDArray, test: NDArray, random: np.random.Generator) -> NDArray:
    merits = (f_regression if outcome.is_regression else f_classif)(Z, outcome.values)[0]
    best = np.argsort(-np.nan_to_num(merits), kind="stable")[:F_TEST_PANEL]
    return fit_linear(Z[:, best], outcome, subjects).predict(test[:, best])


def _l1_at(strength: float, Z: NDArray, targets: NDArray, test: NDArray, is_regression: bool) -> NDArray:
    if is_regression:
        return Lasso(strength, tol=1e-3, random_state=0).fit(Z, targets[:, 0]).predict(test)[:, None]
    model = LogisticRegression(
        C=1 / (strength * len(Z)), l1_ratio=1, solver="liblinear", tol=1e-3, intercept_scaling=10, random_state=0
    )
    columns = targets.T[targets.shape[1] == 2 :]
    chances = np.column_stack(
        [model.fit(Z, one).predict_proba(test)[:, 1] if np.ptp(one) else np.full(len(test), one[0]) for one in columns]
    )
    return np.hstack([1 - chances, chances]) if len(columns) == 1 else chances / chances.sum(1, keepdims=True)


def _l1(Z: NDArray, outcome: Outcome, subjects: NDArray, test: NDArray, random: np.random.Generator) -> NDArray:
    """The strength is tuned on inner folds, weakening until they stop gaining."""
    values = outcome.values[:, None]
    targets = values if outcome.is_regression else (values == np.arange(len(class_shares(outcome)))).astype(float)
    masks = held_out_masks(outcome, subjects, 3, 1, random)
    strengths, errors = np.abs(Z.T @ (targets - targets.mean(0))).max() / len(Z) * 0.5 ** np.arange(0.5, 9), []
    for strength in strengths:
        predictions = [_l1_at(strength, Z[~mask], targets[~mask], Z[mask], outcome.is_regression) for mask in masks]
        errors.append(sum(np.square(one - targets[mask]).sum() for one, mask in zip(predictions, masks, strict=True)))
        if np.argmin(errors) < len(errors) - 2:
            break
    return _l1_at(strengths[np.argmin(errors)], Z, targets, test, outcome.is_regression)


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
