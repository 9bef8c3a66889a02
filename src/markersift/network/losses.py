"""Losses. Each takes outputs, targets and sample weights, and gives the networks' errors and their gradient.

Outputs, and the gradient at them, have the shape (networks, outputs, samples). Targets are `Outcome.targets`, with the
networks as a first dimension: standard scores for a number, and 0 or 1 for classes, with one output for two of them.
Weights have the shape (networks, 1, samples) and sum to one over the samples. Errors have the shape (networks,).
"""

from collections.abc import Callable

import torch
from torch import Tensor

Loss = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]


def probabilities(outputs: Tensor) -> Tensor:
    """The logistic function of a single output, or the softmax of several, of shape (..., outputs, samples)."""
    if outputs.shape[-2] == 1:
        return outputs.sigmoid()
    return outputs.softmax(-2)


def predicted_classes(outputs: Tensor) -> Tensor:
    """The likeliest class of each sample, of shape (networks, samples)."""
    if outputs.shape[1] == 1:
        return (outputs[:, 0] > 0).long()
    return outputs.argmax(1)


def squared_error(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Half the mean squared error, for regression."""
    difference = outputs - targets
    gradient = difference * weights
    error = (difference * gradient).sum((1, 2)) / 2
    return error, gradient


def tanh_squared_error(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Torstensson's equation 6, with a tanh output and labels of ±1."""
    predictions = outputs.tanh()
    error, gradient = squared_error(predictions, 2 * targets - 1, weights)
    return error, gradient * (1 - predictions * predictions)


def cross_entropy(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Minus the mean log-probability of the true class."""
    if outputs.shape[1] == 1:
        sample_errors = torch.nn.functional.softplus(outputs) - targets * outputs
    else:
        sample_errors = -targets * outputs.log_softmax(1)
    error = (sample_errors * weights).sum((1, 2))
    gradient = (probabilities(outputs) - targets) * weights
    return error, gradient


def cox_loss(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """How far Cox's partial log-likelihood, with Breslow's ties, lies below a perfect model's.

    The last two rows of the targets are the events and the times' ranks. In a batch of the samples, the risk sets are
    those of the batch.
    """
    events = targets[:, -2:-1] * weights
    ranks = targets[:, -1:].long().expand_as(outputs)
    shifted = outputs - outputs.amax(2, keepdim=True)
    hazards = shifted.exp() * weights

    def sums_by_time(values: Tensor) -> Tensor:
        sums = outputs.new_zeros(len(outputs), 1, int(ranks.max()) + 1)
        return sums.scatter_add_(2, ranks, values.expand_as(outputs))

    deaths = sums_by_time(events)
    at_risk = sums_by_time(hazards).flip(2).cumsum(2).flip(2)
    increments = deaths / at_risk.clamp(min=torch.finfo(outputs.dtype).tiny)
    error = -torch.xlogy(deaths, increments).sum((1, 2)) - (events * shifted).sum((1, 2))
    return error, hazards * increments.cumsum(2).gather(2, ranks) - events


def softmax_distance(outputs: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Noda's |softmax(y) − L|, read as the sum of absolute differences: twice the probability of being wrong."""
    class_probabilities = probabilities(outputs)
    if outputs.shape[1] == 1:
        true_class_probability = 1 - (class_probabilities - targets).abs()
    else:
        true_class_probability = (class_probabilities * targets).sum(1, keepdim=True)
    error = 2 * ((1 - true_class_probability) * weights).sum((1, 2))
    gradient = 2 * true_class_probability * (class_probabilities - targets) * weights
    return error, gradient


CLASS_LOSSES: dict[str, Loss] = {
    "cross-entropy": cross_entropy,
    "softmax-distance": softmax_distance,
    "tanh-squared-error": tanh_squared_error,
}
