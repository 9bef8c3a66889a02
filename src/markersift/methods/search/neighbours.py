"""The evidence that a candidate keeps beside the stronger candidates that it is correlated with."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from markersift.methods.search.score_tests import LEAST_NEW_VARIANCE, Candidates

# Two candidates are neighbours if their partial correlation has this z, or if either is nearly a copy of the other.
# Higher values admit more stand-ins of a true marker. Neighbours can only lower a z, so no test gets easier.
_NEIGHBOUR_Z = 2.5
_COPY_R_SQUARED = 0.98
# That z allows for spreads that follow the outcome where they make its standard error this many times the usual one.
# Less than that is mostly the noise of estimating them.
_UNEVEN = 1.2
# These three only keep the algebra stable: where classes' residuals are collinear, where the outcome explains a
# candidate wholly, and where neighbours are copies of each other.
_SINGULAR_CUTOFF = 1e-3
_LEAST_PARTIAL_VARIANCE = 1e-6
_RIDGE = 1e-4


def _covariances(rows: Tensor, others: Tensor) -> NDArray:
    return (rows @ others.T / rows.shape[1]).double().cpu().numpy()


class Neighbours:
    """Which candidates overlap, and by how much.

    Only correlation beyond what the outcome explains counts. So a marker's mere neighbours drop out, while separate
    markers of one disease do not mask each other.
    """

    def __init__(self, candidates: Candidates, residual: Tensor, n_subjects: int) -> None:
        self._outputs = candidates.outputs.tolist()
        self._gram = _covariances(candidates.directions, candidates.directions)
        self._with_residual = _covariances(candidates.directions, residual)

        precision = np.linalg.pinv(_covariances(residual, residual), rcond=_SINGULAR_CUTOFF, hermitian=True)
        partial_covariance = self._gram - self._with_residual @ precision @ self._with_residual.T
        deviations = np.sqrt(np.diag(partial_covariance).clip(_LEAST_PARTIAL_VARIANCE))
        # Two markers that both vary in one class only, as on/off markers do, agree more by chance than others would.
        explained = residual.new_tensor(self._with_residual @ precision) @ residual
        squares = (candidates.directions - explained).square_()
        usual = np.outer(deviations, deviations)
        spread_slopes = _covariances(squares, residual)
        uneven = np.sqrt((usual**2 + spread_slopes @ precision @ spread_slopes.T).clip(0))
        by_chance = np.where(uneven > _UNEVEN * usual, uneven, usual) * _NEIGHBOUR_Z / n_subjects**0.5
        self._are_neighbours = (np.abs(partial_covariance) > by_chance) | (self._gram**2 > _COPY_R_SQUARED)

    def share_left(self, candidate: int, stronger: Iterable[int]) -> float:
        """The share of a candidate's z, from 0 to 1, that is left when its stronger neighbours are regressed out."""
        neighbours = [other for other in stronger if self._are_neighbours[candidate, other]]
        if not neighbours:
            return 1.0
        among_neighbours = self._gram[np.ix_(neighbours, neighbours)] + _RIDGE * np.eye(len(neighbours))
        with_neighbours = self._gram[neighbours, candidate]
        slopes = np.linalg.solve(among_neighbours, with_neighbours)
        variance_left = max(1 - slopes @ with_neighbours, LEAST_NEW_VARIANCE)

        covariances = self._with_residual[:, self._outputs[candidate]]
        covariance_left = covariances[candidate] - slopes @ covariances[neighbours]
        share = covariance_left / (covariances[candidate] * variance_left**0.5)
        return float(np.clip(share, 0, 1))
