"""From a least-squares fit of a table's columns to a predictor of a panel's."""

import numpy as np
from numpy.typing import NDArray

from markersift.methods.panel.distillation import Student
from markersift.methods.panel.table import Table
from markersift.model.predictor import Predictor
from markersift.outcomes import Outcome


def constant_predictor(outcome: Outcome) -> Predictor:
    """The null prediction, from no features."""
    return Predictor(*outcome.fit_linear(np.empty((len(outcome.values), 0)), 1.0))


def predictor_of(student: Student, table: Table) -> tuple[NDArray, Predictor]:
    """A student's features, and its predictor of those. Any covariates that it was calibrated beside are left out."""
    fit, calibration, _ = student
    features = fit.columns[fit.columns < table.n_features]
    position = np.zeros(table.n_features, dtype=int)
    position[features] = np.arange(len(features))
    terms = [table.terms[column - table.n_features] for column in fit.columns[len(features) :]]

    weights = calibration.slopes * np.hstack([fit.slopes, *fit.unit_weights])
    intercepts = calibration.coefficients[:, 0] - calibration.slopes[:, 0] * fit.scores.mean(1, dtype=float)
    outcome = table.design.outcome
    return features, Predictor(
        *outcome.output_layer(weights.T, intercepts, calibration.outputs),
        outcome.feature_limit,
        [term._replace(inputs=position[term.inputs]) for term in terms],
        [layer._replace(inputs=position[layer.inputs]) for layer in fit.layers],
    )
