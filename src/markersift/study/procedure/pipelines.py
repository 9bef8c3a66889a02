"""A scikit-learn Pipeline as a selector."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from markersift.errors import InputError


def merits_of(estimator: object, columns: int) -> NDArray:
    """How good each of its columns is to a fitted selector or model, by whatever it offers."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if hasattr(estimator, "ranking_"):
        return -np.asarray(estimator.ranking_, dtype=float)
    for holder in estimator, getattr(estimator, "estimator_", None):
        for name in "scores_", "feature_importances_", "coef_":
            values = getattr(holder, name, None)
            if values is not None and np.shape(values)[-1] == columns:
                return np.nan_to_num(np.abs(np.atleast_2d(values)).sum(0))
    return np.zeros(columns)


class PipelineSelector(BaseEstimator):
    """Selects the columns that pass every step of a pipeline and, if it ends in a model, have a weight there.

    Attributes
    ----------
    ranking_ : ndarray of shape (features,)
        By how far each column got, and then by the last step that judged it.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def fit(self, X: NDArray, y: NDArray, groups: NDArray | None = None) -> Self:
        """Fit the steps in turn. A step that takes `groups` gets the subjects."""
        names = pd.Index([f"x{column}" for column in range(X.shape[1])], dtype=object)
        kept = np.arange(len(names))
        steps_passed = np.zeros(len(names))
        merits = np.zeros(len(names))
        for label, step in clone(self.pipeline).steps:
            if step in (None, "passthrough"):
                continue
            step.fit(X, y, **({"groups": groups} if has_fit_parameter(step, "groups") else {}))
            own_merits = merits_of(step, len(kept))
            if own_merits.any():
                merits[kept] = own_merits
            if hasattr(step, "predict") and not hasattr(step, "get_support"):
                kept = kept[own_merits != 0] if own_merits.any() else kept
            else:
                kept = names.get_indexer(_names_out(label, step, names[kept].to_numpy()))
                if not len(kept):
                    break
                X = step.transform(X)
            steps_passed[kept] += 1
        if len(kept) == len(names) > 1 and not merits.any():
            text = "No step of the pipeline selects features or gives them weights. Add one, such as SelectKBest."
            raise InputError(text, option="method")
        self.support_ = np.isin(np.arange(len(names)), kept)
        self.ranking_ = np.lexsort((-merits, -steps_passed)).argsort() + 1
        return self

    def get_support(self) -> NDArray:
        """The mask of the selected columns, of shape (features,)."""
        return self.support_


def _names_out(label: str, step: BaseEstimator, names: NDArray) -> NDArray:
    names_out = step.get_feature_names_out(names) if hasattr(step, "get_feature_names_out") else None
    if names_out is None or not np.isin(names_out, names).all():
        raise InputError(
            f"The pipeline's step '{label}' does not pass features on under their names, so its selection cannot be "
            "traced to them. Use steps that scale or select. A FunctionTransformer needs its feature_names_out.",
            option="method",
        )
    return names_out
