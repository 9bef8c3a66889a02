"""An outcome that is a number, such as a concentration or a count of days."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError
from markersift.outcomes.base import (
    CLEAR_ERRORS,
    LARGEST_CORRELATION,
    RECODING_CORRELATION,
    Levels,
    Outcome,
    as_numbers,
)
from markersift.outcomes.comparisons import Comparison
from markersift.prose import examples
from markersift.stats.association import correlations
from markersift.stats.intervals import Interval
from markersift.stats.ranks import equal_groups

# A bias matters from this share of the errors' spread on. It then adds half to the squared error.
_LARGE_BIAS = 0.7
# One sample alone has no spread to explain.
_FEWEST_SUBJECTS_A_FOLD = 2


def _require_numbers(y: ArrayLike) -> NDArray:
    numbers = as_numbers(y)
    if numbers is None:
        found = examples(pd.unique(np.asarray(y)))
        raise InputError(f"Regression needs a numeric target, but it holds {found}.", option="task")
    return numbers


@dataclass(frozen=True)
class Number(Outcome):
    """`values` are the numbers, of shape (samples,)."""

    task = "regression"
    likelihood = "gaussian"
    link = "identity"
    metric = "R²"
    chance = 0.0
    linear_model = "ridge regression"
    feature_price = 0.001

    @classmethod
    def of(cls, y: ArrayLike) -> Self:
        numbers = _require_numbers(y)
        if np.ptp(numbers) == 0:
            raise InputError(f"The target is constant: every sample has {numbers[0]:g}.", option="target")
        return cls(numbers)

    def encode(self, y: ArrayLike) -> Self:
        return replace(self, values=_require_numbers(y))

    def describe(self, name: str) -> dict[str, str]:
        return {"Target": f"{name}: a number from {self.values.min():.4g} to {self.values.max():.4g}"}

    def contrast(self) -> Levels:
        return Levels(equal_groups(self.values, 2), ["lower half", "upper half"])

    def strata(self, subjects: NDArray, folds: int, random: np.random.Generator) -> NDArray:
        means = np.bincount(subjects, self.values) / np.bincount(subjects)
        ranks = np.lexsort((random.random(len(means)), means)).argsort()
        return ranks // (_FEWEST_SUBJECTS_A_FOLD * folds)

    def most_folds(self, subjects: NDArray) -> int:
        return len(np.unique(subjects)) // _FEWEST_SUBJECTS_A_FOLD

    def rank_association(self, ranks: NDArray) -> NDArray:
        """The size of Spearman's correlation."""
        own_ranks = pd.Series(self.values).rank().to_numpy()
        return np.abs(correlations(own_ranks[None], ranks)[0])

    def is_recoded_by(self, column: NDArray, association: float, is_code: bool) -> bool:
        return association > RECODING_CORRELATION

    def effects(self, Z: NDArray) -> tuple[NDArray, list[str]]:
        """Pearson's correlation."""
        effects = correlations(self.targets().astype(float), Z)[0].clip(-LARGEST_CORRELATION, LARGEST_CORRELATION)
        return effects, [f"{'rises' if effect > 0 else 'falls'} with the outcome" for effect in effects]

    def tested_terms(self) -> NDArray:
        return self.values[:, None]

    def comparisons(self) -> list[Comparison]:
        return [Comparison("per unit of the outcome", np.ones(1), np.ones(1))]

    def targets(self, training: NDArray | None = None) -> NDArray[np.float32]:
        """One row of standard scores."""
        training = self.values if training is None else training
        scores = (self.values - training.mean()) / (training.std() or 1.0)
        return scores[None].astype(np.float32)

    def output_layer(self, weight: NDArray, bias: NDArray, outputs: NDArray) -> tuple[NDArray, NDArray]:
        spread = self.values.std()
        return weight * spread, bias * spread + self.values.mean()

    def fit_linear(self, Z: NDArray, penalty: float) -> tuple[NDArray, NDArray]:
        from sklearn.linear_model import Ridge  # Late, so that `predict` need not import it.

        if not Z.shape[1]:
            return np.zeros((0, 1)), self.null_prediction()
        model = Ridge(penalty).fit(Z, self.values)
        return model.coef_[:, None], np.array([model.intercept_])

    def inverse_link(self, outputs: NDArray) -> NDArray:
        return outputs

    def null_prediction(self) -> NDArray:
        """The mean."""
        return self.values.mean(keepdims=True)

    def prediction_columns(self, predictions: NDArray, null_prediction: NDArray) -> dict[str, NDArray]:
        return {"predicted": predictions[:, 0]}

    def response(self) -> NDArray:
        return self.values[:, None]

    def score_explaining(self, shares: NDArray) -> NDArray:
        return shares

    def _squared_errors(self, predictions: NDArray, batches: list[NDArray]) -> NDArray:
        """Among several batches, each batch's mean error is forgiven."""
        errors = self.values - predictions[..., 0]
        for rows in batches if len(batches) > 1 else ():
            errors[rows] -= errors[rows].sum() / max(rows.sum(), 1)
        return np.square(errors)

    def null_loss(self, null_prediction: NDArray, batches: list[NDArray]) -> float:
        return float(self._squared_errors(null_prediction, batches).mean())

    def metrics(
        self, predictions: NDArray, null_prediction: NDArray, null_loss: float, batches: list[NDArray]
    ) -> dict[str, float]:
        """R² is the squared error saved against the null prediction.

        All folds share its denominator, since a small fold's own variance would make it erratic.
        """
        saved = self._squared_errors(null_prediction, batches) - self._squared_errors(predictions, batches)
        return {
            "R²": saved.mean() / (null_loss or np.nan),
            "RMSE": np.sqrt(self.losses(predictions).mean()),
            "MAE": np.abs(self.values - predictions[:, 0]).mean(),
        }

    def external_metrics(
        self, predictions: NDArray, null_prediction: NDArray, batches: list[NDArray]
    ) -> dict[str, float]:
        """R² is against the cohort's own mean, as is usual."""
        mean = self.null_prediction()
        return self.metrics(predictions, mean, self.null_loss(mean, batches), batches)

    def miscalibration(self, predictions: NDArray, null_prediction: NDArray) -> str | None:
        errors = predictions[:, 0] - self.values
        bias = errors.mean()
        if abs(bias) <= errors.std() * max(_LARGE_BIAS, CLEAR_ERRORS / np.sqrt(max(len(errors) - 1, 1))):
            return None
        return f"its predictions are on average {abs(bias):.3g} too {'high' if bias > 0 else 'low'}"

    def bound_interval(self, metric: str, interval: Interval, subjects: NDArray, inflation: float = 1) -> Interval:
        value, low, high = interval
        if metric == self.metric:
            return Interval(value, float(low), float(max(min(high, 1), value)))
        return Interval(value, float(max(low, 0)), float(max(high, value)))
