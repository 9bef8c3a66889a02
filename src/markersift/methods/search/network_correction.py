"""A LASSO network that learns what the working set's terms miss, of which only what validates is used.

The settings here bear chiefly on power. Each sample is corrected by a network that did not train on it.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from markersift.design import Design
from markersift.methods.seeds import draw_seeds
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.losses import Loss
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2, GroupL1
from markersift.network.standard_scores import standardised
from markersift.network.training import Samples, Schedule, train

_HIDDEN = (48, 16)
_FOLDS = 3
_SCHEDULE = Schedule(steps=300, batch_size=384, free_steps=50)
_LEARNING_RATE = 0.02
# The last layer starts small, so that training starts near the linear model.
_LAST_LAYER_GAIN = 0.1
# The group LASSO's strength is this over √samples, which is how a noise input's gradient shrinks.
_INPUT_PENALTY = 0.2
# The later layers' ridge is this many times weaker. Without it they could grow to undo the first layer's penalty.
_RIDGE_DIVISOR = 20
# The shares of the correction that are tried: none, a quarter and so on to all of it.
_TRUSTED_SHARES = 5
# Saves memory.
_SAMPLES_A_PASS = 8192


class Correction(NamedTuple):
    """Corrected outputs, of shape (outputs, samples), and one network's last hidden layer, (units, samples)."""

    outputs: Tensor
    signals: Tensor


def _train_folds(samples: Samples, n_outputs: int, loss: Loss, random: np.random.Generator) -> Networks:
    """Train a network for each fold of `samples`."""
    rows, n_inputs = samples.inputs.shape
    folds = len(samples.weights)
    device = samples.inputs.device
    order_seed, *network_seeds = draw_seeds(random, folds + 1)
    start = Networks.random((n_inputs, *_HIDDEN, n_outputs), "silu", network_seeds, device)
    start.layers[-1].weight.mul_(_LAST_LAYER_GAIN)
    strength = torch.full((folds,), _INPUT_PENALTY / rows**0.5, device=device)
    ridge = strength / _RIDGE_DIVISOR
    penalties = [GroupL1(strength), L2(ridge, 1), L2(ridge, 2)]
    return train(start, samples, loss, Adam(_LEARNING_RATE), _SCHEDULE, penalties, seed=order_seed).networks


def _held_out_pass(networks: Networks, table: Tensor, held_out: Tensor) -> tuple[Tensor, Tensor]:
    """Each sample's outputs from the network that did not train on it, and the first network's last hidden layer."""
    outputs = []
    signals = []
    for block, is_held_out in zip(table.split(_SAMPLES_A_PASS), held_out.split(_SAMPLES_A_PASS, 2), strict=True):
        forward = networks.forward(block)
        outputs.append(torch.where(is_held_out, forward.outputs, 0).sum(0))
        signals.append(forward.signals[-1][0])
    return torch.cat(outputs, 1), torch.cat(signals, 1)


def _add_trusted_share(offset: Tensor, correction: Tensor, targets: Tensor, loss: Loss) -> Tensor:
    """The offset plus the share of a held-out correction that has the least loss. That may be none of it."""
    samples = offset.shape[1]
    shares = torch.linspace(0, 1, _TRUSTED_SHARES, device=offset.device)
    blends = offset + shares[:, None, None] * correction
    errors, _ = loss(blends, targets[None], offset.new_full((1, 1, samples), 1 / samples))
    return blends[errors.argmin()]


def correct_with_network(
    inputs: Tensor, outputs: Tensor, targets: Tensor, design: Design, random: np.random.Generator
) -> Correction:
    """Train networks on inputs (inputs, samples) to correct a model's outputs (outputs, samples)."""
    likelihood = LIKELIHOODS[design.outcome.likelihood]
    scale = likelihood.correction_scale(outputs, targets)
    scaled_targets = targets / scale
    offset = outputs / scale
    table = torch.cat([inputs, standardised(outputs)]).T.contiguous()

    held_out = torch.as_tensor(design.folds(_FOLDS, 1, random), device=inputs.device)[:, None]
    folds = len(held_out)
    training = ~held_out
    samples = Samples(
        table,
        scaled_targets.expand(folds, -1, -1),
        training / training.sum(2, keepdim=True),
        offset=offset.expand(folds, -1, -1),
    )
    networks = _train_folds(samples, design.outcome.n_network_outputs, likelihood.loss, random)
    correction, signals = _held_out_pass(networks, table, held_out)
    corrected = _add_trusted_share(offset, correction, scaled_targets, likelihood.loss)
    return Correction(corrected * scale, signals)
