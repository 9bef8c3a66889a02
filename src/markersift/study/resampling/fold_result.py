"""What one fold gives."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

PANEL = "markersift"
"""The name of the panel's own predictions among those of the other models."""
ALL_FEATURES = "all features"


@dataclass(frozen=True)
class FoldResult:
    """A fold's held-out samples and their predictions. It holds only arrays, so it can be stored without pickle.

    Attributes
    ----------
    rows : ndarray of shape (held out,)
    truth : ndarray
        Their outcome's values, which in a permutation are not the cohort's.
    null_prediction : ndarray of shape (outputs,)
        That of the training samples.
    predictions : dict of ndarray of shape (held out, outputs)
        By model: the panel's and, unless the outcome was shuffled, those of all features, the baselines and the
        covariates. Only the first repeat has the forest's, and those of the learning curve.
    by_size : ndarray of shape (sizes, held out, outputs)
        From the best so many features. Empty if the outcome was shuffled.
    panel : ndarray of shape (panel,)
        The features' keys, which mean the same in every fold.
    is_network : bool
    interactions : list of ndarray
        The keys of each set of features that act together.
    """

    rows: NDArray
    truth: NDArray
    null_prediction: NDArray
    predictions: dict[str, NDArray]
    by_size: NDArray
    panel: NDArray
    is_network: bool
    interactions: list[NDArray] = field(default_factory=list)

    def to_arrays(self) -> dict[str, NDArray]:
        """A flat form for `numpy.savez`."""
        arrays = {name: np.asarray(value) for name, value in vars(self).items() if not isinstance(value, dict | list)}
        arrays |= {f"predictions:{name}": one for name, one in self.predictions.items()}
        return arrays | {f"interactions:{index}": one for index, one in enumerate(self.interactions)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray]) -> Self:
        """The result that gave `to_arrays`."""

        def under(prefix: str) -> dict[str, NDArray]:
            return {name.removeprefix(prefix): one for name, one in arrays.items() if name.startswith(prefix)}

        return cls(
            rows=arrays["rows"],
            truth=arrays["truth"],
            null_prediction=arrays["null_prediction"],
            predictions=under("predictions:"),
            by_size=arrays["by_size"],
            panel=arrays["panel"],
            is_network=bool(arrays["is_network"]),
            interactions=list(under("interactions:").values()),
        )
