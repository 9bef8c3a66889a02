"""A fitted model of prepared columns, which predicts with NumPy alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from markersift.outcomes import Outcome
from markersift.units import HiddenLayer, JointEffect, Product, Term, term_values


class Predictor(NamedTuple):
    """A linear model of its inputs and of any hidden units: curves and products, or layers of SiLU units.

    Attributes
    ----------
    weights : ndarray of shape (inputs + terms + the layers' units, outputs)
    intercepts : ndarray of shape (outputs,)
    limit : float
        The lines and the layers see the inputs held within this.
    terms : sequence of Term
    layers : sequence of HiddenLayer
    """

    weights: NDArray
    intercepts: NDArray
    limit: float = np.inf
    terms: Sequence[Term] = ()
    layers: Sequence[HiddenLayer] = ()

    @property
    def kind(self) -> str:
        """'network', 'linear', or 'constant' for an empty panel."""
        if self.terms or self.layers:
            return "network"
        return "linear" if len(self.weights) else "constant"

    def outputs(self, Z: NDArray) -> NDArray:
        """The values before the inverse link, of shape (samples, outputs), for prepared columns (samples, inputs)."""
        features = np.ascontiguousarray(Z.T, dtype=float)
        lines = features.clip(-self.limit, self.limit)
        units = np.vstack([term_values(self.terms, features), *(layer.values(lines) for layer in self.layers)])
        return lines.T @ self.weights[: len(lines)] + units.T @ self.weights[len(lines) :] + self.intercepts

    def predict(self, Z: NDArray, outcome: Outcome) -> NDArray:
        """Predictions of the kind of `outcome`, of shape (samples, outputs)."""
        return outcome.inverse_link(self.outputs(Z))

    def state(self) -> dict[str, Any]:
        """What the model file keeps."""
        return {
            "type": "units",
            "weights": self.weights,
            "intercepts": self.intercepts,
            "limit": self.limit if np.isfinite(self.limit) else None,
            "terms": [term._asdict() for term in self.terms],
            "layers": [layer._asdict() for layer in self.layers],
        }


class StoredNetworks(NamedTuple):
    """The predictor of a format 1 file: the mean of networks with layers of SiLU units under a linear one.

    Attributes
    ----------
    weights : list of ndarray of shape (members, inputs, units)
    biases : list of ndarray of shape (members, 1, units)
    """

    weights: list[NDArray]
    biases: list[NDArray]

    @property
    def kind(self) -> str:
        """As a `Predictor`'s."""
        if len(self.weights) > 1:
            return "network"
        return "linear" if self.weights[0].shape[1] else "constant"

    def predict(self, Z: NDArray, outcome: Outcome) -> NDArray:
        """As a `Predictor`'s."""
        signal = np.ascontiguousarray(Z)
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            pre_activation = signal @ weight + bias
            signal = pre_activation * expit(pre_activation)
        return outcome.inverse_link(signal @ self.weights[-1] + self.biases[-1]).mean(0)

    def state(self) -> dict[str, Any]:
        """What the model file keeps."""
        return {"type": "layers", **self._asdict()}


def restore_predictor(state: dict[str, Any]) -> Predictor | StoredNetworks:
    """The predictor that gave `state`. An unknown type raises KeyError."""
    if state["type"] == "layers":
        return StoredNetworks(state["weights"], state["biases"])
    if state["type"] != "units":
        raise KeyError(state["type"])
    return Predictor(
        state["weights"],
        state["intercepts"],
        state["limit"] or np.inf,
        [(Product if "knots" in term else JointEffect)(**term) for term in state["terms"]],
        [HiddenLayer(**layer) for layer in state["layers"]],
    )
