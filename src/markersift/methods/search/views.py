"""The samples that a scan looks at. What it finds there is still tested on all of them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from markersift.methods.search.features import Features
from markersift.network.standard_scores import standardised

# Saves time: strong terms show in this many samples, so a table with over twice as many is first scanned on a part.
_FIRST_LOOK_SAMPLES = 6144
# These save time. Where at most half of many samples hold nearly all of the squared residual, as when a model separates
# most of the classes, only they are scanned.
_FEWEST_SAMPLES_TO_THIN = 4096
_NEGLIGIBLE_RESIDUAL = 0.02


class View(NamedTuple):
    """The features, and a standardised residual of shape (outputs, samples), on the same samples."""

    features: Features
    residual: Tensor
    is_first_look: bool = False

    def of_rows(self, rows: Tensor) -> "View":
        """The same on some of its samples."""
        return View(self.features.of_rows(rows), standardised(self.residual[:, rows]))


def _badly_fitted_rows(residual: Tensor) -> Tensor | None:
    samples = residual.shape[1]
    if samples < _FEWEST_SAMPLES_TO_THIN:
        return None
    squares, order = residual.square().mean(0).sort(stable=True)
    rows = order[squares.cumsum(0) > _NEGLIGIBLE_RESIDUAL * samples]
    return rows.sort().values if 0 < len(rows) <= samples // 2 else None


class Views:
    """Chooses the samples on which to scan a `residual` of shape (outputs, samples)."""

    def __init__(self, features: Features, random: np.random.Generator) -> None:
        self._features = features
        self._first_rows: Tensor | None = None
        self._first_features: Features | None = None
        if features.samples > 2 * _FIRST_LOOK_SAMPLES:
            rows = random.choice(features.samples, _FIRST_LOOK_SAMPLES, replace=False)
            self._first_rows = torch.as_tensor(np.sort(rows), device=features.device)

    def full(self, residual: Tensor) -> View:
        """All the samples that bear on a scan."""
        whole = View(self._features, residual)
        rows = _badly_fitted_rows(residual)
        return whole if rows is None else whole.of_rows(rows)

    def first(self, residual: Tensor) -> View:
        """A first look at a part of a tall table, unless the `full` view is as cheap."""
        if self._first_rows is None:
            return self.full(residual)
        rows = _badly_fitted_rows(residual)
        if rows is not None and len(rows) <= len(self._first_rows):
            return View(self._features, residual).of_rows(rows)
        if self._first_features is None or self._first_features.n_signals != self._features.n_signals:
            self._first_features = self._features.of_rows(self._first_rows)
        return View(self._first_features, standardised(residual[:, self._first_rows]), is_first_look=True)
