"""The one training loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import torch
from torch import Tensor

from markersift.errors import DivergenceError
from markersift.network.losses import Loss
from markersift.network.model import Networks, Pass
from markersift.network.optimisers import Optimiser, Slope
from markersift.network.penalties import Penalty

CHECK_EVERY = 25
Batched = TypeVar("Batched", "Networks", "Samples", Penalty)


class Stop(StrEnum):
    """Why a network's training ended."""

    STEP_LIMIT = "step limit"
    CONVERGED = "converged"
    LOW_LOSS = "low loss"


@dataclass(frozen=True)
class Samples:
    """One table, and each network's view of it.

    Attributes
    ----------
    inputs : Tensor of shape (samples, inputs)
    targets : Tensor of shape (networks, outputs, samples)
    weights : Tensor of shape (networks, 1, samples)
        Each row sums to one. A zero holds that sample out of that network's training.
    scale, centre : Tensor of shape (networks, inputs), optional
        A network sees (inputs − centre) × scale. A zero scale removes that input from that network.
    offset : Tensor of shape (networks, outputs, samples), optional
        Added to the outputs, so that a network learns only what another model left unexplained.
    """

    inputs: Tensor
    targets: Tensor
    weights: Tensor
    scale: Tensor | None = None
    centre: Tensor | None = None
    offset: Tensor | None = None

    @classmethod
    def whole(cls, inputs: Tensor, targets: Tensor, offset: Tensor | None = None) -> "Samples":
        """Every sample at equal weight, for one network. `targets` and `offset` have the shape (outputs, samples)."""
        weights = inputs.new_full((1, 1, len(inputs)), 1 / len(inputs))
        return cls(inputs, targets[None], weights, offset=None if offset is None else offset[None])

    def rows(self, rows: Tensor) -> "Samples":
        """Some of the samples, weighted so that their error estimates that of all."""
        weights = self.weights[..., rows] * (len(self.inputs) / len(rows))
        inputs, targets = self.inputs.index_select(0, rows), self.targets[..., rows]
        offset = None if self.offset is None else self.offset[..., rows]
        return Samples(inputs, targets, weights, self.scale, self.centre, offset)


@dataclass(frozen=True)
class Schedule:
    """How long to train, and on what.

    Attributes
    ----------
    steps : int
        The most steps to take.
    batch_size : int or None
        Samples a step. None takes all.
    free_steps : int
        Steps before the penalties start. Applied from the first, they remove inputs that act only together before
        the network has learned them.
    tolerance : float
        A network stops when its penalised loss changes by less than this share in 25 steps.
    low_loss : float
        A network stops when its penalised loss is below this.
    exact_zeros : bool
        Apply penalties by proximal steps. If False, their gradients are added, as in Torstensson's equation 26.
    """

    steps: int
    batch_size: int | None = None
    free_steps: int = 0
    tolerance: float = 0.0
    low_loss: float = 0.0
    exact_zeros: bool = True


class Gate(Protocol):
    """Factors on the inputs that change as training goes on. Gated networks train to the step limit together."""

    def values(self) -> Tensor:
        """The factors for the next step, of shape (networks, inputs)."""

    def observe(self, networks: Networks, forward: Pass) -> None:
        """Learn from a step's forward pass."""


class Training(NamedTuple):
    """The trained networks, and for each the steps that it took and why it stopped."""

    networks: Networks
    steps: list[int]
    stops: list[Stop]


def take(batched: Batched, chosen: Tensor) -> Batched:
    """Copy the part of `Networks`, `Samples` or a `Penalty` that belongs to some of the networks."""
    values: dict[str, Any] = {field.name: getattr(batched, field.name) for field in fields(batched)}
    values |= {name: value[chosen] for name, value in values.items() if isinstance(value, Tensor) and name != "inputs"}
    return replace(batched, **values)


def _batches(samples: Samples, size: int | None, seed: int) -> Iterator[Tensor | None]:
    """Endless rows of shuffled epochs, or None for all rows at once."""
    count = len(samples.inputs)
    generator = torch.Generator().manual_seed(seed)
    while True:
        if size is None or size >= count:
            yield None
        else:
            yield from (
                torch.randperm(count, generator=generator).to(samples.inputs.device).tensor_split(-(-count // size))
            )


def _total_loss(error: Tensor, networks: Networks, penalties: Sequence[Penalty]) -> Tensor:
    return sum((penalty.value(networks.layers[penalty.layer].weight) for penalty in penalties), error)


def _total_gradient(gradient: Tensor, networks: Networks, penalties: Sequence[Penalty]) -> Tensor:
    if penalties:
        gradient = gradient.clone()
        layers = networks.split(gradient)
        for penalty in penalties:
            layers[penalty.layer].weight.add_(penalty.gradient(networks.layers[penalty.layer].weight))
    return gradient


def _move(networks: Networks, direction: Tensor, size: Tensor, penalties: Sequence[Penalty]) -> None:
    networks.parameters.addcmul_(direction, size, value=-1)
    if penalties:
        sizes = networks.split(size.expand_as(networks.parameters))
        for penalty in penalties:
            penalty.shrink(networks.layers[penalty.layer].weight, sizes[penalty.layer].weight)


def _require_finite(values: Tensor, step: int) -> None:
    if not values.isfinite().all():
        raise DivergenceError(f"Training diverged: the loss was not finite by step {step}. Lower the learning rate.")


@torch.no_grad()
def train(
    start: Networks,
    samples: Samples,
    loss: Loss,
    optimiser: Optimiser,
    schedule: Schedule,
    penalties: Sequence[Penalty] = (),
    gate: Gate | None = None,
    seed: int = 0,
    on_step: Callable[[int, Networks], None] | None = None,
) -> Training:
    """Train a batch of networks, each exactly as it would train alone.

    A network that stops early leaves the batch, so the others go faster. `seed` orders the samples, and
    `on_step(steps taken, networks still training)` is called after every step. `start` is left as it was.

    Raises
    ------
    DivergenceError
        If a loss or a weight stops being finite.
    """
    running = torch.arange(len(start), device=start.parameters.device)
    networks, trained = take(start, running), take(start, running)
    steps, stops = [schedule.steps] * len(start), [Stop.STEP_LIMIT] * len(start)
    state = optimiser.start(networks.parameters)
    errors, last = (
        torch.zeros_like(running, dtype=torch.float32),
        torch.full_like(running, torch.inf, dtype=torch.float32),
    )

    for step, rows in zip(range(1, schedule.steps + 1), _batches(samples, schedule.batch_size, seed), strict=False):
        batch = samples if rows is None else samples.rows(rows)
        scale = batch.scale
        if gate is not None:
            scale = gate.values() if scale is None else gate.values() * scale
        forward = networks.forward(batch.inputs, scale, batch.centre)
        outputs = forward.outputs if batch.offset is None else forward.outputs + batch.offset
        error, output_gradient = loss(outputs, batch.targets, batch.weights)
        gradient = networks.backward(forward, output_gradient)
        if gate is not None:
            gate.observe(networks, forward)

        acting = penalties if step > schedule.free_steps else ()
        by_gradient, by_shrinking = ((), acting) if schedule.exact_zeros else (acting, ())
        gradient = _total_gradient(gradient, networks, by_gradient)
        slope = Slope(
            step - 1,
            gradient,
            partial(_total_gradient, gradient, networks, by_shrinking),
            partial(_total_loss, error, networks, acting),
        )
        _move(networks, *optimiser.propose(state, slope), by_shrinking)
        errors += error
        if on_step is not None:
            on_step(step, networks)
        if step % CHECK_EVERY:
            continue

        level = _total_loss(errors / CHECK_EVERY, networks, penalties)
        _require_finite(level, step)
        low, flat = level < schedule.low_loss, (level - last).abs() < schedule.tolerance * level
        errors, last, done = torch.zeros_like(errors), level, low | flat
        if gate is None and step > schedule.free_steps and done.any():
            trained.parameters[running] = networks.parameters
            for index, is_low in zip(running[done].tolist(), low[done].tolist(), strict=True):
                steps[index], stops[index] = step, Stop.LOW_LOSS if is_low else Stop.CONVERGED
            networks, samples = take(networks, ~done), take(samples, ~done)
            penalties = [take(penalty, ~done) for penalty in penalties]
            state = {name: value[~done] for name, value in state.items()}
            running, errors, last = running[~done], errors[~done], last[~done]
            if not len(running):
                break

    trained.parameters[running] = networks.parameters
    _require_finite(trained.parameters.sum() + errors.sum(), schedule.steps)
    return Training(trained, steps, stops)
