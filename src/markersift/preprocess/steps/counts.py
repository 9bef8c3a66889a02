"""Sparse counts are divided by each sample's depth. Relative abundances have been already."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.loading import WIDE, Normalisation

# With so many zeros, no feature is seen in every sample, and a median of ratios would be a ratio of zeros.
_SPARSE = 0.5
# Genotypes and scores are whole numbers too, but stay small.
_LEAST_LARGEST_COUNT = 50
# The depth is worth evening out if its standard deviation is this, in base-2 logarithms: about a third.
_UNEVEN_DEPTH = 0.4
# The depth is the sum of the commonest features: those that hold this share of all counts, and no more than so many.
_COVERED_SHARE = 0.9
_MOST_REFERENCES = 40


def _depths(counts: NDArray) -> NDArray:
    return np.nansum(counts, 1) + 1  # One more keeps an empty sample finite.


@dataclass(frozen=True)
class ScaleCounts(Normalisation):
    """Counts are scaled to the training samples' median `depth`."""

    name = "scale counts"

    depth: float

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        X = data.X
        if data.settings.normalise != "auto" or X.shape[1] < WIDE or (X == 0).mean() < _SPARSE:
            return None
        are_counts = np.nanmin(X) >= 0 and np.nanmax(X) >= _LEAST_LARGEST_COUNT and not np.nansum(X % 1)
        if not are_counts or np.log2(_depths(X)).std() < _UNEVEN_DEPTH:
            return None
        shares = np.nansum(X / _depths(X)[:, None], 0)
        commonest = np.argsort(-shares, kind="stable")
        covering = 1 + np.searchsorted(shares[commonest].cumsum(), _COVERED_SHARE * shares.sum())
        references = commonest[: min(covering, _MOST_REFERENCES)]
        depths = _depths(X[:, references])
        return cls(
            references,
            np.arange(X.shape[1]),
            float(np.median(depths)),
            report=[f"Divided the counts by each sample's depth, the sum of the {len(references)} commonest features."],
        ).judged(np.log2(depths), data)

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        factors = self.depth / _depths(data.X[:, self.references])
        kept = data.take_columns(self.kept)
        return replace(
            kept, X=kept.X * factors[:, None], nuisance=np.log2(factors)[:, None] if self.is_confounder else None
        )
