"""Any selector, behind one interface."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from markersift.errors import InputError, examples
from markersift.methods.folds import held_out_masks
from markersift.outcome import Outcome
from markersift.selectors.auxiliary_weight import AuxiliaryWeightSelector
from markersift.selectors.base import Selector
from markersift.selectors.lasso_path import LassoPathSelector
from markersift.selectors.marker import MarkerSelector

METHODS = {"auto": MarkerSelector, "lasso-path": LassoPathSelector, "auxiliary-weight": AuxiliaryWeightSelector}


class Selection(NamedTuple):
    """Columns from best to worst, how many the selector would keep, and the fitted selector."""

    order: NDArray
    size: int
    selector: Any


def as_selector(method: Any) -> Any:
    """The selector that a method's name stands for, or a scikit-learn selector as it is."""
    if isinstance(method, str) and method in METHODS:
        return METHODS[method]()
    if not hasattr(method, "get_support") or isinstance(method, type):
        raise InputError(f"method must be one of {examples(METHODS)} or a scikit-learn selector, not {method!r}.")
    return method


def leaves_size_open(selector: Any) -> bool:
    """Whether the study chooses the panel's size. A given count, or another library's selection, stands."""
    return isinstance(selector, Selector) and selector.n_features_to_select is None


def _merits(selector: Any, columns: int) -> NDArray:
    if hasattr(selector, "ranking_"):
        return -np.asarray(selector.ranking_, dtype=float)
    for holder in selector, getattr(selector, "estimator_", None):
        for name in "scores_", "feature_importances_", "coef_":
            if (values := getattr(holder, name, None)) is not None and np.shape(values)[-1] == columns:
                return np.nan_to_num(np.abs(np.atleast_2d(values)).sum(0))
    return np.zeros(columns)


def select(method: Any, Z: NDArray, outcome: Outcome, subjects: NDArray, random: np.random.Generator) -> Selection:
    """Fit a copy of a selector on prepared columns, seeded from `random`, with subjects whole in its own splits."""
    selector, seed = clone(method), int(random.integers(2**31))
    settings: dict[str, Any] = {}
    for name, value in selector.get_params().items():
        own = name.rpartition("__")[2]
        settings |= {name: seed} if own == "random_state" and value is None else {name: None} if own == "n_jobs" else {}
        if own == "cv" and (value is None or isinstance(value, int)):
            masks = held_out_masks(outcome, subjects, value or 5, 1, random)
            settings[name] = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]
    if isinstance(selector, Selector):
        settings["task"] = "regression" if outcome.is_regression else "classification"
        settings["n_features_to_select"] = selector.n_features_to_select and min(
            selector.n_features_to_select, Z.shape[1]
        )
    selector.set_params(**settings)
    selector.fit(Z, outcome.values, **({"groups": subjects} if has_fit_parameter(selector, "groups") else {}))
    support = selector.get_support()
    return Selection(np.lexsort((-_merits(selector, Z.shape[1]), ~support)), int(support.sum()), selector)
