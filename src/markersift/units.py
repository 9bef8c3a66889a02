"""What makes a model more than a line: the search's curves and products, their joint effect, and hidden layers.

Each is a function of prepared features, held as rows of shape (features, samples), and needs NumPy alone.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax


def logistic(signal: NDArray) -> NDArray:
    """The logistic function, several times as fast as SciPy's."""
    return 0.5 + 0.5 * np.tanh(0.5 * signal)


_INVERSE_LINKS: dict[str, Callable[[NDArray], NDArray]] = {
    "identity": lambda outputs: outputs,
    "logit": lambda outputs: logistic(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1),
}


class Product(NamedTuple):
    """One curve, or the product of several. Each is a function of one of the features `inputs`.

    A curve is straight between its `knots`, where it has its `heights`, and level beyond them.
    """

    inputs: NDArray
    knots: Sequence[NDArray]
    heights: Sequence[NDArray]

    def values(self, features: NDArray) -> NDArray:
        """Of shape (samples,)."""
        curves = zip(features[self.inputs], self.knots, self.heights, strict=True)
        return np.prod([np.interp(*curve) for curve in curves], axis=0)


class JointEffect(NamedTuple):
    """One `output` of some networks of the features `inputs`, through the inverse of a `link`, as their mean.

    Attributes
    ----------
    weights : list of ndarray of shape (networks, units, the layer's inputs)
        Layers of SiLU units, under a linear one.
    biases : list of ndarray of shape (networks, units, 1)
    scale : float
        Brings the values to the spread of a standardised feature.
    """

    inputs: NDArray
    weights: Sequence[NDArray]
    biases: Sequence[NDArray]
    link: str
    output: int
    scale: float = 1.0

    def by_network(self, features: NDArray) -> NDArray:
        """Of shape (networks, samples)."""
        signal = self.weights[0] @ features[self.inputs] + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = weight @ (signal * logistic(signal)) + bias
        return self.scale * _INVERSE_LINKS[self.link](signal)[:, self.output]

    def values(self, features: NDArray) -> NDArray:
        """Of shape (samples,)."""
        return self.by_network(features).mean(0)


Term = Product | JointEffect


def term_values(terms: Sequence[Term], features: NDArray) -> NDArray:
    """Each term's values, of shape (terms, samples)."""
    return np.reshape([term.values(features) for term in terms], (len(terms), features.shape[1]))


class HiddenLayer(NamedTuple):
    """SiLU units, each less its mean slope, so that they add only curvature to a linear model.

    Attributes
    ----------
    inputs : ndarray of shape (inputs,)
        The positions of the features that the units read.
    weights : ndarray of shape (units, inputs)
    biases, slopes : ndarray of shape (units, 1)
    """

    inputs: NDArray
    weights: NDArray
    biases: NDArray
    slopes: NDArray

    def values(self, features: NDArray) -> NDArray:
        """Each unit's values, of shape (units, samples)."""
        signal = self.weights @ features[self.inputs] + self.biases
        return signal * (logistic(signal) - self.slopes)
