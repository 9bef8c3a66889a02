"""Hidden units' activations, each with its step of backpropagation."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

_kernels = torch.ops.aten


class Activation(NamedTuple):
    """`forward(field)` gives the signal, and `backward(gradient, field, signal)` the gradient at the field."""

    forward: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, Tensor, Tensor], Tensor]


ACTIVATIONS = {
    # PyTorch's own tanh takes over twice as long on the processor as this identity.
    "tanh": Activation(
        lambda field: (field * 2).sigmoid_().mul_(2).sub_(1),
        lambda gradient, _, signal: _kernels.tanh_backward(gradient, signal),
    ),
    "logistic": Activation(torch.sigmoid, lambda gradient, _, signal: _kernels.sigmoid_backward(gradient, signal)),
    "relu": Activation(torch.relu, lambda gradient, _, signal: _kernels.threshold_backward(gradient, signal, 0)),
    "silu": Activation(torch.nn.functional.silu, lambda gradient, field, _: _kernels.silu_backward(gradient, field)),
    # √(1 + x²) − 1, a smooth absolute value. Being even, it learns products of inputs as fast as their sums.
    "hyperbola": Activation(
        lambda field: field.square().add_(1).sqrt_().sub_(1),
        lambda gradient, field, signal: (gradient * field).div_(signal + 1),
    ),
}
