"""The whole way from a table to a model. A study scores this procedure, never one fit of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.methods.folds import held_out_masks
from markersift.preprocess import ColumnPreparer, PeakPicker
from markersift.preprocess.spectra import Peaks
from markersift.study.design import Data, Design
from markersift.study.fitting import class_shares, fit_linear, fit_networks, fit_predictor
from markersift.study.predictor import Predictor
from markersift.study.selection import Selection, leaves_size_open, select

SIZES = (1, 2, 3, 5, 8, 12, 20, 32, 50)
INNER_FOLDS = 3
_SLIGHT = 0.02
LARGE_PANEL = 12
"""A panel holds all of the selector's own selection, or at least this many of it."""


@dataclass(frozen=True)
class Plan:
    """The selector, and where networks train."""

    method: Any
    device: str = "cpu"


def _features(data: Data, peaks: Peaks | None) -> NDArray:
    return data.X if peaks is None or data.bins is None else peaks.measure(data.X, data.bins)


@dataclass(frozen=True)
class Ranked:
    """Training samples, prepared and ranked. `Z` has the shape (samples, kept columns)."""

    data: Data
    peaks: Peaks | None
    preparer: ColumnPreparer
    Z: NDArray
    selection: Selection

    @classmethod
    def of(cls, data: Data, plan: Plan, random: np.random.Generator) -> "Ranked":
        """Prepare and rank the features of some training samples."""
        peaks = None if data.bins is None else PeakPicker(data.bins).fit(data.X).peaks_
        preparer, classes = ColumnPreparer(), None if data.outcome.is_regression else data.outcome.values
        Z = preparer.fit_transform(_features(data, peaks), classes)
        return cls(data, peaks, preparer, Z, select(plan.method, Z, data.outcome, data.subjects, random))

    def prepare(self, data: Data) -> NDArray:
        """Prepare other samples as the training samples were."""
        return self.preparer.transform(_features(data, self.peaks))

    def named(self, design: Design) -> tuple[pd.DataFrame, pd.DataFrame]:
        """All samples' features before preparation, and a row of annotations for each feature."""
        X = design.cohort.X
        if self.peaks is None:
            return X, design.cohort.annotations.reindex(X.columns)
        annotations = self.peaks.table()
        return pd.DataFrame(_features(design.data, self.peaks), X.index, annotations.index), annotations

    def places(self, columns: NDArray) -> NDArray:
        """Numbers for columns of `Z` that mean the same in every fold: a table's column, or a peak's highest bin."""
        features = self.preparer.kept_[columns]
        return features if self.peaks is None else self.peaks.bins.first + self.peaks.windows[features, 1]

    def features_at(self, places: NDArray) -> NDArray:
        """This fit's features at another's `places`, and -1 for a peak that this fit lacks."""
        return places if self.peaks is None else self.peaks.containing(places)

    def by_size(
        self, test: NDArray, sizes: Sequence[int], is_network: bool, plan: Plan, random: np.random.Generator
    ) -> NDArray:
        """Predictions of shape (sizes, test samples, outputs) from the best features, for prepared test samples."""
        order, outcome, subjects = self.selection.order[: max(sizes)], self.data.outcome, self.data.subjects
        Z, test, sizes = self.Z[:, order], test[:, order], [min(size, len(order)) for size in sizes]
        if is_network:
            models = fit_networks(Z, outcome, subjects, sizes, plan.device, random)
        else:
            models = [fit_linear(Z[:, :size], outcome, subjects) for size in sizes]
        return np.array([model.predict(test[:, :size]) for model, size in zip(models, sizes, strict=True)])


@dataclass(frozen=True)
class Fitted:
    """A panel, as columns of `ranked.Z`, and its predictor."""

    ranked: Ranked
    panel: NDArray
    predictor: Predictor

    def without_samples(self) -> "Fitted":
        """A copy light enough to send back from a worker."""
        ranked = replace(self.ranked, data=self.ranked.data.rows(np.arange(0)), Z=self.ranked.Z[:0].copy())
        return replace(self, ranked=ranked)


def _choose(ranked: Ranked, plan: Plan, random: np.random.Generator) -> tuple[int, bool]:
    """The panel's size and whether its model is a network, by inner folds that repeat the selection.

    The simplest choice that ties with the best wins: linear before network, then fewer features. A tie is a squared
    error within one standard error, or within 2% of that of a constant prediction.
    """
    data, count = ranked.data, ranked.selection.size
    sizes = [count]
    if leaves_size_open(plan.method):
        sizes = sorted({count, *(size for size in SIZES if min(count, LARGE_PANEL) <= size <= ranked.Z.shape[1])})
    losses = np.empty((2, len(sizes), len(data.X)))
    for held_out in held_out_masks(data.outcome, data.subjects, INNER_FOLDS, 1, random):
        inner, truth = Ranked.of(data.rows(~held_out), plan, random), data.outcome.values[held_out, None]
        test = inner.prepare(data.rows(held_out))
        predictions = np.array([inner.by_size(test, sizes, is_network, plan, random) for is_network in (False, True)])
        targets = truth if data.outcome.is_regression else truth == np.arange(predictions.shape[3])
        losses[:, :, held_out] = np.square(predictions - targets).sum(3)
    by_subject = np.array([np.bincount(data.subjects, loss) for loss in losses.reshape(-1, len(data.X))])
    excess = by_subject - by_subject[by_subject.sum(1).argmin()]
    spread = (
        data.outcome.values.var() if data.outcome.is_regression else 1 - np.square(class_shares(data.outcome)).sum()
    )
    slight = _SLIGHT * spread * len(data.X) / excess.shape[1]
    simplest = int(np.argmax(excess.mean(1) <= np.maximum(excess.std(1) / np.sqrt(excess.shape[1]), slight)))
    return sizes[simplest % len(sizes)], simplest >= len(sizes)


def fit_procedure(data: Data, plan: Plan, random: np.random.Generator) -> Fitted:
    """Prepare, select, choose and fit, on these samples alone. If nothing is found, the panel is empty."""
    ranked = Ranked.of(data, plan, random)
    size, is_network = _choose(ranked, plan, random) if ranked.selection.size else (0, False)
    panel = ranked.selection.order[:size]
    return Fitted(
        ranked, panel, fit_predictor(ranked.Z[:, panel], data.outcome, data.subjects, is_network, plan.device, random)
    )
