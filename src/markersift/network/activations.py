"""Hidden units' activation functions, each with its step of backpropagation."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

# The kernels behind autograd. Each applies the chain rule in one pass, without a tensor for the derivative.
_kernels = torch.ops.aten


class Activation(NamedTuple):
    """An activation function. Every tensor has the shape (networks, units, samples).

    Attributes
    ----------
    forward : callable
        From the pre-activation to the signal, which is the units' output.
    backward : callable
        From the gradient at the signal, the pre-activation and the signal to the gradient at the pre-activation.
    """

    forward: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, Tensor, Tensor], Tensor]


def _tanh(pre_activation: Tensor) -> Tensor:
    """2·logistic(2x) − 1. PyTorch's own tanh takes over twice as long on the processor as this identity."""
    return (pre_activation * 2).sigmoid_().mul_(2).sub_(1)


def _tanh_backward(gradient: Tensor, pre_activation: Tensor, signal: Tensor) -> Tensor:
    return _kernels.tanh_backward(gradient, signal)


def _logistic_backward(gradient: Tensor, pre_activation: Tensor, signal: Tensor) -> Tensor:
    return _kernels.sigmoid_backward(gradient, signal)


def _relu_backward(gradient: Tensor, pre_activation: Tensor, signal: Tensor) -> Tensor:
    return _kernels.threshold_backward(gradient, signal, 0)


def _silu_backward(gradient: Tensor, pre_activation: Tensor, signal: Tensor) -> Tensor:
    return _kernels.silu_backward(gradient, pre_activation)


def _hyperbola(pre_activation: Tensor) -> Tensor:
    """√(1 + x²) − 1, a smooth absolute value. Being even, it learns products of inputs as fast as their sums."""
    return pre_activation.square().add_(1).sqrt_().sub_(1)


def _hyperbola_backward(gradient: Tensor, pre_activation: Tensor, signal: Tensor) -> Tensor:
    # The derivative is x ÷ √(1 + x²), and the signal already holds that root.
    return (gradient * pre_activation).div_(signal + 1)


ACTIVATIONS = {
    "tanh": Activation(_tanh, _tanh_backward),
    "logistic": Activation(torch.sigmoid, _logistic_backward),
    "relu": Activation(torch.relu, _relu_backward),
    "silu": Activation(torch.nn.functional.silu, _silu_backward),
    "hyperbola": Activation(_hyperbola, _hyperbola_backward),
}
