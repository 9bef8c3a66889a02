"""The scores of one fixed model on samples that it has not met."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.design import Design
from markersift.stats.intervals import LOWER_QUANTILE, UPPER_QUANTILE, Interval
from markersift.stats.resampling import cluster_bootstrap

# These only save time: a large cohort's intervals are narrow enough for fewer draws.
_BOOTSTRAP_DRAWS = 1000
_LARGE_COHORT_DRAWS = 200
_LARGE_COHORT = 3000


def bootstrap_scores(
    design: Design, predictions: NDArray, null_prediction: NDArray, random: np.random.Generator
) -> dict[str, Interval]:
    """Scores of one fixed model, with percentile intervals from resampling the subjects."""
    outcome = design.outcome
    batches = design.batch_masks()
    draws = _BOOTSTRAP_DRAWS if len(design) < _LARGE_COHORT else _LARGE_COHORT_DRAWS
    resampled = pd.DataFrame(
        outcome.take(rows).external_metrics(predictions[rows], null_prediction, [mask[rows] for mask in batches])
        for rows in cluster_bootstrap(design.subjects, draws, random)
    )
    scores = {}
    for metric, value in outcome.external_metrics(predictions, null_prediction, batches).items():
        if np.isfinite(value):
            low, high = np.nanquantile(resampled[metric], [LOWER_QUANTILE, UPPER_QUANTILE])
            scores[metric] = outcome.bound_interval(
                metric, Interval(float(value), min(low, value), high), design.subjects
            )
    return scores
