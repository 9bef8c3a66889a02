"""What the test of a single feature compares, and which samples count as independent in it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Where this share of a term's variance lies within subjects, comparing within them loses less than averaging.
_MOSTLY_WITHIN = 0.5


class Comparison(NamedTuple):
    """One effect that is estimated for every feature.

    Attributes
    ----------
    name : str
        Such as "cancer vs healthy".
    contrast : ndarray of shape (terms,)
        Its weights on the outcome's `tested_terms`.
    on_outputs : ndarray of shape (outputs,)
        The weights that give the same comparison from a model's outputs before the inverse link.
    sides : tuple of two ndarrays of shape (samples,), or None
        Where two groups are compared, masks of the first and of the one that it is set against.
    """

    name: str
    contrast: NDArray
    on_outputs: NDArray
    sides: tuple[NDArray, NDArray] | None = None


class Units(NamedTuple):
    """Each sample's unit of analysis, (samples,), and each unit's stratum, (units,). Both are numbered from 0.

    The samples of one unit are averaged, and units are compared only within a stratum.
    """

    of_samples: NDArray
    strata: NDArray

    @property
    def are_paired(self) -> bool:
        return bool(self.strata.any())

    @property
    def first_rows(self) -> NDArray:
        """A sample of each unit."""
        return np.unique(self.of_samples, return_index=True)[1]

    def means(self, X: NDArray) -> NDArray:
        """Each unit's mean of X (samples, columns), skipping gaps."""
        if len(self.strata) == len(X):
            return X[self.first_rows] if (np.diff(self.of_samples) < 0).any() else X
        return pd.DataFrame(X, dtype=float).groupby(self.of_samples).mean().to_numpy()

    def averaged(self, X: NDArray, fixed: NDArray) -> tuple[NDArray, NDArray]:
        """Each unit's mean of X (samples, columns), and of those `fixed` terms that must still be allowed for.

        An effect that a unit's replicates show among themselves, as of the batches that they were spread over, is
        taken out first. It would otherwise cost the few units a degree of freedom.
        """
        if len(self.strata) == len(X) or not fixed.shape[1]:
            return self.means(X), self.means(fixed)
        within = fixed - self.means(fixed)[self.of_samples]
        shares, directions = np.linalg.eigh(within.T @ within / len(X))
        is_shown = shares >= _MOSTLY_WITHIN
        shown = within @ directions[:, is_shown]
        deviations = X - self.means(X)[self.of_samples]
        squares = np.square(shown).T @ ~np.isnan(X)
        slopes = shown.T @ np.nan_to_num(deviations) / np.where(squares > 0, squares, 1)
        return self.means(X - fixed @ directions[:, is_shown] @ slopes), self.means(fixed @ directions[:, ~is_shown])


def units_of(terms: NDArray, subjects: NDArray, may_pair: bool = True) -> Units:
    """Compare within subjects where the outcome's `terms` (samples, terms) vary mostly there, and else between them."""
    cells = pd.DataFrame(np.column_stack([subjects, terms])).groupby([*range(terms.shape[1] + 1)]).ngroup().to_numpy()
    first_rows = np.unique(cells, return_index=True)[1]
    by_cell = pd.DataFrame(terms[first_rows])
    within = np.square(by_cell - by_cell.groupby(subjects[first_rows]).transform("mean")).to_numpy().sum()
    if may_pair and within >= _MOSTLY_WITHIN * len(by_cell) * by_cell.var(ddof=0).sum():
        return Units(cells, subjects[first_rows])
    return Units(subjects, np.zeros(subjects.max() + 1, dtype=int))
