"""Losses. Each gives the networks' errors and the gradient at their outputs.

Outputs have the shape (networks, outputs, samples). Targets are `Outcome.matrix`: 0 or 1 for classes, with one output
for two of them. Weights have the shape (networks, 1, samples) and sum to one over the samples.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Loss = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]


def probabilities(outputs: Tensor) -> Tensor:
    """The logistic function of a single output, or the softmax of several."""
    return outputs.sigmoid() if outputs.shape[-2] == 1 else outputs.softmax(-2)


def predicted_classes(outputs: Tensor) -> Tensor:
    """The likeliest class of each sample, of shape (networks, samples)."""
    return (outputs[:, 0] > 0).long() if outputs.shape[1] == 1 else outputs.argmax(1)


def squared_error(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Half the mean squared error, for regression."""
    difference = outputs - targets
    gradient = difference * weights
    return (difference * gradient).sum((1, 2)) / 2, gradient


def tanh_squared_error(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Torstensson's equation 6, with a tanh output and labels of ±1."""
    signal = outputs.tanh()
    error, gradient = squared_error(signal, 2 * targets - 1, weights)
    return error, gradient * (1 - signal * signal)


def cross_entropy(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Minus the mean log-probability of the true class."""
    if outputs.shape[1] == 1:
        errors = torch.nn.functional.softplus(outputs) - targets * outputs
    else:
        errors = -targets * outputs.log_softmax(1)
    return (errors * weights).sum((1, 2)), (probabilities(outputs) - targets) * weights


def softmax_distance(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Noda's |softmax(y) − L|, read as the sum of absolute differences: twice the probability of being wrong."""
    chance = probabilities(outputs)
    right = 1 - (chance - targets).abs() if outputs.shape[1] == 1 else (chance * targets).sum(1, keepdim=True)
    return 2 * ((1 - right) * weights).sum((1, 2)), 2 * right * (chance - targets) * weights


CLASS_LOSSES: dict[str, Loss] = {
    "cross-entropy": cross_entropy,
    "softmax-distance": softmax_distance,
    "tanh-squared-error": tanh_squared_error,
}
