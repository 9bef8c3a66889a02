"""A scout: a network whose auxiliary weights anneal many inputs down to a shortlist for the main network."""

from typing import NamedTuple

import torch
from torch import Tensor

from markersift.methods.auxiliary_setup import Setup
from markersift.methods.seeds import draw_seed
from markersift.network.gates import AuxiliaryWeightGate, LoopGate
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2
from markersift.network.training import Samples, Schedule, train
from markersift.progress import Progress

SHORTLIST = 24
"""A scout ends with this many new inputs. A table with no more than that needs no scout."""

# A scout has one wide layer, whose weights start small.
_HIDDEN = (256,)
_FIRST_GAIN = 0.1
# Its gate measures contributions against this quantile, not the largest, which gives weak inputs longer to show.
_QUANTILE = 0.8
# The paper's useful weights outgrow the invalidator's thresholds. Ours are capped, so it would close even the best
# inputs a third of the time, and hide the pairs among them. After the first scout, which takes the strong inputs,
# it therefore spares this share.
_SPARED = 0.5
# After each stage of this many steps, this share of its inputs goes on. Longer stages and a higher share are slower.
_STAGE_STEPS = 100
_SURVIVAL = 0.8
# Its weight decay where it has as many inputs as samples, or more.
_DECAY = 0.01

# Inputs that are already known pass the gate always open, and at this weight, since the paper's weights have no cap.
# The units then bend in those inputs, and a partner of theirs shows almost as an effect of its own would.
_KNOWN_WEIGHT = 10.0

# A pair's signal among p inputs falls as samples ÷ √p. With fewer samples than this many times √p a scout only
# memorises, so the inputs are first cut to that number by their covariance with the residual.
_SAMPLES_A_ROOT_OF_INPUTS = 10
# So many inputs cost little, and are never cut.
_LEAST_CAPACITY = 400


class Shortlist(NamedTuple):
    """The columns that a scout ends with, best first, and how long each of all the inputs lasted."""

    columns: Tensor
    survival: Tensor


def scout(setup: Setup, known: Tensor, progress: Progress) -> Shortlist:
    """Find the inputs, besides those at the positions `known`, that best explain what the offsets leave."""
    live, survival = _screen(setup, known)
    n_candidates = len(live)
    network = setup.new_network(len(known) + n_candidates, _HIDDEN, "hyperbola", _FIRST_GAIN)
    gate = setup.new_gate(live, _QUANTILE, _SPARED if len(known) else 0.0)
    stage = 0
    while len(live) > SHORTLIST:
        network = _train_stage(setup, network, gate, known, live)
        stage += 1
        # Half a weight orders the inputs that fall in one stage, and never reaches the next stage.
        survival[live] = stage + gate.weights / 2
        survivors = max(SHORTLIST, int(_SURVIVAL * len(live)))
        kept = gate.weights.argsort(descending=True, stable=True)[:survivors]
        known_weights, live_weights = network.layers[0].weight.split([len(known), len(live)], 2)
        network = network.with_first_layer(torch.cat([known_weights, live_weights[:, :, kept]], 2))
        gate.keep(kept)
        live = live[kept]
        progress(1 - len(live) / n_candidates)
    return Shortlist(live, survival)


def _screen(setup: Setup, known: Tensor) -> tuple[Tensor, Tensor]:
    """The columns that a scout starts with, and for all inputs a survival below that of the first stage."""
    every_input = torch.arange(setup.n_features, device=setup.device)
    candidates = every_input[~torch.isin(every_input, known)]
    capacity = max((setup.n_samples // _SAMPLES_A_ROOT_OF_INPUTS) ** 2, _LEAST_CAPACITY)
    survival = torch.zeros(setup.n_features, device=setup.device)
    if len(candidates) <= capacity:
        return candidates, survival

    samples = Samples.whole(*setup.sets[0])
    outputs = samples.offset
    if outputs is None:
        outputs = samples.inputs.new_zeros(1, setup.n_outputs, setup.n_samples)
    _, residuals = setup.settings.loss(outputs, samples.targets, samples.weights)
    covariances = (residuals[0] @ samples.inputs).norm(dim=0)[candidates]
    best_first = candidates[covariances.argsort(descending=True, stable=True)]
    survival[best_first] = torch.linspace(1, 0, len(best_first), device=setup.device)
    return best_first[:capacity], survival


def _train_stage(setup: Setup, network: Networks, gate: AuxiliaryWeightGate, known: Tensor, live: Tensor) -> Networks:
    """Train a scout whose inputs are the known ones and then the live ones, which alone are behind the gate."""
    settings = setup.settings
    sets = setup.narrowed(torch.cat([known, live]))
    loop_gate = LoopGate(gate, fixed=torch.full((len(known),), _KNOWN_WEIGHT, device=setup.device))
    # The largest eigenvalue that noise gives the inputs' products with the residual grows as this root.
    noise_level = min(len(live) / setup.n_samples, 1) ** 0.5
    decay = torch.tensor([_DECAY * noise_level], device=setup.device)
    return train(
        network,
        Samples.whole(*sets[0]),
        settings.loss,
        Adam(settings.learning_rate),
        Schedule(_STAGE_STEPS, settings.batch_size, exact_zeros=False),
        [L2(decay, 0), L2(decay, 1)],
        gate=loop_gate,
        seed=draw_seed(setup.random),
        on_step=lambda _, current: setup.history.record("scout", current, loop_gate, sets),
    ).networks
