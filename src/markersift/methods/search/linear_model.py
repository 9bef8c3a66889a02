"""A generalised linear model of the working set's terms."""

from typing import NamedTuple

import torch
from torch import Tensor

from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.likelihoods.base import LinearEstimate
from markersift.outcomes import Outcome

# Keeps the coefficients finite where terms separate the classes. A column's own sum of squares is the sample count.
_RIDGE = 0.5


class TermModel(NamedTuple):
    """A fit, with the intercept as its first coefficient, and each term's largest Wald z, of shape (terms,)."""

    estimate: LinearEstimate
    z: Tensor


def fit_terms(columns: Tensor, outcome: Outcome, targets: Tensor, earlier: TermModel | None = None) -> TermModel:
    """Fit standardised columns (terms, samples) to the outcome's targets, with a small ridge penalty.

    `earlier` is a fit to the first of these columns, to start from.
    """
    intercept = columns.new_ones(1, columns.shape[1])
    predictors = torch.cat([intercept, columns])
    penalty = torch.diag(predictors.new_tensor([0.0] + [_RIDGE] * len(columns)).double())
    start = penalty.new_zeros(outcome.n_network_outputs, len(predictors))
    if earlier is not None:
        known = earlier.estimate.coefficients
        start[:, : known.shape[1]] = known
    estimate = LIKELIHOODS[outcome.likelihood].fit_linear(predictors, targets, penalty, start)
    z = (estimate.coefficients / estimate.standard_errors).abs().amax(0)
    return TermModel(estimate, z[1:])
