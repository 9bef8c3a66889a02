"""A fitted linear model or ensemble of networks, which predicts with NumPy alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax


class Predictor(NamedTuple):
    """Layers of SiLU units under a linear one, which alone makes a linear model.

    `weights` have the shapes (members, inputs, units), and `biases` (members, 1, units). For classes, the last layer
    gives a logit for each.
    """

    weights: list[NDArray]
    biases: list[NDArray]
    is_regression: bool

    @property
    def kind(self) -> str:
        """'network', 'linear', or 'constant' for an empty panel."""
        return "network" if len(self.weights) > 1 else "linear" if self.weights[0].shape[1] else "constant"

    def predict(self, Z: NDArray) -> NDArray:
        """Probabilities of shape (samples, classes), or numbers of shape (samples, 1), for prepared columns."""
        signal = np.ascontiguousarray(Z)
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            field = signal @ weight + bias
            signal = field * expit(field)
        outputs = signal @ self.weights[-1] + self.biases[-1]
        return (outputs if self.is_regression else softmax(outputs, axis=2)).mean(0)


def decisions(chances: NDArray, shares: NDArray) -> NDArray:
    """The class whose probability most exceeds its share of the training samples, so that rare classes get called."""
    return (chances / shares.clip(1e-12) + 1e-9 * shares).argmax(1)
