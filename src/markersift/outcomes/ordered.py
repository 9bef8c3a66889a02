"""An outcome of classes that have an order, such as stages."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.notices import Notice
from markersift.outcomes.base import Outcome, as_numbers
from markersift.outcomes.classes import Classes
from markersift.outcomes.comparisons import Comparison
from markersift.outcomes.number import Number
from markersift.prose import examples
from markersift.stats.survival import concordance

# Of the scores' standard deviation. The classes' means rise by at least this, so that a score which does badly on
# held-out samples is never turned round. They spread by at least this, so that the probabilities stay finite.
_LEAST_SHARE = 0.05


@dataclass(frozen=True)
class OrderedClasses(Classes):
    """`classes` run from the lowest to the highest. Features are fitted to a class's place in that order.

    One score then gives every class's probability.
    """

    task = "ordinal"
    likelihood = "gaussian"
    link = "identity"
    metric = "C-index"

    @classmethod
    def of(cls, y: Any) -> Self:
        outcome = super().of(np.asarray(y))
        if named := getattr(y, "attrs", {}).get("order"):  # As `read` notes the order of `classes`.
            y = y.astype(pd.CategoricalDtype(named, ordered=True))
        if not (isinstance(y.dtype, pd.CategoricalDtype) and y.dtype.ordered):
            if as_numbers(y) is not None:
                return outcome
            raise InputError(
                f"The order of {examples(outcome.classes)} is not known. Give it with --classes, from the lowest to "
                "the highest, or in Python as an ordered Categorical.",
                option="classes",
                choices=outcome.classes.tolist(),
            )
        in_order = np.asarray(pd.Series(y).cat.remove_unused_categories().cat.categories).astype(outcome.classes.dtype)
        return replace(outcome, classes=in_order).encode(y)

    def with_positive(self, positive: object) -> tuple[Self, list[Notice]]:
        """Of two classes, the higher is the case."""
        return Outcome.with_positive(self, positive)

    @property
    def places(self) -> Outcome:
        """Each sample's place in the order, as a number."""
        return Number(self.values.astype(float))

    @property
    def trend(self) -> None:
        return None

    def describe(self, name: str) -> dict[str, str]:
        counts = zip(self.classes, np.bincount(self.values, minlength=len(self.classes)), strict=True)
        return {"Classes": f"{name}: " + " < ".join(f"{label} ({count:,})" for label, count in counts)}

    def effects(self, Z: NDArray) -> tuple[NDArray, list[str]]:
        return self.places.effects(Z)

    def tested_terms(self) -> NDArray:
        return self.places.tested_terms()

    def comparisons(self) -> list[Comparison]:
        """A trend. The logits rise by one step from class to class."""
        on_outputs = np.zeros(len(self.classes))
        on_outputs[:2] = -1, 1
        return [Comparison("per step up the classes", np.ones(1), on_outputs)]

    def targets(self, training: NDArray | None = None) -> NDArray[np.float32]:
        return self.places.targets(training)

    @property
    def n_network_outputs(self) -> int:
        return 1

    def link_slopes(self) -> NDArray:
        return np.ones(1)

    def output_layer(self, weight: NDArray, bias: NDArray, outputs: NDArray) -> tuple[NDArray, NDArray]:
        """The logits of classes whose scores are normal, with means that rise by one step from class to class."""
        places = self.values.astype(float)
        scores = outputs[0]
        slope = np.cov(places, scores, bias=True)[0, 1] / (places.var() or 1)
        rise = max(slope, _LEAST_SHARE * scores.std())
        spread = max(np.var(scores - rise * places), _LEAST_SHARE**2 * scores.var(), np.finfo(float).tiny)
        centres = rise * (np.arange(len(self.classes)) - places.mean())
        slopes = centres / spread
        _, log_shares = self.fit_linear(np.empty((len(places), 0)), 1)
        return weight * slopes, (bias - scores.mean() - centres / 2) * slopes + log_shares

    def metrics(
        self, predictions: NDArray, null_prediction: NDArray, null_loss: float, batches: list[NDArray]
    ) -> dict[str, float]:
        """The C-index is the share of the pairs from different classes that the expected class puts in order."""
        expected = predictions @ np.arange(len(self.classes))
        everyone = np.ones(len(expected), dtype=bool)
        in_order = concordance(self.values, everyone, -expected, batches, everyone)
        return {"C-index": in_order, **super().metrics(predictions, null_prediction, null_loss, batches)}
