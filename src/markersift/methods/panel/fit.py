"""A least-squares fit to a table, or a path of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.units import HiddenLayer


class Fit(NamedTuple):
    """A linear model of some of a table's columns, and of any hidden layers' units.

    In a path, `slopes`, `unit_weights` and `scores` have its settings as a first axis.

    Attributes
    ----------
    columns : ndarray of shape (used columns,)
    slopes : ndarray of shape (outputs, used columns)
        The units have no mean slope, so these are the whole model's.
    scores : ndarray of shape (outputs, samples)
        For all of the table's samples, with no intercept.
    layers : tuple of HiddenLayer
    unit_weights : tuple of ndarray of shape (outputs, units)
    """

    columns: NDArray
    slopes: NDArray
    scores: NDArray
    layers: tuple[HiddenLayer, ...] = ()
    unit_weights: tuple[NDArray, ...] = ()


def blend(paths: Sequence[Fit], weights: Sequence[NDArray], n_columns: int) -> Fit:
    """One fit of all `n_columns`: the sum over some paths and their settings, under `weights` of shape (settings,)."""
    scores = np.zeros(paths[0].scores.shape[1:], np.float32)
    slopes = np.zeros((len(scores), n_columns), np.float32)
    layers: list[HiddenLayer] = []
    unit_weights = []
    for path, by_setting in zip(paths, weights, strict=True):
        scores += np.tensordot(by_setting, path.scores, 1)
        slopes[:, path.columns] += np.tensordot(by_setting, path.slopes, 1)
        layers += path.layers
        unit_weights += [np.tensordot(by_setting, of_layer, 1) for of_layer in path.unit_weights]
    return Fit(np.arange(n_columns), slopes, scores, tuple(layers), tuple(unit_weights))
