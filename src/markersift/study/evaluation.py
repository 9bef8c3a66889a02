"""From the folds' predictions to scores, comparisons and the permutation test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.study.baselines import BASELINES
from markersift.study.design import Data
from markersift.study.jobs import Arrays
from markersift.study.procedure import SIZES
from markersift.study.result import Comparison, Permutations
from markersift.study.scores import Interval, corrected, main_metric, score, within_range


class Evaluation:
    """The finished folds of one outcome, `folds` to a repeat."""

    def __init__(self, data: Data, results: Sequence[Arrays], folds: int) -> None:
        self.data, self.results, self.folds, self.metric = data, results, folds, main_metric(data.outcome)
        self.variance = None
        if data.outcome.is_regression:
            # One denominator for all folds: a small fold's own variance would make its R² erratic.
            self.variance = float(np.mean([np.square(fold["truth"] - fold["shares"][0]).mean() for fold in results]))

    def table(self, model: str, size: int | None = None) -> pd.DataFrame:
        """Every metric of one model, a row a fold."""
        return pd.DataFrame(
            score(fold["truth"], fold[model] if size is None else fold[model][size], fold["shares"], self.variance)
            for fold in self.results
        )

    def _interval(self, values: pd.Series) -> Interval:
        return within_range(
            str(values.name), corrected(values.to_numpy(), self.folds), self.data.outcome, self.data.subjects
        )

    def scores(self) -> dict[str, Interval]:
        return {str(metric): self._interval(values) for metric, values in self.table("markersift").items()}

    def compare(self, model: str, other: str) -> Comparison:
        own, others = self.table(model)[self.metric], self.table(other)[self.metric]
        return Comparison(self._interval(others), corrected((own - others).to_numpy(), self.folds))

    def baselines(self) -> dict[str, Comparison]:
        return {name: self.compare("markersift", name) for name in BASELINES}

    def covariates(self) -> dict[str, Interval]:
        if "covariates" not in self.results[0]:
            return {}
        alone, gain = self.compare("covariates and markers", "covariates")
        return {
            "alone": alone,
            "with markers": self._interval(self.table("covariates and markers")[self.metric]),
            "gain": gain,
        }

    def by_size(self, features: int) -> pd.DataFrame:
        sizes = {min(size, features): index for index, size in reversed(list(enumerate(SIZES)))}
        intervals = [self._interval(self.table("by size", index)[self.metric]) for index in sizes.values()]
        return pd.DataFrame(intervals, pd.Index(sizes, name="size")).sort_index()

    def held_out(self) -> NDArray:
        """Predictions of shape (repeats, samples, outputs)."""
        outputs = np.empty((len(self.results) // self.folds, len(self.data.X), len(self.results[0]["shares"])))
        for split, fold in enumerate(self.results):
            outputs[split // self.folds, fold["rows"]] = fold["markersift"]
        return outputs

    def permutation_test(self, shuffles: Sequence[Sequence[Arrays]]) -> Permutations:
        """Each shuffle has one repeat, so the real outcome's first repeat is what they are set against."""
        observed, *chance = (
            float(Evaluation(self.data, results, self.folds).table("markersift")[self.metric].mean())
            for results in (self.results[: self.folds], *shuffles)
        )
        return Permutations(
            observed, chance, (1 + sum(value >= observed - 1e-12 for value in chance)) / (1 + len(chance))
        )
