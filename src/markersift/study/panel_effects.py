"""What the panel's model does with each of its features."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.model.predictor import Predictor

# A feature is moved through these quantiles of its values, where there are samples to support the model.
_QUANTILES = np.linspace(0.02, 0.98, 25)
# Only saves time: so many evenly spread samples give a mean, and a few of those show how samples differ.
_MOST_SAMPLES = 100
_SINGLE_CURVES = 12
_MOST_SHAPES = 12


def _curves(predictor: Predictor, Z: NDArray, position: int, on_outputs: NDArray) -> tuple[NDArray, NDArray]:
    """Values of one input, and each sample's centred output at them while its others stay, as (values, samples)."""
    values = np.quantile(Z[:, position], _QUANTILES)
    some = Z[:: len(Z) // _MOST_SAMPLES + 1]
    moved = np.tile(some, (len(values), 1))
    moved[:, position] = values.repeat(len(some))
    curves = (predictor.outputs(moved) @ on_outputs).reshape(len(values), -1)
    return values, curves - curves.mean(0)


def panel_effects(
    predictor: Predictor, Z: NDArray, on_outputs: NDArray, scaling: pd.DataFrame
) -> tuple[NDArray, dict[str, pd.DataFrame]]:
    """Each input's coefficient for a standard deviation and, for a network's best inputs, their shapes.

    A network's coefficient is the slope of the line that best fits the input's partial dependence.

    Parameters
    ----------
    Z : ndarray of shape (samples, inputs)
    on_outputs : ndarray of shape (inputs, outputs)
        For each input, the weights of the outputs that it is judged by.
    scaling : DataFrame
        As a study's.

    Returns
    -------
    ndarray of shape (inputs,)
    dict of DataFrame
        Each is indexed by the prepared value. It has the partial dependence as `mean`, then single samples' curves.
    """
    if predictor.kind != "network":
        return (predictor.weights * on_outputs).sum(1), {}
    coefficients = np.zeros(Z.shape[1])
    shapes = {}
    for position, (name, scale) in enumerate(scaling.iterrows()):
        values, curves = _curves(predictor, Z, position, on_outputs[position])
        if np.ptp(values):
            coefficients[position] = np.polyfit(values, curves.mean(1), 1)[0]
        if position < _MOST_SHAPES:
            shape = pd.DataFrame(curves[:, :: curves.shape[1] // _SINGLE_CURVES + 1]).add_prefix("sample ")
            shape.insert(0, "mean", curves.mean(1))
            shapes[str(name)] = shape.set_axis(values * scale["spread"] + scale["centre"])
    return coefficients, shapes
