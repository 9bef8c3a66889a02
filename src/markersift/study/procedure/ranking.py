"""Training samples, prepared and ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.study.procedure.predictors import fit_linear, fit_networks
from markersift.study.procedure.selection import Method, Selection, select


@dataclass(frozen=True)
class RankedSamples:
    """`Z` holds the prepared training samples, of shape (samples, columns), and `selection` ranks its columns."""

    Z: NDArray
    design: Design
    method: Method
    preparation: Preparation
    selection: Selection

    @classmethod
    def of(cls, data: Dataset[Design], method: Method, random: np.random.Generator) -> Self:
        """Fit the preparation and the selector to these samples alone."""
        preparation, prepared = Preparation.fit(data)
        selection = select(method.selector, prepared, random)
        return cls(prepared.X, data.design, method, preparation, selection)

    def predict_by_size(
        self, test: NDArray, sizes: Sequence[int], is_network: bool, random: np.random.Generator
    ) -> NDArray:
        """Predictions of shape (sizes, samples, outputs) for prepared `test` samples, from the best so many columns."""
        best = self.selection.order[: max(sizes)]
        sizes = [min(size, len(best)) for size in sizes]
        Z = self.Z[:, best]
        test = test[:, best]
        if is_network and len(best):
            predictors = fit_networks(Z, self.design, sizes, self.method.device, random)
        else:
            predictors = [fit_linear(Z[:, :size], self.design) for size in sizes]
        pairs = zip(predictors, sizes, strict=True)
        return np.array([predictor.predict(test[:, :size], self.design.outcome) for predictor, size in pairs])
