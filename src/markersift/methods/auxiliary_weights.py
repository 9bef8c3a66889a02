"""Noda's method: train a network behind auxiliary weights that follow its input gradients.

On many inputs the method runs in rounds. A scout network anneals the weights of all inputs down to a shortlist. The
main network then trains behind fresh weights on the shortlist and on what earlier rounds kept. The next scout starts
again from all inputs, to learn what the main network left unexplained, so an input that was lost can return.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.methods.progress import Progress, part
from markersift.network.gates import AuxiliaryWeightGate, LoopGate
from markersift.network.losses import Loss, predicted_classes
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L1, L2
from markersift.network.training import Samples, Schedule, train

SHORTLIST = 24
SCOUT_UNITS = 256
SCOUT_STAGE_STEPS = 100
SCOUT_SURVIVAL = 0.8
SCOUT_DECAY = 0.01
KEPT_WEIGHT = 0.1
_SCORED_ROWS = 3000


@dataclass(frozen=True)
class Settings:
    """`AuxiliaryWeightSelector`'s parameters, with every automatic choice made."""

    hidden: tuple[int, ...]
    activation: str
    loss: Loss
    is_regression: bool
    rounds: int
    steps: int
    rate: float
    l1: float
    weight_l1: float
    update_rate: float
    batch_size: int
    batches_per_update: int
    invalidator: bool


class Table(NamedTuple):
    """Standardised inputs (samples, features), targets (outputs, samples), and the main network's last outputs."""

    inputs: Tensor
    targets: Tensor
    offset: Tensor | None = None


class Epoch(NamedTuple):
    """One line of the history. Scores are accuracy for classes and R² for regression."""

    epoch: float
    round: int
    network: str
    inputs: int
    training_score: float
    validation_score: float


class Result(NamedTuple):
    """Weights of shape (features,), the longest that each feature lasted in a scout, and the history."""

    weights: NDArray
    survival: NDArray
    history: list[Epoch]


def _score(outputs: Tensor, targets: Tensor, is_regression: bool) -> float:
    if is_regression:
        return float(1 - (outputs - targets).square().mean() / targets.var(correction=0))
    return float((predicted_classes(outputs) == predicted_classes(targets[None])).float().mean())


class _Run:
    """One fit: its tables (training first), random stream and history."""

    def __init__(self, tables: list[Table], settings: Settings, random: np.random.Generator) -> None:
        self.tables, self.settings, self.random = tables, settings, random
        self.rows, self.features = tables[0].inputs.shape
        self.device = tables[0].inputs.device
        self.history: list[Epoch] = []
        self.round, self.steps = 1, 0

    def seed(self) -> int:
        return int(self.random.integers(2**31))

    def start(self, columns: Tensor, hidden: tuple[int, ...], activation: str, gain: float) -> Networks:
        widths = (len(columns), *hidden, len(self.tables[0].targets))
        return Networks.random(widths, activation, [self.seed()], self.device, gain)

    def gate(self, columns: Tensor, quantile: float) -> AuxiliaryWeightGate:
        settings = self.settings
        gate = AuxiliaryWeightGate(
            self.features,
            settings.update_rate,
            settings.batches_per_update,
            quantile,
            settings.weight_l1,
            settings.invalidator,
            self.seed(),
        ).to(self.device)
        gate.keep(columns)
        return gate

    def narrowed(self, columns: Tensor, with_offset: bool) -> list[Table]:
        return [
            Table(table.inputs.index_select(1, columns), table.targets, table.offset if with_offset else None)
            for table in self.tables
        ]

    def record(self, name: str, networks: Networks, gate: AuxiliaryWeightGate, tables: list[Table], last: bool) -> None:
        """Count a step, and score the network about once an epoch."""
        self.steps += 1
        steps_an_epoch = -(-self.rows // self.settings.batch_size)
        if self.steps % max(steps_an_epoch, 10) and not last:
            return
        scores = [np.nan, np.nan]
        for index, table in enumerate(tables):
            rows = slice(None, None, 1 if index else -(-self.rows // _SCORED_ROWS))
            outputs = networks.forward(table.inputs[rows], gate.weights[None]).outputs
            outputs = outputs if table.offset is None else outputs + table.offset[:, rows]
            scores[index] = _score(outputs, table.targets[:, rows], self.settings.is_regression)
        self.history.append(Epoch(self.steps / steps_an_epoch, self.round, name, len(gate.weights), *scores))

    def scout(self, progress: Progress) -> tuple[Tensor, Tensor]:
        """Anneal all inputs down to the shortlist, best first. Also gives how long each input lasted."""
        live = torch.arange(self.features, device=self.device)
        networks, gate = self.start(live, (SCOUT_UNITS,), "hyperbola", 0.1), self.gate(live, 0.8)
        survival = torch.zeros(self.features, device=self.device)
        schedule = Schedule(SCOUT_STAGE_STEPS, self.settings.batch_size, exact_zeros=False)
        stage = 0
        while len(live) > SHORTLIST:
            tables = self.narrowed(live, with_offset=True)
            # The largest eigenvalue that noise gives the inputs' products with the residual grows as this root.
            decay = torch.tensor([SCOUT_DECAY * min(len(live) / self.rows, 1) ** 0.5], device=self.device)
            networks = train(
                networks,
                Samples.whole(*tables[0]),
                self.settings.loss,
                Adam(self.settings.rate),
                schedule,
                [L2(decay, 0), L2(decay, 1)],
                LoopGate(gate),
                self.seed(),
                lambda _, current, tables=tables: self.record("scout", current, gate, tables, False),  # type: ignore[misc]
            ).networks
            stage += 1
            survival[live] = stage + gate.weights / 2
            kept = gate.weights.argsort(descending=True, stable=True)[: max(SHORTLIST, int(SCOUT_SURVIVAL * len(live)))]
            live, networks = live[kept], networks.with_first_layer(networks.layers[0].weight[:, :, kept])
            gate.keep(kept)
            progress(1 - len(live) / self.features)
        return live, survival

    def refine(self, columns: Tensor, progress: Progress) -> Tensor:
        """Train the main network on some columns, leave its outputs as the tables' offsets, and give the weights."""
        settings = self.settings
        networks, gate = self.start(columns, settings.hidden, settings.activation, 1.0), self.gate(columns, 1.0)
        tables = self.narrowed(columns, with_offset=False)
        strength = torch.tensor([settings.l1], device=self.device)

        def on_step(step: int, current: Networks) -> None:
            self.record("main", current, gate, tables, step == settings.steps)
            progress(step / settings.steps)

        networks = train(
            networks,
            Samples.whole(*tables[0]),
            settings.loss,
            Adam(settings.rate),
            Schedule(settings.steps, settings.batch_size, free_steps=settings.steps // 4, exact_zeros=False),
            [L1(strength, 0), *(L1(strength / 10, layer) for layer in range(1, len(networks.layers)))],
            # Updated from the start, the weights of the first inputs learned would starve the rest.
            LoopGate(gate, waiting=settings.steps // 2),
            self.seed(),
            on_step,
        ).networks
        self.tables = [
            whole._replace(offset=networks.forward(narrow.inputs, gate.weights[None]).outputs[0])
            for whole, narrow in zip(self.tables, tables, strict=True)
        ]
        return gate.weights


def fit_auxiliary_weights(
    training: Table, validation: Table | None, settings: Settings, random: np.random.Generator, progress: Progress
) -> Result:
    """Run the method. `validation` is only scored, for the history."""
    run = _Run([training] if validation is None else [training, validation], settings, random)
    columns = torch.arange(run.features, device=run.device)
    weights, survival = torch.zeros(run.features, device=run.device), torch.zeros(run.features, device=run.device)
    rounds = settings.rounds if run.features > SHORTLIST else 0
    parts = 2 * max(rounds, 1)
    favourites: list[Tensor] = []
    for index in range(max(rounds, 1)):
        run.round = index + 1
        if rounds:
            shortlist, lasted = run.scout(part(progress, 2 * index, parts))
            survival = torch.maximum(survival, lasted)
            columns = torch.cat([shortlist, *favourites, (weights >= KEPT_WEIGHT).nonzero()[:, 0]]).unique()
            # Scouts of different rounds may each find a part of a set that only works whole.
            favourites.append(shortlist[: SHORTLIST // 3])
        refined = run.refine(columns, part(progress, 2 * index + 1, parts) if rounds else progress)
        weights = torch.zeros_like(weights).index_copy_(0, columns, refined)
        if run.history[-1].training_score > 0.99:  # Nothing is left for another scout to explain.
            break
    return Result(weights.double().cpu().numpy(), survival.cpu().numpy(), run.history)
