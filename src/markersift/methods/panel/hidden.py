"""A hidden layer whose input weights are drawn and not trained, so that ridge regression fits the whole network.

It does the work of a radial kernel (Rahimi and Recht, 2007), but a saved model need not hold the training samples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.methods.panel.fit import Fit
from markersift.methods.panel.ridge import ridge_path
from markersift.methods.panel.table import MOST_SCREENED, TINY, Split, Table, largest
from markersift.units import HiddenLayer, logistic

UNITS = 256
"""Only saves time: four times as many predicted no better."""
# The standard deviations of a unit's input and of its bias. They put most samples on the bend of the SiLU.
_INPUT_SPREAD = 1.5
_BIAS_SPREAD = 0.75
# The variance of all units together, beside a variance of one for all the lines.
_VARIANCE = 0.5
# Saves time: a network leaves out the columns that together have this share of the weight.
_NEGLIGIBLE_WEIGHT = 0.01


class _Units(NamedTuple):
    """A layer, its units' values (units, samples), and the factor that gives them their weight in a ridge fit."""

    layer: HiddenLayer
    values: NDArray
    scale: float


def draw_directions(inputs: int, random: np.random.Generator) -> NDArray:
    """Standard normal biases and then weights, of shape (units, 1 + inputs), for layers of up to so many inputs."""
    return random.standard_normal((UNITS, 1 + inputs), dtype=np.float32)


def _weighty(weights: NDArray) -> NDArray:
    """The positions of the weights that matter, largest first."""
    best = largest(weights, MOST_SCREENED)
    cumulative = np.cumsum(weights[best])
    return best[: np.searchsorted(cumulative, (1 - _NEGLIGIBLE_WEIGHT) * cumulative[-1]) + 1]


def _hidden_units(table: Table, split: Split, inputs: NDArray, relevance: NDArray, directions: NDArray) -> _Units:
    """Units that read the features `inputs`, each in proportion to its `relevance`. Both have the shape (inputs,)."""
    shares = relevance / max(relevance.sum(), TINY)
    weights = directions[:, 1 : 1 + len(inputs)] * (_INPUT_SPREAD * np.sqrt(shares)).astype(np.float32)
    biases = _BIAS_SPREAD * directions[:, :1]
    signal = weights @ table.unit_inputs[inputs] + biases
    gate = logistic(signal)
    derivative = gate * (1 + signal * (1 - gate))
    slopes = derivative @ (split.training / split.size).astype(np.float32)[:, None]
    values = signal * (gate - slopes)
    variance = float(np.square(split.fitted(values)).sum()) / split.size
    return _Units(HiddenLayer(inputs, weights, biases, slopes), values, (_VARIANCE / max(variance, TINY)) ** 0.5)


def network_path(
    table: Table, split: Split, weights: NDArray, targets: NDArray, penalties: Sequence[float], directions: NDArray
) -> Fit:
    """Ridge regression of `targets` (outputs, samples) on the columns and on a hidden layer, at each penalty.

    A column with more of the `weights`, of shape (columns,), has less penalty, and its features more say in the layer.
    """
    relevance = weights[: table.n_features].copy()
    for members, weight in zip(table.members, weights[table.n_features :], strict=True):
        relevance[list(members)] += weight
    inputs = _weighty(relevance)
    units = _hidden_units(table, split, inputs, relevance[inputs], directions)

    kept = _weighty(weights)
    line_scales = np.sqrt(weights[kept] / max(weights[kept].sum(), TINY))
    scales = np.r_[line_scales, np.full(len(units.values), units.scale)].astype(np.float32)
    columns = np.vstack([table.columns[kept], units.values])
    coefficients = ridge_path(split.fitted(columns) * scales[:, None], split.fitted(targets), penalties) * scales
    slopes, unit_weights = np.split(coefficients, [len(kept)], axis=-1)
    return Fit(kept, slopes, coefficients @ columns, (units.layer,), (unit_weights,))
