"""Optimisers: immutable settings, with their state held by the training loop.

Each proposes a direction and a step size. The loop moves against the direction, then lets the penalties shrink the
weights by the same step size, so every optimiser can reach exact zeros.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

State = dict[str, Tensor]


class Slope(NamedTuple):
    """Where the networks stand. What includes the penalties is a function, since few optimisers need it."""

    step: int
    gradient: Tensor
    total_gradient: Callable[[], Tensor]
    total_loss: Callable[[], Tensor]


class Optimiser(Protocol):
    """Every tensor of a state has the networks as its first dimension."""

    def start(self, parameters: Tensor) -> State:
        """The state before the first step."""

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        """Update `state`, and give a direction and a step size that broadcast to (networks, parameters)."""


@dataclass(frozen=True)
class BoldDriver:
    """Gradient descent whose rate follows Torstensson's equation 22, with `decay` as its gamma."""

    rate: float = 0.3
    decay: float = 0.7

    def start(self, parameters: Tensor) -> State:
        column = parameters[:, :1]
        return {"rate": torch.full_like(column, self.rate), "loss": torch.full_like(column, torch.inf)}

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        loss = slope.total_loss().unsqueeze(1)
        if slope.step:
            state["rate"] *= torch.where(loss >= state["loss"], self.decay, 1 + (1 - self.decay) / 10)
        state["loss"] = loss
        return slope.gradient, state["rate"]


@dataclass(frozen=True)
class Rprop:
    """Each weight moves by its own distance, which grows while its gradient keeps its sign and halves at a turn."""

    rate: float = 0.01
    largest: float = 0.1

    def start(self, parameters: Tensor) -> State:
        return {"distance": torch.full_like(parameters, self.rate), "sign": torch.zeros_like(parameters)}

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        gradient = slope.total_gradient()
        agreement = gradient.sign() * state["sign"]
        state["distance"] *= torch.where(agreement < 0, 0.5, 1 + 0.2 * agreement)
        state["distance"].clamp_(1e-6, max(self.largest, self.rate))
        state["sign"] = gradient.sign() * (agreement >= 0)
        # The step size at which the error's and the penalties' gradients together move a weight by its distance.
        return slope.gradient, state["distance"] / (gradient.abs() + 1e-6 * slope.gradient.abs() + 1e-12)


@dataclass(frozen=True)
class Adam:
    """Kingma and Ba's optimiser."""

    rate: float = 0.01
    momentum: float = 0.9
    memory: float = 0.999

    def start(self, parameters: Tensor) -> State:
        return {"mean": torch.zeros_like(parameters), "square": torch.zeros_like(parameters)}

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        # These weights keep both averages free of the bias towards their zero start.
        recent, slow = ((1 - keep) / (1 - keep ** (slope.step + 1)) for keep in (self.momentum, self.memory))
        state["mean"].lerp_(slope.gradient, recent)
        state["square"].mul_(1 - slow).addcmul_(slope.gradient, slope.gradient, value=slow)
        return state["mean"], (state["square"] + 1e-16).rsqrt_().mul_(self.rate)


OPTIMISERS: dict[str, Callable[..., Optimiser]] = {"adam": Adam, "bold-driver": BoldDriver, "rprop": Rprop}
