"""Noda's auxiliary weights and stochastic invalidator, as a gate before any network."""

import torch
from torch import Tensor

from markersift.errors import InputError
from markersift.network.model import Networks, Pass
from markersift.options import check_integer

INVALIDATOR_SPREAD = 2.5
"""The standard deviation of the invalidator's thresholds, in mean weights, as in Noda's Algorithm 2."""

_LEAST_DIVISOR = 1e-30
"""Keeps the weights at zero, and not NaN, if `l1` has taken all of them there."""


def _logit_probe(outputs: Tensor) -> Tensor:
    """The gradient to send back from outputs of shape (outputs, samples).

    A softmax ignores what all logits share, so each sample probes one class against the classes' mean.
    """
    n_outputs, n_samples = outputs.shape
    if n_outputs == 1:
        return torch.ones_like(outputs)
    probed_class = torch.arange(n_samples, device=outputs.device) % n_outputs
    is_probed = torch.nn.functional.one_hot(probed_class, n_outputs).T
    return is_probed.to(outputs.dtype) - 1 / n_outputs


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
    spared : float
        The invalidator leaves open this share of the inputs: those with the largest weights.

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
        spared: float = 0.0,
    ) -> None:
        super().__init__()
        for name, share in ("quantile", quantile), ("spared", spared):
            if not 0 <= share <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {share!r}.", option=name)
        self.n_features = check_integer("n_features", n_features, 1)
        self.update_rate = update_rate
        self.batches_per_update = check_integer("batches_per_update", batches_per_update, 1)
        self.quantile = quantile
        self.l1 = l1
        self.invalidator = invalidator
        self.spared = spared
        self.register_buffer("weights", torch.ones(n_features))
        self.register_buffer("contributions", torch.zeros(n_features))
        self.register_buffer("is_open", torch.ones(n_features, dtype=torch.bool))
        self._batches_seen = 0
        self._generator = torch.Generator().manual_seed(random_state)
        self._gated: Tensor | None = None

    def factors(self) -> Tensor:
        """What the inputs are multiplied by now, of shape (features,)."""
        if self.training:
            return self.weights * self.is_open
        return self.weights

    def forward(self, inputs: Tensor) -> Tensor:
        """Gate inputs of shape (samples, features)."""
        gated = inputs * self.factors()
        if self.training and torch.is_grad_enabled():
            if not gated.requires_grad:
                gated.requires_grad_()  # `observe` needs the gradient here.
            self._gated = gated
        return gated

    def observe(self, outputs: Tensor) -> None:
        """Learn from the last forward pass's logits or predictions, of shape (samples,) or (samples, outputs)."""
        if self._gated is None:
            raise InputError("Call observe once after each forward pass, in training mode and with gradients on.")
        outputs = outputs.reshape(len(outputs), -1)
        probe = _logit_probe(outputs.T).T
        # The caller's own backward pass is still to come, and needs the graph.
        (gradient,) = torch.autograd.grad(outputs, self._gated, probe, retain_graph=True)
        self._gated = None
        self.add_contributions(gradient.square().mean(0))

    def add_contributions(self, mean_squares: Tensor) -> None:
        """Count one batch's mean squared gradients at the gated inputs, of shape (features,), and update when due."""
        self.contributions += mean_squares
        self._batches_seen += 1
        if self._batches_seen % self.batches_per_update == 0:
            self._update_weights()
            if self.invalidator:
                self._redraw_open_inputs()

    def keep(self, features: Tensor) -> None:
        """Narrow the gate to the inputs at these positions. The rest count as weights of zero."""
        self.weights = self.weights[features]
        self.is_open = self.is_open[features]
        self.contributions = self.contributions[features]

    def _update_weights(self) -> None:
        """Apply a ← a·gᵘ with the pooled contributions, and start pooling afresh."""
        gradient_norms = self.contributions.sqrt()
        self.contributions.zero_()
        reference = gradient_norms.quantile(self.quantile)
        if reference > 0:
            growth = (gradient_norms / reference) ** self.update_rate
            weights = (self.weights * growth).clamp(max=1)
            weights = torch.relu(weights - self.l1 * self.batches_per_update)
            # The largest goes back to 1, or all would fade together.
            self.weights = weights / weights.max().clamp(min=_LEAST_DIVISOR)

    def _redraw_open_inputs(self) -> None:
        """Open each input whose weight reaches a Gaussian threshold of its own."""
        draws = torch.randn(len(self.weights), generator=self._generator).to(self.weights.device)
        # The mean weight is over `n_features`, since inputs that `keep` dropped count as zeros.
        thresholds = draws * INVALIDATOR_SPREAD * self.weights.sum() / self.n_features
        if self.spared:
            thresholds = thresholds.minimum(self.weights.quantile(1 - self.spared))
        self.is_open = self.weights >= thresholds


class LoopGate:
    """Drives an `AuxiliaryWeightGate` from the training loop, for one network.

    Parameters
    ----------
    gate : AuxiliaryWeightGate
    waiting : int
        Steps for which the gate learns nothing, so that the inputs learned first do not starve the rest.
    fixed : Tensor of shape (inputs before the gate's,), optional
        Weights for the network's first inputs, which pass by the gate: they are never updated or closed.
    """

    def __init__(self, gate: AuxiliaryWeightGate, waiting: int = 0, fixed: Tensor | None = None) -> None:
        self.gate = gate
        self.waiting = waiting
        self.fixed = gate.weights.new_empty(0) if fixed is None else fixed

    def weights(self) -> Tensor:
        """The factors with every input open, of shape (1, inputs)."""
        return torch.cat([self.fixed, self.gate.weights])[None]

    def values(self) -> Tensor:
        """The factors for the next step, of shape (1, inputs)."""
        return torch.cat([self.fixed, self.gate.factors()])[None]

    def observe(self, networks: Networks, forward: Pass) -> None:
        """Pass a step's contributions to the gate, once the wait is over."""
        if self.waiting > 0:
            self.waiting -= 1
            return
        probe = _logit_probe(forward.outputs[0])[None]
        mean_squares = networks.mean_square_input_gradient(forward, probe)
        self.gate.add_contributions(mean_squares[0, len(self.fixed) :])
