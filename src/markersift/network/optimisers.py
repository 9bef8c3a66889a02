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

_BOLD_DRIVER_CAUTION = 10
"""In Torstensson's equation 22, a success raises the rate by a tenth of the share that a failure takes off."""

# RPROP's usual factors of 1.2 and 0.5, and its usual least distance, from which a weight can still speed up again.
_RPROP_GROWTH = 0.2
_RPROP_DECAY = 0.5
_RPROP_LEAST_DISTANCE = 1e-6

# These keep RPROP's step size finite: where the penalties' gradient cancels the error's, and where both are zero.
_RPROP_RELATIVE_EPSILON = 1e-6
_RPROP_EPSILON = 1e-12

_ADAM_EPSILON_SQUARED = 1e-16
"""Adam's usual epsilon of 1e-8, which keeps the step size finite. It is squared because it stands under the root."""


class Slope(NamedTuple):
    """Where the networks stand. What includes the penalties is a function, since few optimisers need it.

    Attributes
    ----------
    step : int
        Steps already taken.
    gradient : Tensor of shape (networks, parameters)
        The gradient to descend. It leaves out the penalties that are applied by proximal steps.
    total_gradient : callable
        Gives the gradient with every penalty, of the same shape.
    total_loss : callable
        Gives the error plus the penalties, of shape (networks,).
    """

    step: int
    gradient: Tensor
    total_gradient: Callable[[], Tensor]
    total_loss: Callable[[], Tensor]


class Optimiser(Protocol):
    """Every tensor of a state has the networks as its first dimension."""

    def start(self, parameters: Tensor) -> State:
        """The state before the first step, for parameters of shape (networks, parameters)."""

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        """Update `state`, and give a direction and a step size that broadcast to (networks, parameters)."""


@dataclass(frozen=True)
class BoldDriver:
    """Gradient descent whose rate follows Torstensson's equation 22.

    Attributes
    ----------
    rate : float
        The learning rate at the start.
    decay : float
        The thesis's gamma, which multiplies the rate after a step that did not lower the loss.
    """

    rate: float = 0.3
    decay: float = 0.7

    def start(self, parameters: Tensor) -> State:
        one_for_each_network = parameters[:, :1]
        return {
            "rate": torch.full_like(one_for_each_network, self.rate),
            "previous_loss": torch.full_like(one_for_each_network, torch.inf),
        }

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        loss = slope.total_loss().unsqueeze(1)
        if slope.step > 0:
            growth = 1 + (1 - self.decay) / _BOLD_DRIVER_CAUTION
            state["rate"] *= torch.where(loss >= state["previous_loss"], self.decay, growth)
        state["previous_loss"] = loss
        return slope.gradient, state["rate"]


@dataclass(frozen=True)
class Rprop:
    """Each weight moves by its own distance, which grows while its gradient keeps its sign and halves at a turn.

    Attributes
    ----------
    rate : float
        Every weight's distance at the start.
    largest : float
        The limit of a distance, unless `rate` is larger.
    """

    rate: float = 0.01
    largest: float = 0.1

    def start(self, parameters: Tensor) -> State:
        return {
            "distance": torch.full_like(parameters, self.rate),
            "previous_sign": torch.zeros_like(parameters),
        }

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        total_gradient = slope.total_gradient()
        # 1 where the gradient kept its sign, −1 where it turned, and 0 where either sign is zero.
        agreement = total_gradient.sign() * state["previous_sign"]
        state["distance"] *= torch.where(agreement < 0, _RPROP_DECAY, 1 + _RPROP_GROWTH * agreement)
        state["distance"].clamp_(_RPROP_LEAST_DISTANCE, max(self.largest, self.rate))
        # Forget the sign after a turn, so that the way back does not halve the distance again. Multiplying by
        # the mask is faster than `masked_fill_`.
        state["previous_sign"] = total_gradient.sign().mul_(agreement >= 0)

        # The step size at which the error's and the penalties' gradients together move a weight by its distance.
        magnitude = total_gradient.abs() + _RPROP_RELATIVE_EPSILON * slope.gradient.abs() + _RPROP_EPSILON
        return slope.gradient, state["distance"] / magnitude


def _unbiased_weight(decay: float, step: int) -> float:
    """The newest value's weight in a moving average, with Adam's correction for the average's start at zero."""
    return (1 - decay) / (1 - decay ** (step + 1))


@dataclass(frozen=True)
class Adam:
    """Kingma and Ba's optimiser.

    Attributes
    ----------
    rate : float
        The learning rate.
    momentum, memory : float
        Their beta 1 and beta 2: the decay of the moving averages of the gradient and of its square.
    """

    rate: float = 0.01
    momentum: float = 0.9
    memory: float = 0.999

    def start(self, parameters: Tensor) -> State:
        return {
            "first_moment": torch.zeros_like(parameters),
            "second_moment": torch.zeros_like(parameters),
        }

    def propose(self, state: State, slope: Slope) -> tuple[Tensor, Tensor]:
        gradient = slope.gradient
        first_weight = _unbiased_weight(self.momentum, slope.step)
        second_weight = _unbiased_weight(self.memory, slope.step)
        state["first_moment"].lerp_(gradient, first_weight)
        state["second_moment"].mul_(1 - second_weight).addcmul_(gradient, gradient, value=second_weight)
        step_size = (state["second_moment"] + _ADAM_EPSILON_SQUARED).rsqrt_().mul_(self.rate)
        return state["first_moment"], step_size


OPTIMISERS: dict[str, Callable[..., Optimiser]] = {"adam": Adam, "bold-driver": BoldDriver, "rprop": Rprop}
