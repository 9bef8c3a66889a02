"""Noda's method: train a network behind auxiliary weights that follow its input gradients.

On many inputs the method runs in rounds. A scout network anneals the weights of all inputs down to a shortlist. The
main network then trains behind fresh weights on the shortlist and on what earlier rounds kept. The next scout starts
again from all inputs, to learn what the main network left unexplained, so an input that was lost can return.

The method controls no error rate, so its thresholds bear only on what is found and on the time that takes.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.design import Design
from markersift.methods.auxiliary_history import Epoch, History, ScaledSamples
from markersift.methods.auxiliary_scout import SHORTLIST, scout
from markersift.methods.auxiliary_setup import AuxiliaryWeightSettings, Setup
from markersift.methods.scaling import Scaling
from markersift.methods.seeds import draw_seed
from markersift.network.gates import LoopGate
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L1
from markersift.network.training import Samples, Schedule, train
from markersift.outcomes import Outcome
from markersift.progress import Progress, part

KEPT_WEIGHT = 0.1
"""An input whose weight ends at this or more is selected, and stays for the next round."""

# Scouts of different rounds may each find a part of a set that only works whole, so each one's best few stay for good.
_FAVOURITES = 8
# A scout's very best may be a part of such a set, too weak for the main network to keep. The next scout takes so many
# as known, which shows their partners. More would mostly be noise, and distract it.
_LEADS = 3
# Saves time: above this training score, nothing is left for another scout to explain.
_NEAR_PERFECT_SCORE = 0.99

# The main network trains a quarter of its steps unpenalised, to learn the inputs that act only together.
_FREE_STEPS_DIVISOR = 4
# Its later layers have an L1 penalty this many times weaker than the first layer's.
_LATER_L1_DIVISOR = 10


class AuxiliaryWeightResult(NamedTuple):
    """Arrays have the shape (features,). `survival` is the longest that each feature lasted in a scout."""

    weights: NDArray
    survival: NDArray
    varies: NDArray
    history: list[Epoch]


def _run_rounds(setup: Setup, progress: Progress) -> tuple[Tensor, Tensor]:
    """Each input's final weight, and the longest that it lasted in a scout."""
    rounds = setup.settings.rounds
    survival = torch.zeros(setup.n_features, device=setup.device)
    if setup.n_features <= SHORTLIST or not rounds:
        every_input = torch.arange(setup.n_features, device=setup.device)
        return _train_main(setup, every_input, progress), survival

    weights = torch.zeros(setup.n_features, device=setup.device)
    favourites: list[Tensor] = []
    for index in range(rounds):
        setup.history.round = index + 1
        round_progress = part(progress, index, rounds)
        kept = (weights >= KEPT_WEIGHT).nonzero()[:, 0]
        leads = [best[:_LEADS] for best in favourites[-1:]]
        shortlist = scout(setup, torch.cat([kept, *leads]).unique(), part(round_progress, 0, 2))
        survival = torch.maximum(survival, shortlist.survival)
        columns = torch.cat([shortlist.columns, *favourites, kept]).unique()
        favourites.append(shortlist.columns[:_FAVOURITES])
        weights = torch.zeros_like(weights)
        weights[columns] = _train_main(setup, columns, part(round_progress, 1, 2))
        if setup.history.epochs[-1].training_score > _NEAR_PERFECT_SCORE:
            break
    return weights, survival


def _train_main(setup: Setup, columns: Tensor, progress: Progress) -> Tensor:
    """Train the main network on some columns, leave its outputs as the sets' offsets, and give the weights."""
    settings = setup.settings
    network = setup.new_network(len(columns), settings.hidden, settings.activation, first_gain=1.0)
    # Updated from the start, the weights of the first inputs learned would starve the rest.
    gate = LoopGate(setup.new_gate(columns, quantile=1.0), waiting=settings.steps // 2)
    sets = [samples._replace(offset=None) for samples in setup.narrowed(columns)]
    strength = torch.tensor([settings.l1], device=setup.device)
    later_penalties = [L1(strength / _LATER_L1_DIVISOR, layer) for layer in range(1, len(network.layers))]
    free_steps = settings.steps // _FREE_STEPS_DIVISOR

    def on_step(step: int, current: Networks) -> None:
        setup.history.record("main", current, gate, sets, is_last=step == settings.steps)
        progress(step / settings.steps)

    network = train(
        network,
        Samples.whole(*sets[0]),
        settings.loss,
        Adam(settings.learning_rate),
        Schedule(settings.steps, settings.batch_size, free_steps=free_steps, exact_zeros=False),
        [L1(strength, 0), *later_penalties],
        gate=gate,
        seed=draw_seed(setup.random),
        on_step=on_step,
    ).networks
    for index, narrow in enumerate(sets):
        outputs = network.forward(narrow.inputs, gate.weights()).outputs[0]
        setup.sets[index] = setup.sets[index]._replace(offset=outputs)
    return gate.weights()[0]


def fit_auxiliary_weights(
    X: NDArray,
    design: Design,
    settings: AuxiliaryWeightSettings,
    device: torch.device,
    random: np.random.Generator,
    progress: Progress,
    validation: tuple[NDArray, Outcome] | None = None,
) -> AuxiliaryWeightResult:
    """Run the method on X, of shape (samples, features).

    `validation` holds other samples and their outcome. They are only scored, for the history.
    """
    scaling = Scaling.of(X)
    varies = scaling.varies

    def scaled(matrix: NDArray, outcome: Outcome) -> ScaledSamples:
        inputs = scaling.apply(matrix).compress(varies, 1)
        targets = outcome.targets(design.outcome.values)
        return ScaledSamples(torch.as_tensor(inputs, device=device), torch.as_tensor(targets, device=device))

    sets = [scaled(X, design.outcome)]
    if validation is not None:
        sets.append(scaled(*validation))
    history = History(LIKELIHOODS[design.outcome.likelihood], len(X), settings.batch_size)
    setup = Setup(sets, design.outcome.n_network_outputs, settings, random, history)
    varying_weights, varying_survival = _run_rounds(setup, progress)

    weights = np.zeros(len(varies))
    weights[varies] = varying_weights.cpu().numpy()
    survival = np.zeros(len(varies))
    survival[varies] = varying_survival.cpu().numpy()
    return AuxiliaryWeightResult(weights, survival, varies, history.epochs)
