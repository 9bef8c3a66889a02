"""What the markers add to covariates such as age and sex."""

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.model.predictor import Predictor
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.study.procedure.fitting import FittedPanel
from markersift.study.procedure.predictors import fit_ensemble, ridge_penalty
from markersift.study.procedure.ranking import RankedSamples

ALONE = "covariates"
WITH_MARKERS = "covariates and markers"
# Next to none, but enough to keep the fit finite where a covariate separates the classes.
_COVARIATE_PENALTY = 0.01


def _fit_linear(covariates: NDArray, markers: NDArray, design: Design) -> Predictor:
    """A linear model of both, in which the covariates have the same slight penalty however many markers there are."""
    penalty = ridge_penalty(markers.shape[1], design)
    # Stretching a column divides its penalty by the square of the stretch.
    stretches = np.r_[np.full(covariates.shape[1], np.sqrt(penalty / _COVARIATE_PENALTY)), np.ones(markers.shape[1])]
    weights, intercepts = design.outcome.fit_linear(np.hstack([covariates, markers]) * stretches, penalty)
    return Predictor.linear(weights * stretches[:, None], intercepts)


def covariate_predictions(
    fitted: FittedPanel, ranked: RankedSamples, test: Dataset[SampleInfo], random: np.random.Generator
) -> dict[str, NDArray]:
    """Predictions for prepared test samples, from the covariates alone and with the panel.

    The covariates enter both models linearly. Where the panel's model is a network, one that sees only the markers
    corrects the second, so the gain is the markers' own.
    """
    design = ranked.design
    outcome = design.outcome
    preparation, prepared = Preparation.fit(Dataset(design.covariates, design))
    covariates = prepared.X
    test_covariates = preparation.apply(Dataset(test.design.covariates, test.design)).X
    markers = ranked.Z[:, fitted.panel]
    test_markers = test.X[:, fitted.panel]

    alone = _fit_linear(covariates, markers[:, :0], design)
    joint = _fit_linear(covariates, markers, design)
    outputs = joint.outputs(np.hstack([test_covariates, test_markers]))
    if fitted.predictor.kind == "network":
        # A network's last layer is rescaled for predicting, so its offset must be scaled the other way.
        width = outcome.n_network_outputs
        scaling, shift = outcome.output_layer(np.eye(width), np.zeros(width))
        offset = (joint.outputs(np.hstack([covariates, markers]))[0] - shift) @ np.linalg.pinv(scaling)
        correction = fit_ensemble(markers, design, ranked.method.device, random, offset)
        outputs = outputs + correction.outputs(test_markers) - shift
    return {ALONE: alone.predict(test_covariates, outcome), WITH_MARKERS: outcome.inverse_link(outputs).mean(0)}
