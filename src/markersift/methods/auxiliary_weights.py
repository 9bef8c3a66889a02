"""Noda's method: train a network behind auxiliary weights that follow its input gradients.

On many inputs the method runs in rounds. A scout network anneals the weights of all inputs down to a shortlist. The
main network then trains behind fresh weights on the shortlist and on what earlier rounds kept. The next scout starts
again from all inputs, to learn what the main network left unexplained, so an input that was lost can return.

The method controls no error rate, so its thresholds bear only on what is found and on the time that takes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.design import Design
from markersift.methods.auxiliary_history import Epoch, History, ScaledSamples
from markersift.methods.scaling import Scaling
from markersift.methods.seeds import draw_seed
from markersift.network.gates import AuxiliaryWeightGate, LoopGate
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.losses import Loss
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L1, L2
from markersift.network.training import Samples, Schedule, train
from markersift.outcomes import Outcome
from markersift.progress import Progress, part

KEPT_WEIGHT = 0.1
"""An input whose weight ends at this or more is selected, and stays for the next round."""

# A scout ends with this many inputs. A table with no more than that needs no scout.
_SHORTLIST = 24
# Scouts of different rounds may each find a part of a set that only works whole, so each one's best few stay for good.
_FAVOURITES = 8
# Saves time: above this training score, nothing is left for another scout to explain.
_NEAR_PERFECT_SCORE = 0.99

# A scout has one wide layer, whose weights start small.
_SCOUT_HIDDEN = (256,)
_SCOUT_FIRST_GAIN = 0.1
# Its gate measures contributions against this quantile, not the largest, which gives weak inputs longer to show.
_SCOUT_QUANTILE = 0.8
# After each stage of this many steps, this share of its inputs goes on. Longer stages and a higher share are slower.
_SCOUT_STAGE_STEPS = 100
_SCOUT_SURVIVAL = 0.8
# Its weight decay where it has as many inputs as samples, or more.
_SCOUT_DECAY = 0.01

# The main network trains a quarter of its steps unpenalised, to learn the inputs that act only together.
_FREE_STEPS_DIVISOR = 4
# Its later layers have an L1 penalty this many times weaker than the first layer's.
_LATER_L1_DIVISOR = 10


@dataclass(frozen=True)
class AuxiliaryWeightSettings:
    """`AuxiliaryWeightSelector`'s parameters, with every automatic choice made."""

    hidden: tuple[int, ...]
    activation: str
    loss: Loss
    rounds: int
    steps: int
    learning_rate: float
    l1: float
    weight_l1: float
    update_rate: float
    batch_size: int
    batches_per_update: int
    invalidator: bool


class AuxiliaryWeightResult(NamedTuple):
    """Arrays have the shape (features,). `survival` is the longest that each feature lasted in a scout."""

    weights: NDArray
    survival: NDArray
    varies: NDArray
    history: list[Epoch]


class _Rounds:
    """One fit's state. `sets` are the training set and any validation set, offset by the last main network."""

    def __init__(
        self,
        sets: list[ScaledSamples],
        outcome: Outcome,
        settings: AuxiliaryWeightSettings,
        random: np.random.Generator,
    ) -> None:
        self.sets = sets
        self.settings = settings
        self.random = random
        self.n_samples, self.n_features = sets[0].inputs.shape
        self.n_outputs = outcome.n_network_outputs
        self.device = sets[0].inputs.device
        self.history = History(LIKELIHOODS[outcome.likelihood], self.n_samples, settings.batch_size)

    def run(self, progress: Progress) -> tuple[Tensor, Tensor]:
        """Each input's final weight, and the longest that it lasted in a scout."""
        survival = torch.zeros(self.n_features, device=self.device)
        if self.n_features <= _SHORTLIST or not self.settings.rounds:
            every_input = torch.arange(self.n_features, device=self.device)
            return self._train_main(every_input, progress), survival

        weights = torch.zeros(self.n_features, device=self.device)
        favourites: list[Tensor] = []
        for index in range(self.settings.rounds):
            self.history.round = index + 1
            round_progress = part(progress, index, self.settings.rounds)
            shortlist, lasted = self._scout(part(round_progress, 0, 2))
            survival = torch.maximum(survival, lasted)
            kept = (weights >= KEPT_WEIGHT).nonzero()[:, 0]
            columns = torch.cat([shortlist, *favourites, kept]).unique()
            favourites.append(shortlist[:_FAVOURITES])
            weights = torch.zeros_like(weights)
            weights[columns] = self._train_main(columns, part(round_progress, 1, 2))
            if self.history.epochs[-1].training_score > _NEAR_PERFECT_SCORE:
                break
        return weights, survival

    def _new_network(self, columns: Tensor, hidden: tuple[int, ...], activation: str, first_gain: float) -> Networks:
        widths = (len(columns), *hidden, self.n_outputs)
        return Networks.random(widths, activation, [draw_seed(self.random)], self.device, first_gain)

    def _new_gate(self, columns: Tensor, quantile: float) -> AuxiliaryWeightGate:
        gate = AuxiliaryWeightGate(
            self.n_features,
            update_rate=self.settings.update_rate,
            batches_per_update=self.settings.batches_per_update,
            quantile=quantile,
            l1=self.settings.weight_l1,
            invalidator=self.settings.invalidator,
            random_state=draw_seed(self.random),
        ).to(self.device)
        gate.keep(columns)
        return gate

    def _narrowed(self, columns: Tensor) -> list[ScaledSamples]:
        return [samples._replace(inputs=samples.inputs.index_select(1, columns)) for samples in self.sets]

    def _scout(self, progress: Progress) -> tuple[Tensor, Tensor]:
        """Anneal all inputs down to the shortlist, best first. Also gives how long each input lasted."""
        live = torch.arange(self.n_features, device=self.device)
        network = self._new_network(live, _SCOUT_HIDDEN, "hyperbola", _SCOUT_FIRST_GAIN)
        gate = self._new_gate(live, _SCOUT_QUANTILE)
        survival = torch.zeros(self.n_features, device=self.device)
        stage = 0
        while len(live) > _SHORTLIST:
            network = self._train_scout_stage(network, gate, live)
            stage += 1
            # Half a weight orders the inputs that fall in one stage, and never reaches the next stage.
            survival[live] = stage + gate.weights / 2
            survivors = max(_SHORTLIST, int(_SCOUT_SURVIVAL * len(live)))
            kept = gate.weights.argsort(descending=True, stable=True)[:survivors]
            live = live[kept]
            network = network.with_first_layer(network.layers[0].weight[:, :, kept])
            gate.keep(kept)
            progress(1 - len(live) / self.n_features)
        return live, survival

    def _train_scout_stage(self, network: Networks, gate: AuxiliaryWeightGate, live: Tensor) -> Networks:
        sets = self._narrowed(live)
        # The largest eigenvalue that noise gives the inputs' products with the residual grows as this root.
        noise_level = min(len(live) / self.n_samples, 1) ** 0.5
        decay = torch.tensor([_SCOUT_DECAY * noise_level], device=self.device)
        return train(
            network,
            Samples.whole(*sets[0]),
            self.settings.loss,
            Adam(self.settings.learning_rate),
            Schedule(_SCOUT_STAGE_STEPS, self.settings.batch_size, exact_zeros=False),
            [L2(decay, 0), L2(decay, 1)],
            gate=LoopGate(gate),
            seed=draw_seed(self.random),
            on_step=lambda _, current: self.history.record("scout", current, gate, sets),
        ).networks

    def _train_main(self, columns: Tensor, progress: Progress) -> Tensor:
        """Train the main network on some columns, leave its outputs as the sets' offsets, and give the weights."""
        settings = self.settings
        network = self._new_network(columns, settings.hidden, settings.activation, first_gain=1.0)
        gate = self._new_gate(columns, quantile=1.0)
        sets = [samples._replace(offset=None) for samples in self._narrowed(columns)]
        strength = torch.tensor([settings.l1], device=self.device)
        later_penalties = [L1(strength / _LATER_L1_DIVISOR, layer) for layer in range(1, len(network.layers))]
        free_steps = settings.steps // _FREE_STEPS_DIVISOR

        def on_step(step: int, current: Networks) -> None:
            self.history.record("main", current, gate, sets, is_last=step == settings.steps)
            progress(step / settings.steps)

        network = train(
            network,
            Samples.whole(*sets[0]),
            settings.loss,
            Adam(settings.learning_rate),
            Schedule(settings.steps, settings.batch_size, free_steps=free_steps, exact_zeros=False),
            [L1(strength, 0), *later_penalties],
            # Updated from the start, the weights of the first inputs learned would starve the rest.
            gate=LoopGate(gate, waiting=settings.steps // 2),
            seed=draw_seed(self.random),
            on_step=on_step,
        ).networks
        for index, narrow in enumerate(sets):
            outputs = network.forward(narrow.inputs, gate.weights[None]).outputs[0]
            self.sets[index] = self.sets[index]._replace(offset=outputs)
        return gate.weights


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
    rounds = _Rounds(sets, design.outcome, settings, random)
    varying_weights, varying_survival = rounds.run(progress)

    weights = np.zeros(len(varies))
    weights[varies] = varying_weights.cpu().numpy()
    survival = np.zeros(len(varies))
    survival[varies] = varying_survival.cpu().numpy()
    return AuxiliaryWeightResult(weights, survival, varies, rounds.history.epochs)
