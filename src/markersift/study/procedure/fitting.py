"""Prepare, select, choose and fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.model.predictor import Predictor
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.study.procedure.predictors import fit_ensemble, fit_linear
from markersift.study.procedure.ranking import RankedSamples
from markersift.study.procedure.selection import Method, Selection
from markersift.study.procedure.tuning import choose_panel


@dataclass(frozen=True)
class FittedPanel:
    """What the procedure has learned. It holds no samples, so it is light enough to send back from a worker.

    `panel` holds the positions of the chosen columns among the prepared ones, best first.
    """

    preparation: Preparation
    selection: Selection
    panel: NDArray
    predictor: Predictor


def fit_panel(data: Dataset[Design], method: Method, random: np.random.Generator) -> tuple[FittedPanel, RankedSamples]:
    """Run the procedure on these samples alone. If nothing is found, the panel is empty."""
    ranked = RankedSamples.of(data, method, random)
    choice = choose_panel(data, ranked, random)
    panel = ranked.selection.order[: choice.size]
    Z = ranked.Z[:, panel]
    design = data.design
    predictor = fit_ensemble(Z, design, method.device, random) if choice.is_network else fit_linear(Z, design)
    return FittedPanel(ranked.preparation, ranked.selection, panel, predictor), ranked
