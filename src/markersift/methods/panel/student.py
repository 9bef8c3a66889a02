"""The model of a few features that follows the teacher best.

With more features than samples, many panels repeat the teacher's scores on the training samples, and most of them do
so by chance. So the student must follow it on those samples with noise added to every feature. That needs no
simulation: it is a ridge penalty which pulls towards the teacher's own slopes and not towards zero.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from markersift.methods.panel.fit import Fit, blend
from markersift.methods.panel.forward import ForwardSelection
from markersift.methods.panel.hidden import network_path
from markersift.methods.panel.table import TINY, Split, Table, largest

# The share of the teacher's errors that the student gets to see. The rest would be learned as noise.
_ERROR_SHARE = 0.25
# A typical feature gets noise of this variance. Each gets it in proportion to what the table's main factors leave of
# it, since what many features share is measured well. A few samples or features can show only a few factors.
# Among independent features every correlation is chance, so the noise is larger there, and no factor is sought.
_NOISE = 1.0
_INDEPENDENT_NOISE = 5.0
_MOST_FACTORS = 20
_VALUES_A_FACTOR = 5
# Where the factors leave less than this of a typical feature, as in smooth spectra, all the noise shrinks with it.
_TYPICAL_UNIQUENESS = 0.15
_LEAST_NOISE = 1e-4
# The search's terms are few and have passed a test, and the teacher's hidden layers take a part of their slopes.
_TERM_NOISE = 0.01
# Two features are copies if they differ by less than this share of a typical feature's noise: r above 0.98, as a rule.
_COPY_SHARE = 0.04
# A term whose features are all in the panel is nearly free, but must not pass a much better feature.
_LEAST_COST = 0.5
# Saves time: the panel is chosen among so many features by each of two merits.
_POOL = 2000


def column_noise(table: Table, random: np.random.Generator) -> NDArray:
    """The variance of the noise that each column gets, of shape (columns,)."""
    most_factors = min(_MOST_FACTORS, min(table.columns.shape) // _VALUES_A_FACTOR)
    factors = round(most_factors * (1 - table.independence))
    uniqueness = table.variances
    if factors:
        seed = int(random.integers(2**31))
        loadings, spreads, _ = randomized_svd(table.whole.adjusted(table.columns), factors, n_iter=1, random_state=seed)
        uniqueness = uniqueness - np.square(loadings * spreads).sum(1) / table.columns.shape[1]
    typical = np.interp(table.independence, (0, 1), (_NOISE, _INDEPENDENT_NOISE))
    noise = typical * uniqueness / max(uniqueness.mean(), _TYPICAL_UNIQUENESS)
    noise[table.n_features :] = _TERM_NOISE
    return noise.clip(_LEAST_NOISE).astype(np.float32)


class Lesson:
    """What a student learns from in one split: the teacher's adjusted `scores` and its `slopes` (outputs, columns)."""

    def __init__(self, table: Table, split: Split, scores: NDArray, slopes: NDArray, noise: NDArray) -> None:
        self._table = table
        self._split = split
        self._noise = noise
        self._own_shares = noise * np.square(slopes).sum(0)
        self._soft_targets = scores + _ERROR_SHARE * (split.targets - scores)
        self._covariances = split.covariances(self._soft_targets) + noise[:, None] * slopes.T

    def order(self, most: int) -> NDArray:
        """Up to `most` features, by forward selection. A term brings all its features, and copies enter once."""
        table = self._table
        lines = self._promising(max(_POOL, most))
        pool = np.r_[lines, np.arange(table.n_features, len(table.columns))]
        steps = min(most, len(lines)) + len(table.terms)
        columns = self._split.fitted(table.columns[pool])
        selection = ForwardSelection(columns, self._covariances[pool], self._noise[pool], steps)
        copy_limit = _COPY_SHARE * min(self._noise[: table.n_features].mean(), _NOISE)

        entered: list[int] = []
        costs = np.ones(len(pool), np.float32)
        line_costs, term_costs = np.split(costs, [len(lines)])
        while len(entered) < most:
            lacking = [sorted(members.difference(entered)) for members in table.members]
            term_costs[:] = [max(len(new), _LEAST_COST) if len(entered + new) <= most else np.inf for new in lacking]
            worth = selection.gains() / costs
            best = int(worth.argmax())
            if not worth[best] > 0:
                break
            unshared = selection.add(best)
            if best >= len(lines):
                entered += lacking[best - len(lines)]
                line_costs[lines.searchsorted(lacking[best - len(lines)])] = _LEAST_COST
                continue
            line_costs[unshared[: len(lines)] < copy_limit] = np.inf
            if lines[best] not in entered:
                entered.append(int(lines[best]))
        return np.array(entered, dtype=int)

    def explained_by_size(self, features: NDArray) -> NDArray:
        """The teacher's variance that the first 1, 2, … of some features explain. One Cholesky factor gives it all."""
        entry = {feature: size for size, feature in enumerate(features.tolist())}
        columns = self._columns_of(features)
        completed_at = np.array([max(entry[feature] for feature in self._table.features_in(one)) for one in columns])
        in_order = np.argsort(completed_at, kind="stable")
        columns = columns[in_order]
        loadings = np.linalg.solve(np.linalg.cholesky(self._covariance(columns)), self._covariances[columns])
        return np.bincount(completed_at[in_order], np.square(loadings).sum(1)).cumsum()

    def linear(self, features: NDArray) -> Fit:
        """The student on some features' lines, and on the terms that need no others."""
        columns = self._columns_of(features)
        slopes = np.linalg.solve(self._covariance(columns), self._covariances[columns]).T.astype(np.float32)
        return Fit(columns, slopes, slopes @ self._table.columns[columns])

    def curved(self, linear: Fit, directions: NDArray, penalty: float) -> Fit:
        """A linear student with a hidden layer, which learns what it misses of the teacher."""
        count = len(self._table.columns)
        sizes = np.zeros(count)
        sizes[linear.columns] = np.sqrt(np.square(linear.slopes).sum(0)) + TINY
        missed = network_path(
            self._table, self._split, sizes, self._soft_targets - linear.scores, [penalty], directions
        )
        correction = blend([missed], [np.ones(1, np.float32)], count)
        slopes = linear.slopes + correction.slopes[:, linear.columns]
        return correction._replace(columns=linear.columns, slopes=slopes, scores=linear.scores + correction.scores)

    def _promising(self, count: int) -> NDArray:
        """The features that a panel is chosen among, in ascending order."""
        table = self._table
        alone = np.square(self._covariances).sum(1) / (table.variances + self._noise)
        # Those that show most alone may all be of one cluster, which those with the teacher's largest slopes are not.
        by_merit = [largest(merit[: table.n_features], count) for merit in (alone, self._own_shares)]
        return np.unique(np.concatenate([*by_merit, *map(list, table.members)]))

    def _columns_of(self, features: NDArray) -> NDArray:
        known = set(features.tolist())
        terms = [self._table.n_features + term for term, members in enumerate(self._table.members) if members <= known]
        return np.array([*features, *terms], dtype=int)

    def _covariance(self, columns: NDArray) -> NDArray:
        values = self._split.fitted(self._table.columns[columns]).astype(float)
        return values @ values.T / self._split.size + np.diag(self._noise[columns])
