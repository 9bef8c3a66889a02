"""A hidden layer whose input weights are drawn and not trained, so that ridge regression fits the whole network.

It does the work of a radial kernel (Rahimi and Recht, 2007), but a saved model need not hold the training samples.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.methods.panel.table import TINY, Split, Table
from markersift.units import HiddenLayer, logistic

UNITS = 256
"""Only saves time: four times as many predicted no better."""
# The standard deviations of a unit's input and of its bias. They put most samples on the bend of the SiLU.
_INPUT_SPREAD = 1.5
_BIAS_SPREAD = 0.75
# The variance of all units together, beside a variance of one for all the lines.
_VARIANCE = 0.5


class Units(NamedTuple):
    """A layer, its units' values (units, samples), and the factor that gives them their weight in a ridge fit."""

    layer: HiddenLayer
    values: NDArray
    scale: float


def draw_directions(inputs: int, random: np.random.Generator) -> NDArray:
    """Standard normal biases and then weights, of shape (units, 1 + inputs), for layers of up to so many inputs."""
    return random.standard_normal((UNITS, 1 + inputs), dtype=np.float32)


def hidden_units(table: Table, split: Split, inputs: NDArray, relevance: NDArray, directions: NDArray) -> Units:
    """Units that read the features `inputs`, each in proportion to its `relevance`. Both have the shape (inputs,)."""
    shares = relevance / max(relevance.sum(), TINY)
    weights = directions[:, 1 : 1 + len(inputs)] * (_INPUT_SPREAD * np.sqrt(shares)).astype(np.float32)
    biases = _BIAS_SPREAD * directions[:, :1]
    signal = weights @ table.columns[inputs] + biases
    gate = logistic(signal)
    derivative = gate * (1 + signal * (1 - gate))
    slopes = derivative @ (split.training / split.size).astype(np.float32)[:, None]
    values = signal * (gate - slopes)
    variance = float(np.square(split.fitted(values)).sum()) / split.size
    return Units(HiddenLayer(inputs, weights, biases, slopes), values, (_VARIANCE / max(variance, TINY)) ** 0.5)
