"""A LASSO network of the features that the search found in curves and products.

The search's terms show which features act together, but only sketch how. The network learns the whole shape, such as
a ring, and its prediction becomes one more term. It is trained only where the search has found such features.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from markersift.design import Design
from markersift.methods.seeds import draw_seeds
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2, GroupL1
from markersift.network.training import Samples, Schedule, train
from markersift.units import JointEffect

_HIDDEN = (32, 16)
# A network is trained for each fold. One depends much on its starting weights, and the mean of a few does not.
_FOLDS = 5
# A step for every two samples, within these limits. Long runs take smaller steps.
_FEWEST_STEPS = 200
_MOST_STEPS = 2500
_LONG_RUN = 1000
_SHORT_RUN_RATE = 0.02
_LONG_RUN_RATE = 0.01
_BATCH_SIZE = 256
# The penalties wait for one step in this many, so that inputs which act only together can get a foothold.
_STEPS_A_FREE_STEP = 5
# The group LASSO's strength is this over √subjects, a share of the noise's own gradient. The ridge's is over subjects.
_GROUP_LASSO = 1 / 8
_WEIGHT_DECAY = 1 / 2
# A network that has learned next to nothing is not magnified further than this.
_LEAST_SPREAD = 0.05


def _train(Z: NDArray, design: Design, training: NDArray, device: str, random: np.random.Generator) -> Networks:
    """A network for each row of the masks `training`."""
    count = len(training)
    place = torch.device(device)
    inputs = torch.as_tensor(np.ascontiguousarray(Z), dtype=torch.float32, device=place)
    targets = torch.as_tensor(design.outcome.targets(), device=place).expand(count, -1, -1)
    weights = inputs.new_tensor(training / training.sum(1, keepdims=True))[:, None]

    batch_seed, *network_seeds = draw_seeds(random, count + 1)
    steps = int(np.clip(len(Z) / 2, _FEWEST_STEPS, _MOST_STEPS))
    per_subject = inputs.new_full((count,), 1 / design.n_subjects)
    weight_decays = [L2(_WEIGHT_DECAY * per_subject, layer) for layer in range(len(_HIDDEN) + 1)]
    return train(
        Networks.random((Z.shape[1], *_HIDDEN, design.outcome.n_network_outputs), "silu", network_seeds, place),
        Samples(inputs, targets, weights),
        LIKELIHOODS[design.outcome.likelihood].loss,
        Adam(_SHORT_RUN_RATE if steps < _LONG_RUN else _LONG_RUN_RATE),
        Schedule(steps, _BATCH_SIZE, free_steps=steps // _STEPS_A_FREE_STEP),
        [GroupL1(_GROUP_LASSO * per_subject.sqrt()), *weight_decays],
        seed=batch_seed,
    ).networks


def fit_joint_effects(
    Z: NDArray, design: Design, features: NDArray, device: str, random: np.random.Generator
) -> tuple[list[JointEffect], NDArray]:
    """A term for each of the outcome's targets, on some `features` of standardised Z (samples, features).

    Also gives their values, of shape (terms, samples), each from the network that did not train on that sample.
    """
    held_out = design.folds(_FOLDS, 1, random)
    layers = _train(Z[:, features], design, ~held_out, device, random).layers
    weights = [layer.weight.cpu().numpy() for layer in layers]
    biases = [layer.bias.cpu().numpy() for layer in layers]
    outcome = design.outcome
    effects = [JointEffect(features, weights, biases, outcome.link, row) for row in range(outcome.n_network_outputs)]
    values = np.array([(effect.by_network(Z.T) * held_out).sum(0) for effect in effects])
    scales = 1 / values.std(1).clip(_LEAST_SPREAD)
    scaled = [effect._replace(scale=float(scale)) for effect, scale in zip(effects, scales, strict=True)]
    return scaled, values * scales[:, None]
