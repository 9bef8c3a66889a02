"""A study's preparation as scikit-learn transformers, for pipelines of your own."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from markersift.design import Design, SampleInfo
from markersift.io.spectra.spectrum import Bins
from markersift.outcomes import outcome_of
from markersift.outcomes.classes import Classes
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.peaks import Peaks
from markersift.preprocess.pipeline import Preparation
from markersift.preprocess.settings import PreparationSettings
from markersift.preprocess.steps.filter import require_features


class ColumnPreparer(TransformerMixin, BaseEstimator):
    """Make raw intensities, logarithms or clinical values ready for a model.

    No step mixes columns: unlike a study, it does not normalise the samples.

    Attributes
    ----------
    kept_ : ndarray of shape (kept,)
        Positions of the columns that vary and are observed in at least half of the samples, or of one class.
    preparation_ : Preparation
        The fitted steps: filter, logarithms, the filling of gaps and scaling.
    steps_ : list of str
        What was done, in words.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from X of shape (samples, features). `y` lets a marker that only one class has be kept."""
        X = np.asarray(X, dtype=float)
        outcome = (
            outcome_of(y) if y is not None and len(np.unique(y)) > 1 else Classes(np.zeros(len(X), int), np.zeros(1))
        )
        data = Dataset(X, Design.of(len(X), outcome=outcome), settings=PreparationSettings(normalise="none"))
        self.preparation_, prepared = Preparation.fit(data)
        require_features(prepared.X.shape[1])
        self.kept_ = self.preparation_.features_of(np.arange(prepared.X.shape[1]))
        self.steps_ = self.preparation_.report
        return self

    def transform(self, X: ArrayLike) -> NDArray:
        """The kept columns, prepared, of shape (samples, kept)."""
        X = np.asarray(X)
        return self.preparation_.apply(Dataset(X, SampleInfo.of(len(X)))).X


class PeakPicker(TransformerMixin, BaseEstimator):
    """Normalise and align conditioned spectra, and measure the peaks of their mean. `peaks_` holds what was learned."""

    def __init__(self, bins: Bins) -> None:
        self.bins = bins

    def fit(self, X: NDArray, y: object = None) -> Self:
        """Learn from conditioned spectra of shape (spectra, bins)."""
        self.peaks_ = Peaks.of(X, self.bins)
        return self

    def transform(self, X: NDArray) -> NDArray:
        """Peak intensities of shape (spectra, peaks)."""
        return self.peaks_.measure(X, self.bins)
