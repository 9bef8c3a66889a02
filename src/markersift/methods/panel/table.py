"""The training samples as the teacher and the student see them, and their splits."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import ledoit_wolf_shrinkage

from markersift.adjustment import fixed_terms
from markersift.design import Design
from markersift.units import Term

MOST_SCREENED = 1000
"""Saves time: a network or a greedy fit sees so many columns, those that follow the outcome best."""
TINY = 1e-12
"""Only keeps a constant column or a perfect fit from a division by zero."""

# A fixed term with less of its spread than this in a split's training samples is absent from them.
_RANK_TOLERANCE = 1e-5
# Only saves time: so many features and samples show how correlated a table is.
_SAMPLED_FEATURES = 300
_SAMPLED_ROWS = 500
# Omics tables get shrinkages up to about 0.7, and independent features nearly 1. This power sets them apart.
_INDEPENDENCE_POWER = 4


def _with_gaps_hidden(columns: NDArray, gaps: NDArray, random: np.random.Generator) -> NDArray:
    """Columns (columns, samples) with a random measured value in place of each filled one.

    Filled values lie at the centre, so hidden layers would otherwise learn which class has more gaps.
    """
    hidden = columns.copy()
    for feature in np.flatnonzero(gaps.any(0) & ~gaps.all(0)):
        is_gap = gaps[:, feature]
        hidden[feature, is_gap] = random.choice(columns[feature, ~is_gap], is_gap.sum())
    return hidden


class Table:
    """Standardised features Z (samples, features), and terms made of them, as *columns* to fit an outcome to.

    `term_values` has the shape (terms, samples). `gaps`, of Z's shape, marks its filled cells, which are hidden from
    hidden layers by `random` draws.

    Attributes
    ----------
    columns : ndarray of shape (columns, samples)
        The features, held within the outcome's `feature_limit`, and then the terms.
    unit_inputs : ndarray of shape (columns, samples)
        What hidden layers are fitted on.
    targets : ndarray of shape (outputs, samples)
    fixed : ndarray of shape (fixed terms, samples)
        Ones, and then the covariates, batches and drift.
    members : list of set of int
        The features in each term.
    whole : Split
        The one that trains on every sample.
    variances : ndarray of shape (columns,)
        What the fixed terms leave of each column's.
    """

    def __init__(
        self,
        Z: NDArray,
        design: Design,
        terms: Sequence[Term],
        term_values: NDArray,
        gaps: NDArray | None,
        random: np.random.Generator,
    ) -> None:
        self.design = design
        self.terms = terms
        self.n_features = Z.shape[1]
        self.members = [set(term.inputs.tolist()) for term in terms]
        self.columns = np.empty((self.n_features + len(terms), len(Z)), np.float32)
        self.columns[self.n_features :] = term_values
        limit = design.outcome.feature_limit
        np.clip(Z.T, -limit, limit, out=self.columns[: self.n_features], casting="same_kind")
        self.unit_inputs = self.columns if gaps is None else _with_gaps_hidden(self.columns, gaps, random)
        self.targets = design.outcome.least_squares_targets()
        self.fixed = np.vstack([np.ones(len(Z)), fixed_terms(design).T]).astype(np.float32)
        self.whole = Split(self, np.ones(len(Z), dtype=bool))
        explained = np.square(self.columns @ self.fixed.T / len(Z)).sum(1)
        self.variances = (np.einsum("ij,ij->i", self.columns, self.columns) / len(Z) - explained).clip(TINY)

    def features_in(self, column: int) -> list[int]:
        """The features that a column is made of."""
        return [column] if column < self.n_features else sorted(self.members[column - self.n_features])

    @cached_property
    def independence(self) -> float:
        """From 0 to 1: how far the features' correlations are only chance, by Ledoit and Wolf's (2004) shrinkage."""
        features = self.whole.adjusted(self.columns[: self.n_features : self.n_features // _SAMPLED_FEATURES + 1])
        sampled = features[:, :: features.shape[1] // _SAMPLED_ROWS + 1]
        standardised = sampled / sampled.std(1, keepdims=True).clip(TINY)
        return float(ledoit_wolf_shrinkage(standardised.T.astype(float))) ** _INDEPENDENCE_POWER

    @cached_property
    def gram(self) -> NDArray:
        """The samples' products over all columns, of shape (samples, samples)."""
        return self.columns.T @ self.columns


class Split:
    """The samples under the mask `training` are fitted, and the others are held out.

    Attributes
    ----------
    size : int
        How many samples are fitted.
    targets : ndarray of shape (outputs, samples)
        Adjusted.
    """

    def __init__(self, table: Table, training: NDArray) -> None:
        self.training = training
        self.size = int(training.sum())
        self._columns = table.columns
        self._fixed = table.fixed
        self._slopes = np.linalg.pinv(table.fixed * training, rcond=_RANK_TOLERANCE)
        self.targets = self.adjusted(table.targets)

    def adjusted(self, rows: NDArray) -> NDArray:
        """Rows (..., samples) without their means and the design's effects, as the training samples show those.

        Learned from all samples, the effects would tie a held-out sample to the others of its batch.
        """
        return rows - (rows @ self._slopes) @ self._fixed

    def fitted(self, rows: NDArray) -> NDArray:
        """The training samples of rows (..., samples), adjusted."""
        return self.adjusted(rows).compress(self.training, axis=-1)

    def covariances(self, rows: NDArray) -> NDArray:
        """Every column's covariance with rows (outputs, samples) in the training samples: (columns, outputs)."""
        centred = self.adjusted(rows) * self.training
        return self._columns @ centred.T.astype(np.float32) / self.size


def largest(values: NDArray, count: int) -> NDArray:
    """The positions of up to `count` values, largest first."""
    least = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    contenders = np.flatnonzero(values >= least)
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]
