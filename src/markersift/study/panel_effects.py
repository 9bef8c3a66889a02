"""What the panel's model does with each of its features."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.model.predictor import Predictor

# A shape is drawn through so many points, between these quantiles, where there are samples to support it.
_SHAPE_POINTS = 25
_SHAPE_RANGE = (0.025, 0.975)
# Only saves time: so many evenly spread samples give a mean, and a few of those show how samples differ.
_MOST_SAMPLES = 200
_SINGLE_CURVES = 12
_MOST_SHAPES = 12


def _some(Z: NDArray) -> NDArray:
    return Z[:: len(Z) // _MOST_SAMPLES + 1]


def slopes(predictor: Predictor, Z: NDArray) -> NDArray:
    """How the outputs change with a standard deviation of each input Z (samples, inputs), as (inputs, outputs).

    For a linear model those are its weights. For a network they are means over the samples.
    """
    if predictor.kind != "network":
        return predictor.weights
    Z = _some(Z)
    steps = np.eye(Z.shape[1]) / 2
    return np.array([(predictor.outputs(Z + step) - predictor.outputs(Z - step)).mean(0) for step in steps])


def shapes(predictor: Predictor, Z: NDArray, on_outputs: NDArray, scaling: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For a network's best inputs, how an output follows each while the others stay as they are.

    `on_outputs`, of shape (inputs, outputs), weights the outputs for each input. A frame is indexed by the prepared
    value. It has the partial dependence as `mean`, and then a few single samples' curves, all centred.
    """
    if predictor.kind != "network":
        return {}
    some = _some(Z)
    found = {}
    for position, (name, scale) in enumerate(scaling.head(_MOST_SHAPES).iterrows()):
        grid = np.linspace(*np.quantile(Z[:, position], _SHAPE_RANGE), _SHAPE_POINTS)
        moved = np.tile(some, (len(grid), 1))
        moved[:, position] = grid.repeat(len(some))
        curves = (predictor.outputs(moved) @ on_outputs[position]).reshape(len(grid), -1)
        curves -= curves.mean(0)
        single = {f"sample {row}": curves[:, row] for row in range(0, len(some), len(some) // _SINGLE_CURVES + 1)}
        found[str(name)] = pd.DataFrame({"mean": curves.mean(1)} | single, grid * scale["spread"] + scale["centre"])
    return found
