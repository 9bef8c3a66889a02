"""What the markers add to covariates such as age and sex."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from markersift.adjustment import fixed_terms
from markersift.design import Design, SampleInfo
from markersift.model.predictor import Predictor
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.preprocess.settings import PreparationSettings
from markersift.study.procedure.fitting import FittedPanel
from markersift.study.procedure.predictors import as_offset, fit_beside, fit_ensemble
from markersift.study.procedure.ranking import RankedSamples

ALONE = "covariates"
WITH_MARKERS = "covariates and markers"
# Covariates are not measurements of one assay, so only their skew and their gaps are treated.
_PLAINLY = PreparationSettings(normalise="none", skip=("detection-limits",))


def _fit_beside_the_design(covariates: NDArray, markers: NDArray, design: Design) -> Predictor:
    """A linear model of both. Batches and drift take part in the fit, and are then left at their average."""
    others = fixed_terms(replace(design, covariates=covariates[:, :0]))
    joint = fit_beside(np.hstack([others, covariates]), markers, design)
    return Predictor.linear(joint.weights[0][0, others.shape[1] :], joint.biases[0][0, 0])


def covariate_predictions(
    fitted: FittedPanel, ranked: RankedSamples, test: Dataset[SampleInfo], random: np.random.Generator
) -> dict[str, NDArray]:
    """Predictions for prepared test samples, from the covariates alone and with the panel.

    The covariates enter both models linearly. Where the panel's model is a network, one that sees only the markers
    corrects the second, so the gain is the markers' own.
    """
    design = ranked.design
    outcome = design.outcome
    preparation, prepared = Preparation.fit(Dataset(design.covariates, design, settings=_PLAINLY))
    covariates = prepared.X
    test_covariates = preparation.apply(Dataset(test.design.covariates, test.design)).X
    markers = ranked.Z[:, fitted.panel]
    test_markers = test.X[:, fitted.panel]

    alone = _fit_beside_the_design(covariates, markers[:, :0], design)
    joint = _fit_beside_the_design(covariates, markers, design)
    outputs = joint.outputs(np.hstack([test_covariates, test_markers]))
    if fitted.predictor.kind == "network":
        # A network's predictions start from the outcome's mean, which the linear model has already.
        mean = outcome.output_layer(np.zeros(0), np.zeros(outcome.n_network_outputs))[1]
        offset = as_offset(joint.outputs(np.hstack([covariates, markers]))[0] - mean, outcome)
        correction = fit_ensemble(markers, design, ranked.method.device, random, offset)
        outputs = outputs + correction.outputs(test_markers) - mean
    return {ALONE: alone.predict(test_covariates, outcome), WITH_MARKERS: outcome.inverse_link(outputs).mean(0)}
