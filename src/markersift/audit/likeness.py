"""Whether the samples that share a label are more alike than comparable strangers."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

# These only save time: the evenly spread columns and cells that are scored, the pairs that are judged, the strangers
# that each is set against, and the samples up to which every correlation is computed at once.
_MOST_COLUMNS = 1000
_FEWEST_COLUMNS = 150
_MOST_CELLS = 1_500_000
_MOST_PAIRS = 600
_STRANGERS = 24
_MOST_SAMPLES_AT_ONCE = 2500
# With fewer columns a sample's mean is part of what identifies it, and with more it is mostly its loading.
_FEWEST_COLUMNS_TO_CENTRE = 20
# A confirmed grouping needs both: a likeness large enough to matter, and one that chance gives 1 time in 10,000.
_LEAST_CONCORDANCE = 0.75
_LEAST_Z = 3.7
_TINY = 1e-6


class Likeness(NamedTuple):
    """How alike the mates are, that is the samples that share a label.

    Attributes
    ----------
    concordance : float
        How often a sample is more like its mate than like a stranger. Chance is one half.
    z : float
        The standard errors by which that exceeds chance.
    correlation : float
        The mean correlation of mates.
    pairs : int
        How many independent pairs could be judged.
    """

    concordance: float = 1 / 2
    z: float = 0.0
    correlation: float = 0.0
    pairs: int = 0

    @property
    def is_large(self) -> bool:
        return self.concordance >= _LEAST_CONCORDANCE

    @property
    def is_confirmed(self) -> bool:
        return self.is_large and self.z >= _LEAST_Z


def crossed(first: NDArray, second: NDArray) -> NDArray:
    """Number the combinations of two codes from 0, in the order of the first and then the second."""
    return pd.factorize(first.astype(np.int64) * (second.max() + 1) + second, sort=True)[0]


def normal_scores(X: pd.DataFrame) -> NDArray:
    """Rankits of evenly spread columns, of shape (samples, columns), with 0 in the gaps."""
    count = max(_FEWEST_COLUMNS, min(_MOST_COLUMNS, _MOST_CELLS // len(X)))
    part = X.iloc[:, :: X.shape[1] // (count + 1) + 1]
    scores = ndtri((part.rank().to_numpy(float) - 1 / 2) / part.count().to_numpy().clip(1))
    return np.nan_to_num(scores).astype(np.float32)


def without_means(scores: NDArray, codes: NDArray) -> NDArray:
    """Scores (samples, columns) less the mean of the samples that share a code."""
    return scores - pd.DataFrame(scores).groupby(codes).transform("mean").to_numpy()


def directions_of(scores: NDArray) -> NDArray:
    """Scores (samples, columns) as rows of length one, without each sample's loading."""
    if scores.shape[1] >= _FEWEST_COLUMNS_TO_CENTRE:
        scores = scores - scores.mean(1, keepdims=True)
    return np.ascontiguousarray(scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(_TINY))


def _draw_outside(
    outer: NDArray, inner: NDArray, rows: NDArray, count: int, reach: int, random: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """For each row, draw samples with its `outer` code and another `inner` one, within `reach` places in their order.

    Gives the draws (rows, count) and how many there were to draw from (rows,). Where that is 0 the draws mean nothing.
    """
    width = inner.max() + 1
    keys = outer.astype(np.int64) * width + inner
    order = np.argsort(keys, kind="stable")
    own_start, own_end = np.searchsorted(keys[order], [keys[rows], keys[rows] + 1])
    lowest_keys = keys[rows] - inner[rows]
    start, end = np.searchsorted(keys[order], [lowest_keys, lowest_keys + width])
    before = np.minimum(own_start - start, reach)
    after = np.minimum(end - own_end, reach)
    available = before + after
    steps = (random.random((len(rows), count)) * available[:, None]).astype(int) - before[:, None]
    places = steps + np.where(steps < 0, own_start[:, None], own_end[:, None])
    return order[places.clip(max=len(order) - 1)], available


@dataclass(frozen=True)
class Profiles:
    """Samples as directions, so that the product of two is their correlation."""

    directions: NDArray
    all_correlations: NDArray | None

    @classmethod
    def of(cls, scores: NDArray) -> Self:
        """From normal scores of shape (samples, columns)."""
        directions = directions_of(scores)
        return cls(directions, directions @ directions.T if len(scores) <= _MOST_SAMPLES_AT_ONCE else None)

    def _correlations(self, rows: NDArray, others: NDArray) -> NDArray:
        if self.all_correlations is not None:
            return self.all_correlations[rows[:, None], others]
        return np.einsum("rc,roc->ro", self.directions[rows], self.directions[others])

    def likeness(self, groups: NDArray, strata: NDArray, known: NDArray, reach: int | None = None) -> Likeness:
        """Set each sample's likeness to a mate against its likeness to strangers from that mate's stratum.

        Parameters
        ----------
        groups, strata : ndarray of shape (samples,)
            Codes from 0. What the strata explain is no evidence for the groups.
        known : ndarray of shape (samples,)
            Samples that share this code are known to be alike, and are not compared.
        reach : int, optional
            Take strangers only from so many samples on either side, in the order of the groups' codes.

        Returns
        -------
        Likeness
        """
        random = np.random.default_rng(0)
        samples = len(groups)
        parts = crossed(groups, known)
        rows = np.flatnonzero(np.bincount(parts)[parts] < np.bincount(groups)[groups])
        rows = random.permutation(rows)[:_MOST_PAIRS]
        mates = _draw_outside(groups, known, rows, 1, samples, random)[0]
        strangers, available = _draw_outside(strata, groups, mates[:, 0], _STRANGERS, reach or samples, random)
        is_fair = (available[:, None] > 0) & (known[strangers] != known[rows, None])
        judged = is_fair.any(1)
        if not judged.any():
            return Likeness()

        to_mate = self._correlations(rows[judged], mates[judged])
        wins = (1 + np.sign(to_mate - self._correlations(rows[judged], strangers[judged]))) / 2
        concordance = float(wins.mean(1, where=is_fair[judged]).mean())
        # A group of k parts holds k - 1 independent pairs, and a rank among m strangers varies by (m + 2) / 12m.
        pairs = min(judged.sum(), (parts.max() - groups.max()) * judged.mean())
        distinct = (available[judged] * (parts.max() + 1) / samples).clip(1, _STRANGERS)
        variance = np.mean((distinct + 2) / (12 * distinct))
        z = (concordance - 1 / 2) * np.sqrt(pairs / variance)
        return Likeness(concordance, float(z), float(to_mate.mean()), round(pairs))
