"""What the markers add to covariates such as age and sex."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from markersift.adjustment import fixed_terms
from markersift.design import SampleInfo
from markersift.methods.panel.calibration import calibrate
from markersift.model.predictor import Predictor
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.preprocess.settings import PreparationSettings
from markersift.study.procedure.fitting import Procedure

ALONE = "covariates"
WITH_MARKERS = "covariates and markers"
# Covariates are not measurements of one assay, so only their skew and their gaps are treated.
PLAINLY = PreparationSettings(normalise="none", skip=("detection-limits",))


def covariate_predictions(procedure: Procedure, test: Dataset[SampleInfo]) -> dict[str, NDArray]:
    """Predictions for prepared test samples, from the covariates alone and with the panel.

    The covariates enter both models linearly. The panel enters as one score, and its weight is learned from inner
    folds' held-out scores (Tibshirani and Efron's pre-validation), so that it does not crowd the covariates out.
    Batches and drift take part in both fits, and are then left at their average.
    """
    design = procedure.ranked.design
    outcome = design.outcome
    preparation, prepared = Preparation.fit(Dataset(design.covariates, design, settings=PLAINLY))
    test_covariates = preparation.apply(Dataset(test.design.covariates, test.design)).X
    others = fixed_terms(replace(design, covariates=design.covariates[:, :0]))

    _, coefficients, fitted = calibrate(np.zeros_like(outcome.least_squares_targets()), design, prepared.X, others)
    layer = outcome.output_layer(coefficients[:, 1:].T, coefficients[:, 0], fitted)
    alone = Predictor(*layer).predict(test_covariates, outcome)
    if (joint := procedure.beside(prepared.X, others)) is None:
        return {ALONE: alone, WITH_MARKERS: alone}
    panel, weights = joint
    outputs = panel.predictor.outputs(test.X[:, panel.columns]) + test_covariates @ weights
    return {ALONE: alone, WITH_MARKERS: outcome.inverse_link(outputs)}
