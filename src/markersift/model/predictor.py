"""A fitted linear model or ensemble of networks, which predicts with NumPy alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from markersift.outcomes import Outcome


class Predictor(NamedTuple):
    """Layers of SiLU units under a linear one, which alone makes a linear model.

    Attributes
    ----------
    weights : list of ndarray of shape (members, inputs, units)
    biases : list of ndarray of shape (members, 1, units)
    """

    weights: list[NDArray]
    biases: list[NDArray]

    @classmethod
    def linear(cls, weights: NDArray, intercepts: NDArray) -> "Predictor":
        """From weights of shape (inputs, outputs) and intercepts of shape (outputs,)."""
        return cls([np.ascontiguousarray(weights)[None]], [intercepts[None, None]])

    @classmethod
    def ensemble(cls, members: Sequence["Predictor"]) -> "Predictor":
        """The mean of networks of one shape."""
        layers = range(len(members[0].weights))
        weights = [np.concatenate([member.weights[layer] for member in members]) for layer in layers]
        biases = [np.concatenate([member.biases[layer] for member in members]) for layer in layers]
        return cls(weights, biases)

    @property
    def kind(self) -> str:
        """'network', 'linear', or 'constant' for an empty panel."""
        if len(self.weights) > 1:
            return "network"
        return "linear" if self.weights[0].shape[1] else "constant"

    def outputs(self, Z: NDArray) -> NDArray:
        """The last layer's values, of shape (members, samples, outputs), for prepared columns (samples, inputs)."""
        signal = np.ascontiguousarray(Z)
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            pre_activation = signal @ weight + bias
            signal = pre_activation * expit(pre_activation)
        return signal @ self.weights[-1] + self.biases[-1]

    def predict(self, Z: NDArray, outcome: Outcome) -> NDArray:
        """Predictions of the kind of `outcome`, of shape (samples, outputs)."""
        return outcome.inverse_link(self.outputs(Z)).mean(0)

    def state(self) -> dict[str, Any]:
        """What the model file keeps."""
        return {"type": "layers", **self._asdict()}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "Predictor":
        """The predictor that gave `state`."""
        if state["type"] != "layers":
            raise KeyError(state["type"])
        return cls(state["weights"], state["biases"])
