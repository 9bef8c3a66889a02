"""What the working set explains: a linear model of its terms, and a LASSO network that adds only what validates."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from markersift.methods.folds import held_out_masks
from markersift.methods.search.features import standardised
from markersift.network.losses import cross_entropy, probabilities, squared_error
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2, GroupL1
from markersift.network.training import Samples, Schedule, train
from markersift.outcome import Outcome

HIDDEN = (48, 16)
FOLDS = 3
STEPS = 300
_RIDGE = 0.5


class Fit(NamedTuple):
    """A model's outputs and its standardised residual, both of shape (outputs, samples)."""

    outputs: Tensor
    residual: Tensor


def _residual(outputs: Tensor, targets: Tensor, is_regression: bool) -> Tensor:
    if is_regression:
        return standardised(standardised(targets - outputs).clamp(-4, 4))
    return standardised(targets - probabilities(outputs))


class Coefficients(NamedTuple):
    """Of shape (outputs, 1 + terms), intercept first, and each term's largest z beside all others, (terms,)."""

    values: Tensor
    z: Tensor


def fit_terms(
    columns: Tensor, targets: Tensor, is_regression: bool, earlier: Coefficients | None = None
) -> tuple[Fit, Coefficients]:
    """Ridge regression on columns (terms, samples), or logistic regression of each class against the rest.

    `earlier` is a fit to the first of these columns, to start from.
    """
    design = torch.cat([torch.ones_like(targets[:1]), columns])
    ridge = torch.diag(design.new_tensor([0.0] + [_RIDGE] * len(columns)).double())
    values, errors = ridge.new_zeros(2, len(targets), len(design))
    if earlier is not None:
        values[:, : earlier.values.shape[1]] = earlier.values
    for target, weights, error in zip(targets, values, errors, strict=True):
        for _ in range(1 if is_regression else 12):  # Newton's method.
            field = weights.float() @ design
            fitted = field if is_regression else field.sigmoid()
            curvature = 1.0 if is_regression else (fitted * (1 - fitted)).clamp(min=1e-4)
            slope = (design @ (target - fitted)).double() - ridge @ weights
            covariance = torch.linalg.inv(((design * curvature) @ design.T).double() + ridge)
            step = covariance @ slope
            weights += step if is_regression else step / max(1.0, float(step.abs().max()) / 3)
            if step @ slope < 0.1:
                break
        error += covariance.diagonal().sqrt()
    outputs = values.float() @ design
    if is_regression:
        errors *= (targets - outputs).std()
    elif len(targets) > 1:
        outputs = torch.nn.functional.logsigmoid(outputs)  # Their softmax rescales the chances to a sum of one.
    z = (values / errors).abs().amax(0)[1:]
    return Fit(outputs, _residual(outputs, targets, is_regression)), Coefficients(values, z)


def fit_network(
    inputs: Tensor, base: Fit, targets: Tensor, outcome: Outcome, subjects: np.ndarray, random: np.random.Generator
) -> tuple[Fit, Tensor]:
    """Train networks on inputs (inputs, samples) to correct `base`, each scored on samples that it did not see.

    Returns the corrected fit, or `base` where the correction does not validate, and the last hidden layer's signals.
    """
    device, samples = inputs.device, inputs.shape[1]
    held_out = torch.as_tensor(held_out_masks(outcome, subjects, FOLDS, 1, random), device=device)[:, None]
    folds, seeds = len(held_out), random.integers(2**31, size=len(held_out) + 1).tolist()
    # In regression the network learns the base's errors at unit scale, however small they have become.
    unit = float((targets - base.outputs).std().clamp(min=1e-6)) if outcome.is_regression else 1.0
    scaled, offset = targets / unit, base.outputs / unit
    table = torch.cat([inputs, standardised(base.outputs)]).T.contiguous()
    loss = squared_error if outcome.is_regression else cross_entropy
    start = Networks.random((table.shape[1], *HIDDEN, len(targets)), "silu", seeds[1:], device)
    start.layers[-1].weight.mul_(0.1)
    strength = torch.full((folds,), 0.2 / samples**0.5, device=device)
    networks = train(
        start,
        Samples(
            table,
            scaled.expand(folds, -1, -1),
            ~held_out / (~held_out).sum(2, keepdim=True),
            offset=offset.expand(folds, -1, -1),
        ),
        loss,
        Adam(0.02),
        Schedule(STEPS, 384, free_steps=STEPS // 6),
        [GroupL1(strength), L2(strength / 20, 1), L2(strength / 20, 2)],
        seed=seeds[0],
    ).networks
    corrections, signals = [], []
    for block, own in zip(table.split(8192), held_out.split(8192, 2), strict=True):
        forward = networks.forward(block)
        corrections.append((forward.outputs * own).sum(0))
        signals.append(forward.signals[-1][0])
    # The held-out samples also say how much of the correction to trust.
    trust = torch.linspace(0, 1, 5, device=device)[:, None, None]
    outputs = offset + trust * torch.cat(corrections, 1)
    best = loss(outputs, scaled[None], table.new_full((1, 1, samples), 1 / samples))[0].argmin()
    fit = Fit(outputs[best] * unit, _residual(outputs[best] * unit, targets, outcome.is_regression))
    return fit, torch.cat(signals, 1)
