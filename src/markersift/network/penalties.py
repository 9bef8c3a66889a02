"""Penalties on one layer's weights. Biases are never penalised."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

_TINY = 1e-20


@dataclass(frozen=True)
class Penalty(ABC):
    """A `strength` for each network, of shape (networks,), on the weights of `layer`, 0 being the first.

    Methods take weights of shape (networks, units, inputs).
    """

    strength: Tensor
    layer: int = 0

    @property
    def _strength(self) -> Tensor:
        return self.strength.view(-1, 1, 1)

    @abstractmethod
    def value(self, weight: Tensor) -> Tensor:
        """The penalty of each network, of shape (networks,)."""

    @abstractmethod
    def gradient(self, weight: Tensor) -> Tensor:
        """The derivative, taken as zero where there is none."""

    @abstractmethod
    def shrink(self, weight: Tensor, step: Tensor) -> None:
        """Take the proximal step in place, with a step size for each weight. Unlike `gradient`, it can reach zero."""


class L1(Penalty):
    """α Σ|w|: Torstensson's equations 25 and 26."""

    def value(self, weight: Tensor) -> Tensor:
        return self.strength * weight.abs().sum((1, 2))

    def gradient(self, weight: Tensor) -> Tensor:
        return weight.sign().mul_(self._strength)

    def shrink(self, weight: Tensor, step: Tensor) -> None:
        threshold = step * self._strength
        weight -= weight.clamp(-threshold, threshold)


class L2(Penalty):
    """α Σw²: Torstensson's equation 24."""

    def value(self, weight: Tensor) -> Tensor:
        return self.strength * weight.square().sum((1, 2))

    def gradient(self, weight: Tensor) -> Tensor:
        return 2 * self._strength * weight

    def shrink(self, weight: Tensor, step: Tensor) -> None:
        weight /= (step * (2 * self._strength)).add_(1)


def _lengths(weight: Tensor) -> Tensor:
    return weight.square().sum(1, keepdim=True).sqrt_()


class GroupL1(Penalty):
    """α times the summed lengths of each input's weights, which removes whole inputs."""

    def value(self, weight: Tensor) -> Tensor:
        return self.strength * _lengths(weight).sum((1, 2))

    def gradient(self, weight: Tensor) -> Tensor:
        return self._strength * weight / (_lengths(weight) + _TINY)

    def shrink(self, weight: Tensor, step: Tensor) -> None:
        # Exact where a group's step sizes are equal. Where they differ, it still zeroes exactly the right groups.
        length = _lengths(weight) * torch.relu(1 - self._strength / (_lengths(weight / step) + _TINY))
        weight *= length / (length + step * self._strength + _TINY)


PENALTIES: dict[str, type[Penalty]] = {"l1": L1, "l2": L2, "group-l1": GroupL1}
