"""One step of Newton's method for a generalised linear model under a ridge penalty."""

from typing import NamedTuple

import torch
from torch import Tensor


class NewtonStep(NamedTuple):
    """Each has the shape (predictors,). `gradient` is the penalised log-likelihood's, before the step."""

    step: Tensor
    gradient: Tensor
    standard_errors: Tensor


def newton_step(
    predictors: Tensor, coefficients: Tensor, residual: Tensor, variance: Tensor | float, penalty: Tensor
) -> NewtonStep:
    """The step from `coefficients`, for one output. Sums over samples are in float32, and the rest in float64.

    Parameters
    ----------
    predictors : Tensor of shape (predictors, samples)
    coefficients : Tensor of shape (predictors,)
    residual : Tensor of shape (samples,)
        The target less its fitted mean.
    variance : Tensor of shape (samples,), or float
        The target's variance under the fit.
    penalty : Tensor of shape (predictors, predictors)
    """
    gradient = (predictors @ residual).double() - penalty @ coefficients
    information = ((predictors * variance) @ predictors.T).double() + penalty
    covariance = torch.linalg.inv(information)
    return NewtonStep(covariance @ gradient, gradient, covariance.diagonal().sqrt())
