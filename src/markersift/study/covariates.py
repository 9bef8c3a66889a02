"""What the markers add to covariates such as age and sex."""

import numpy as np
from numpy.typing import NDArray

from markersift.preprocess import ColumnPreparer
from markersift.study.design import Data
from markersift.study.fitting import fit_linear


def covariate_predictions(training: Data, test: Data, markers: NDArray, test_markers: NDArray) -> dict[str, NDArray]:
    """Predictions from the covariates alone and with the markers. Both leave the covariates all but unpenalised."""
    usable = np.fmax.reduce(training.covariates) > np.fmin.reduce(training.covariates)
    known, new = training.covariates[:, usable], test.covariates[:, usable]
    if usable.any():
        preparer = ColumnPreparer().fit(known)
        known, new = preparer.transform(known), preparer.transform(new)
    predictions = {}
    for name, count in ("covariates", 0), ("covariates and markers", markers.shape[1]):
        # A ridge penalty falls on a stretched column as the square of the stretch.
        stretch = 10 * np.sqrt(max(1.0, (known.shape[1] + count) / 4))
        model = fit_linear(np.hstack([known * stretch, markers[:, :count]]), training.outcome, training.subjects)
        predictions[name] = model.predict(np.hstack([new * stretch, test_markers[:, :count]]))
    return predictions
