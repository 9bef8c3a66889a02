"""Noda's auxiliary weights and stochastic invalidator, as a gate before any network."""

import torch
from torch import Tensor

from markersift.errors import InputError
from markersift.network.model import Networks, Pass

INVALIDATOR_SPREAD = 2.5


def _logit_probe(outputs: Tensor) -> Tensor:
    """The gradient to send back from outputs of shape (outputs, samples).

    A softmax ignores what all logits share, so each sample probes one class against the classes' mean.
    """
    classes, samples = outputs.shape
    if classes == 1:
        return torch.ones_like(outputs)
    probed = torch.arange(samples, device=outputs.device) % classes
    return torch.nn.functional.one_hot(probed, classes).T.to(outputs.dtype) - 1 / classes


class AuxiliaryWeightGate(torch.nn.Module):
    """Multiply each input by a weight that follows its contribution to the network behind the gate.

    Call `observe` with the network's output after each forward pass, before `backward`. The weights are a buffer
    that the gate updates itself, so an optimiser never sees them. Standardise the inputs first.

    Parameters
    ----------
    n_features : int
    update_rate : float
        The exponent u of the update a ← a·gᵘ.
    batches_per_update : int
        Batches whose contributions are pooled for one update.
    quantile : float
        Contributions are divided by this quantile of them, to give g. Weights are capped at 1. Among hundreds of
        inputs, 0.8 gives weak ones longer to show themselves.
    l1 : float
        Taken off every weight for each batch.
    invalidator : bool
        In training mode, close each input whose weight is below a random threshold, redrawn at each update.
    random_state : int
        Seeds the invalidator.

    Attributes
    ----------
    weights : Tensor of shape (features,)
        Between 0 and 1, and all 1 at the start.
    """

    weights: Tensor
    contributions: Tensor
    is_open: Tensor

    def __init__(
        self,
        n_features: int,
        update_rate: float = 0.03,
        batches_per_update: int = 3,
        quantile: float = 1.0,
        l1: float = 0.0,
        invalidator: bool = False,
        random_state: int = 0,
    ) -> None:
        super().__init__()
        self.n_features, self.update_rate, self.batches_per_update = n_features, update_rate, batches_per_update
        self.quantile, self.l1, self.invalidator = quantile, l1, invalidator
        self.register_buffer("weights", torch.ones(n_features))
        self.register_buffer("contributions", torch.zeros(n_features))
        self.register_buffer("is_open", torch.ones(n_features, dtype=torch.bool))
        self._batches = 0
        self._generator = torch.Generator().manual_seed(random_state)
        self._gated: Tensor | None = None

    def factors(self) -> Tensor:
        """What the inputs are multiplied by now, of shape (features,)."""
        return self.weights * self.is_open if self.training else self.weights

    def forward(self, inputs: Tensor) -> Tensor:
        """Gate inputs of shape (samples, features)."""
        gated = inputs * self.factors()
        if self.training and torch.is_grad_enabled():
            self._gated = gated if gated.requires_grad else gated.requires_grad_()
        return gated

    def observe(self, outputs: Tensor) -> None:
        """Learn from the last forward pass's logits or predictions, of shape (samples,) or (samples, outputs)."""
        if self._gated is None:
            raise InputError("Call observe once after each forward pass, in training mode and with gradients on.")
        outputs = outputs.reshape(len(outputs), -1)
        (gradient,) = torch.autograd.grad(outputs, self._gated, _logit_probe(outputs.T).T, retain_graph=True)
        self._gated = None
        self.add_contributions(gradient.square().mean(0))

    def add_contributions(self, mean_squares: Tensor) -> None:
        """Count one batch's mean squared gradients at the gated inputs, of shape (features,), and update when due."""
        self.contributions += mean_squares
        self._batches += 1
        if self._batches % self.batches_per_update:
            return
        size = self.contributions.sqrt()
        self.contributions.zero_()
        reference = size.quantile(self.quantile)
        if reference > 0:
            weights = (self.weights * (size / reference) ** self.update_rate).clamp(max=1)
            weights = torch.relu(weights - self.l1 * self.batches_per_update)
            self.weights = weights / weights.max().clamp(min=1e-30)
        if self.invalidator:
            draw = torch.randn(len(self.weights), generator=self._generator).to(self.weights.device)
            self.is_open = self.weights >= draw * INVALIDATOR_SPREAD * self.weights.sum() / self.n_features

    def keep(self, features: Tensor) -> None:
        """Narrow the gate to the inputs at these positions. The rest count as weights of zero."""
        self.weights, self.is_open = self.weights[features], self.is_open[features]
        self.contributions = self.contributions[features]


class LoopGate:
    """Drives an `AuxiliaryWeightGate` from the training loop, for one network, after `waiting` steps."""

    def __init__(self, gate: AuxiliaryWeightGate, waiting: int = 0) -> None:
        self.gate, self.waiting = gate, waiting

    def values(self) -> Tensor:
        return self.gate.factors()[None]

    def observe(self, networks: Networks, forward: Pass) -> None:
        self.waiting -= 1
        if self.waiting < 0:
            probe = _logit_probe(forward.outputs[0])[None]
            self.gate.add_contributions(networks.mean_square_input_gradient(forward, probe)[0])
