"""The teacher's members. They range from one that spreads its weight over every feature to one that picks a few."""

import numpy as np
from numpy.typing import NDArray

from markersift.methods.panel.fit import Fit
from markersift.methods.panel.forward import ForwardSelection
from markersift.methods.panel.hidden import network_path
from markersift.methods.panel.ridge import ridge_path, solve_penalised
from markersift.methods.panel.table import MOST_SCREENED, TINY, Split, Table, largest

# From a nearly exact fit to one that weighs each feature as if it stood alone.
_PENALTIES = (1e-4, 0.003, 0.03, 0.3, 3, 30)
# The setting of the ridge fit whose slopes weigh the columns of a network.
_WEIGHING_SETTING = _PENALTIES.index(0.3)
# The sizes at which the greedy fit is tried, and the noise that keeps it from fitting the differences of near copies.
_GREEDY_SIZES = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30])
_GREEDY_NOISE = 0.03
# Saves time: where both the columns and the samples are more than so many, the ridge fit of all is screened too.
_LARGEST_SYSTEM = 2500


def _ridge(table: Table, split: Split, strength: NDArray) -> Fit:
    """Ridge regression on all columns."""
    count, samples = table.columns.shape
    targets = split.fitted(table.targets)
    if samples < count and samples <= _LARGEST_SYSTEM:
        # The splits share the samples' products, which are the dearest part.
        gram = split.fitted(split.fitted(table.gram).T)
        duals = np.zeros((len(_PENALTIES), len(targets), samples), np.float32)
        duals[..., split.training] = solve_penalised(gram, targets.T, split.size, _PENALTIES)
        duals = (split.adjusted(duals) * split.training).reshape(-1, samples)
        shape = (len(_PENALTIES), len(targets), -1)
        return Fit(np.arange(count), (duals @ table.columns.T).reshape(shape), (duals @ table.gram).reshape(shape))
    return _ridge_of(table, split, largest(strength, _LARGEST_SYSTEM))


def _ridge_of(table: Table, split: Split, kept: NDArray) -> Fit:
    columns = table.columns[kept]
    slopes = ridge_path(split.fitted(columns), split.fitted(table.targets), _PENALTIES)
    return Fit(kept, slopes, slopes @ columns)


def _greedy(table: Table, split: Split, strength: NDArray, covariances: NDArray) -> Fit:
    """Forward selection, stopped at each of several sizes. Every term gets room beside the features."""
    sizes = _GREEDY_SIZES + (_GREEDY_SIZES * len(table.terms)) // _GREEDY_SIZES[-1]
    pool = largest(strength, MOST_SCREENED)
    noise = np.full(len(pool), _GREEDY_NOISE, np.float32)
    selection = ForwardSelection(split.fitted(table.columns[pool]), covariances[pool], noise, sizes[-1])
    for _ in range(min(sizes[-1], len(pool))):
        gains = selection.gains()
        if selection.chosen and not gains.any():
            break
        selection.add(int(gains.argmax()))
    chosen = pool[selection.chosen]
    slopes = selection.path()[np.minimum(sizes, len(chosen)) - 1]
    return Fit(chosen, slopes, slopes @ table.columns[chosen])


def fit_members(table: Table, split: Split, sources: NDArray | None, directions: NDArray) -> list[Fit]:
    """Each member's path of fits to a split's training samples."""
    covariances = split.covariances(table.targets)
    strength = np.square(covariances).sum(1) / table.variances
    strength /= max(strength.max(), TINY)
    ridge = _ridge(table, split, strength)

    # One network is broad, and weighs a column by its correlation times its ridge slope, which credits what it adds to
    # the others. The other is narrow, and weighs it by the fourth power of its correlation.
    broad = np.zeros_like(strength)
    broad[ridge.columns] = np.sqrt(np.square(ridge.slopes[_WEIGHING_SETTING]).sum(0) * strength[ridge.columns])
    narrow = np.square(strength)
    networks = [network_path(table, split, one, table.targets, _PENALTIES, directions) for one in (broad, narrow)]
    members = [ridge, *networks, _greedy(table, split, strength, covariances)]
    # Each of several tables has a member of its own, or a large one would drown a small one's weak features.
    for source in () if sources is None else np.unique(sources):
        own = np.flatnonzero(sources == source)
        members.append(
            _ridge_of(
                table, split, own if split.size <= _LARGEST_SYSTEM else own[largest(strength[own], _LARGEST_SYSTEM)]
            )
        )
    return members
