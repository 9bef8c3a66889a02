"""A batch of fully connected networks of one shape.

Each network is one row of a parameter matrix, so an optimiser's step is a few whole-matrix operations. Signals have
the shape (networks, units, samples), which makes the first layer of every network one matrix product. Gradients are
written out, because autograd's bookkeeping costs more than the arithmetic of a small network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from markersift.network.activations import ACTIVATIONS


class Layer(NamedTuple):
    """Views of shape (networks, units, inputs) and (networks, units, 1) into a parameter matrix."""

    weight: Tensor
    bias: Tensor


class Pass(NamedTuple):
    """What a forward pass leaves for the backward pass. The last of `fields` is the output."""

    inputs: Tensor
    gate: Tensor | None
    centre: Tensor | None
    fields: list[Tensor]
    signals: list[Tensor]

    @property
    def outputs(self) -> Tensor:
        """Shape (networks, outputs, samples), before any output activation."""
        return self.fields[-1]


@dataclass(frozen=True)
class Networks:
    """Networks with `widths` = (inputs, *hidden, outputs), and `parameters` of shape (networks, parameters)."""

    widths: tuple[int, ...]
    activation: str
    parameters: Tensor

    @classmethod
    def random(
        cls, widths: Sequence[int], activation: str, seeds: Sequence[int], device: torch.device, first_gain: float = 1.0
    ) -> "Networks":
        """Start one network a seed, with weights of variance 1 ÷ fan-in, times `first_gain` in the first layer."""
        size = sum((inputs + 1) * units for inputs, units in pairwise(widths))
        # Drawn on the processor, so that a seed starts the same network on every device.
        draws = [torch.randn(size, generator=torch.Generator().manual_seed(int(seed))) for seed in seeds]
        networks = cls(tuple(widths), activation, torch.stack(draws).to(device))
        for weight, bias in networks.layers:
            weight *= weight.shape[2] ** -0.5
            bias *= 0.1
        networks.layers[0].weight.mul_(first_gain)
        return networks

    def __len__(self) -> int:
        return len(self.parameters)

    def split(self, matrix: Tensor) -> list[Layer]:
        """View any matrix shaped like the parameters, such as their gradient, layer by layer."""
        shapes = list(pairwise(self.widths))
        parts = matrix.split_with_sizes([size for inputs, units in shapes for size in (inputs * units, units)], 1)
        return [
            Layer(weight.view(-1, units, inputs), bias.unsqueeze(2))
            for (inputs, units), weight, bias in zip(shapes, parts[::2], parts[1::2], strict=True)
        ]

    @cached_property
    def layers(self) -> list[Layer]:
        """The parameters, layer by layer."""
        return self.split(self.parameters)

    def with_first_layer(self, weight: Tensor) -> "Networks":
        """Copy the networks with other inputs, whose weights have the shape (networks, units, inputs)."""
        rest = self.parameters[:, self.widths[0] * self.widths[1] :]
        return Networks((weight.shape[2], *self.widths[1:]), self.activation, torch.cat([weight.flatten(1), rest], 1))

    def forward(self, inputs: Tensor, gate: Tensor | None = None, centre: Tensor | None = None) -> Pass:
        """Run every network on (inputs − centre) × gate.

        `inputs` has the shape (samples, inputs), and `gate` and `centre` (networks, inputs). Both are folded into the
        first layer, so the networks share one copy of the data though each sees its own version.
        """
        weight, bias = self.layers[0]
        if gate is not None:
            weight = weight * gate.unsqueeze(1)
        if centre is not None:
            bias = torch.baddbmm(bias, weight, centre.unsqueeze(2), alpha=-1)
        fields = [(weight.flatten(0, 1) @ inputs.T).view(len(self), -1, len(inputs)).add_(bias)]
        signals = []
        for weight, bias in self.layers[1:]:
            signals.append(ACTIVATIONS[self.activation].forward(fields[-1]))
            fields.append(torch.baddbmm(bias, weight, signals[-1]))
        return Pass(inputs, gate, centre, fields, signals)

    def field_gradients(self, forward: Pass, output_gradient: Tensor) -> list[Tensor]:
        """Carry a gradient at the outputs back to each layer's field, first layer first."""
        gradients = [output_gradient]
        backward = ACTIVATIONS[self.activation].backward
        for depth in reversed(range(len(forward.signals))):
            weight = self.layers[depth + 1].weight.mT
            # With one output the product is an outer one, which broadcasting does faster than BLAS.
            upstream = weight * gradients[0] if weight.shape[2] == 1 else weight @ gradients[0]
            gradients.insert(0, backward(upstream, forward.fields[depth], forward.signals[depth]))
        return gradients

    def backward(self, forward: Pass, output_gradient: Tensor) -> Tensor:
        """The gradient at the parameters, of shape (networks, parameters)."""
        first, *later = self.field_gradients(forward, output_gradient)
        bias = first.sum(2)
        units, inputs = first.flatten(0, 1), forward.inputs
        # BLAS is three times slower when the product has very few columns than when it has very few rows.
        weight = (inputs.T @ units.T).T if inputs.shape[1] < 32 else units @ inputs
        weight = weight.reshape(len(self), self.widths[1], -1)
        if forward.centre is not None:
            weight.addcmul_(bias.unsqueeze(2), forward.centre.unsqueeze(1), value=-1)
        if forward.gate is not None:
            weight *= forward.gate.unsqueeze(1)
        parts = [weight.flatten(1), bias]
        for gradient, signal in zip(later, forward.signals, strict=True):
            parts += [torch.bmm(gradient, signal.mT).flatten(1), gradient.sum(2)]
        return torch.cat(parts, 1)

    def mean_square_input_gradient(self, forward: Pass, output_gradient: Tensor) -> Tensor:
        """The squared gradient at the gated inputs, averaged over the samples, of shape (networks, inputs)."""
        first, weight = self.field_gradients(forward, output_gradient)[0], self.layers[0].weight
        (_, units, inputs), samples = weight.shape, first.shape[2]
        if units * (samples + inputs) < samples * inputs:  # Cheaper through the units' Gram matrix.
            return ((first @ first.mT) @ weight).mul_(weight).sum(1).clamp_(min=0) / samples
        return (weight.mT @ first).square_().mean(2)
