"""Prepare, search, teach, choose the panel and fit its model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.adjustment import fixed_terms
from markersift.design import Design
from markersift.methods.panel.calibration import Calibration, calibrate
from markersift.methods.panel.distillation import Distillation, Student
from markersift.model.predictor import Predictor
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.study.procedure.predictors import constant_predictor, predictor_of
from markersift.study.procedure.ranking import RankedSamples
from markersift.study.procedure.selection import Method, Selection, can_learn_from, terms_for
from markersift.study.recipe import SIZES


class Panel(NamedTuple):
    """Positions among the prepared columns, best first, and their predictor."""

    columns: NDArray
    predictor: Predictor

    def predict(self, Z: NDArray, design: Design) -> NDArray:
        """Predictions of shape (samples, outputs), for all prepared columns (samples, columns)."""
        return self.predictor.predict(Z[:, self.columns], design.outcome)


@dataclass(frozen=True)
class FittedPanel:
    """What the procedure has learned. It holds no samples, so it is light enough to send back from a worker.

    Attributes
    ----------
    preparation : Preparation
    selection : Selection
    panel, all_features : Panel
    selected_only : Panel
        The selector's own selection, which may be empty. It stands where the folds find nothing more to predict.
    """

    preparation: Preparation
    selection: Selection
    panel: Panel
    all_features: Panel
    selected_only: Panel


class Procedure:
    """The procedure, run on some samples alone.

    Attributes
    ----------
    ranked : RankedSamples
    panel : Panel
        It is empty only where there is nothing to learn from, or where another library's selector took nothing.
    """

    def __init__(self, data: Dataset[Design], method: Method, random: np.random.Generator) -> None:
        self.ranked = ranked = RankedSamples.of(data, method, random)
        self._design = design = ranked.design
        self._empty = Panel(np.arange(0), constant_predictor(design.outcome))
        self._distillation: Distillation | None = None
        self._student: Student | None = None
        self._order = ranked.selection.order
        self.panel = self._empty
        if not (ranked.Z.shape[1] and can_learn_from(design)):
            return
        largest = max(method.largest_panel(ranked.selection), SIZES[-1])
        terms = terms_for(ranked.selection, ranked.Z, design, largest, random)
        self._distillation = distillation = Distillation(ranked.Z, design, terms, largest, random)
        if method.is_distilled:
            self._order = distillation.order
        if len(columns := self._order[: self._size(method, distillation)]):
            self._student = distillation.student(columns)
            self._calibration = self._calibrated(self._student)
            self.panel = Panel(columns, predictor_of(self._student.fit, distillation.table, self._calibration))

    def fitted(self) -> FittedPanel:
        """All that a study keeps of a fit to all its samples."""
        ranked = self.ranked
        selected = ranked.selection.order[: min(ranked.selection.size, ranked.method.largest_panel(ranked.selection))]
        selected_only = self._empty
        if self._distillation is not None and len(selected):
            selected_only = self._panel_of(selected, self._distillation.student(selected))
        return FittedPanel(ranked.preparation, ranked.selection, self.panel, self.all_features(), selected_only)

    def all_features(self) -> Panel:
        """The teacher."""
        if self._distillation is None:
            return self._empty
        return self._panel_of(np.arange(self.ranked.Z.shape[1]), self._distillation.teacher_as_student())

    def of_size(self, size: int) -> Panel:
        """The best so many features, with the kind of model and the calibration that the panel has."""
        if self._distillation is None or self._student is None:
            return self._empty
        columns = self._order[:size]
        fit = self._distillation.fit(columns, bool(self._student.fit.layers))
        return Panel(columns, predictor_of(fit, self._distillation.table, self._calibration))

    def beside(self, covariates: NDArray, others: NDArray) -> tuple[Panel, NDArray] | None:
        """The panel recalibrated beside covariates and other fixed terms, both of shape (samples, terms).

        Also gives the covariates' weights, of shape (terms, outputs). None if the panel is empty.
        """
        if self._distillation is None or self._student is None:
            return None
        calibration = calibrate(self._student.held_out, self._design, covariates, others)
        predictor = predictor_of(self._student.fit, self._distillation.table, calibration)
        weights, _ = self._design.outcome.output_layer(calibration.coefficients[:, 1:].T, calibration.coefficients[:, 0])
        return Panel(self.panel.columns, predictor), weights

    def _size(self, method: Method, distillation: Distillation) -> int:
        selection = self.ranked.selection
        largest = method.largest_panel(selection)
        if not method.leaves_size_open:
            return largest
        worthwhile = distillation.worthwhile_size(largest)
        return worthwhile if method.is_distilled else min(max(worthwhile, selection.size), largest)

    def _calibrated(self, student: Student) -> Calibration:
        terms = fixed_terms(self._design)
        return calibrate(student.held_out, self._design, terms[:, :0], terms)

    def _panel_of(self, columns: NDArray, student: Student) -> Panel:
        assert self._distillation is not None
        return Panel(columns, predictor_of(student.fit, self._distillation.table, self._calibrated(student)))
