"""Torstensson's method: cross-validated networks along a path of L1 strengths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.design import Design
from markersift.methods.scaling import Scaling
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.losses import Loss
from markersift.network.model import Networks
from markersift.network.optimisers import Optimiser, Rprop
from markersift.network.penalties import Penalty
from markersift.network.training import Samples, Schedule, Training, take, train
from markersift.progress import Progress, part

BATCH_NUMBERS = 8_000_000
"""The most weights and hidden signals in one batch of networks, which bounds memory on large tables."""

# Only saves memory, when trained networks are scored.
_SAMPLES_A_PASS = 2048
# The weakest strength of a derived grid, as a share of the strongest.
_WEAKEST_SHARE = 1 / 1000
# A network without inputs has only its biases to learn, so few steps do.
_CONSTANT_MODEL_STEPS = 50


@dataclass(frozen=True)
class PathSettings:
    """The networks of a path. `layer_factors` multiplies the strength for each penalised layer, first layer first."""

    hidden: tuple[int, ...]
    activation: str
    loss: Loss
    penalty: type[Penalty]
    layer_factors: tuple[float, ...]
    optimiser: Optimiser
    schedule: Schedule


class PathMeasures(NamedTuple):
    """What each network came to. Arrays have the shape (variants, splits); `magnitudes` adds features.

    A variant is a strength, or an input left out. Errors are the unpenalised loss. Misclassification is NaN for a
    regression.
    """

    training_error: NDArray
    validation_error: NDArray
    training_misclassification: NDArray
    validation_misclassification: NDArray
    magnitudes: NDArray
    steps: NDArray
    stops: NDArray


def normalised(magnitudes: NDArray) -> NDArray:
    """Divide magnitudes of shape (..., features) by the largest, where that is not zero."""
    largest = magnitudes.max(-1, keepdims=True)
    return magnitudes / np.where(largest > 0, largest, 1)


def _as_array(values: Tensor) -> NDArray:
    return values.double().cpu().numpy()


class CrossValidation:
    """Splits of one table, on which variants of a network are trained and scored.

    Each split standardises by its own training samples, and starts all its variants from the same weights, so that
    they differ by the variant alone.

    Parameters
    ----------
    X : ndarray of shape (samples, features)
    design : Design
    held_out : ndarray of shape (splits, samples)
    settings : PathSettings
    seeds : sequence of int
        One for each split.
    device : torch.device

    Attributes
    ----------
    varies : ndarray of shape (features,)
    """

    def __init__(
        self,
        X: NDArray,
        design: Design,
        held_out: NDArray,
        settings: PathSettings,
        seeds: Sequence[int],
        device: torch.device,
    ) -> None:
        outcome = design.outcome
        self._settings = settings
        self._likelihood = LIKELIHOODS[outcome.likelihood]
        self._seeds = list(seeds)
        self._device = device
        self._widths = (X.shape[1], *settings.hidden, outcome.n_network_outputs)

        # Scaling by all samples only makes float32 safe. Each split's own scaling then undoes it.
        overall = Scaling.of(X)
        inputs = overall.apply(X)
        self.varies = overall.varies
        training = ~held_out
        scalings = [Scaling.of(inputs[rows]) for rows in training]
        targets = [outcome.targets(outcome.values[rows]) for rows in training]
        self._samples = Samples(
            self._tensor(inputs),
            self._tensor(np.stack(targets)),
            self._equal_weights(training),
            scale=self._tensor(np.stack([scaling.scale for scaling in scalings])),
            centre=self._tensor(np.stack([scaling.centre for scaling in scalings])),
        )
        self._validation_weights = self._equal_weights(held_out)

    def strengths(self, count: int) -> NDArray:
        """A geometric grid that ends near the strength at which the best input no longer pays for its weights."""
        response = self._samples.targets[0, : self._widths[-1]]  # The rows that least squares fits.
        samples = response.shape[1]
        centred = response - response.mean(1, keepdim=True)
        largest_covariance = float((centred @ self._samples.inputs).abs().max()) / samples
        # Inputs that act only together covary with the outcome no more than noise does.
        strongest = max(largest_covariance, samples**-0.5)
        return strongest * np.geomspace(1, _WEAKEST_SHARE, count)[::-1]

    def constant_error(self) -> float:
        """The mean validation error of networks that see no input."""
        settings = self._settings
        no_input = torch.zeros_like(self._samples.inputs[:, :1])
        samples = replace(self._samples, inputs=no_input, scale=None, centre=None)
        start = Networks.random((1, self._widths[-1]), settings.activation, self._seeds, self._device)
        networks = train(start, samples, settings.loss, Rprop(), Schedule(_CONSTANT_MODEL_STEPS)).networks
        errors, _ = settings.loss(networks.forward(no_input).outputs, samples.targets, self._validation_weights)
        return float(errors.mean())

    def run(self, strengths: NDArray, progress: Progress, removed: NDArray | None = None) -> PathMeasures:
        """Train one variant a strength on every split. `removed` names an input that each variant goes without."""
        n_splits = len(self._seeds)
        batches = self._batches(len(strengths) * n_splits)
        by_batch = []
        for index, batch in enumerate(batches):
            variants, splits = np.divmod(batch, n_splits)
            samples = self._samples_of(splits, None if removed is None else removed[variants])
            training = self._train(samples, splits, strengths[variants], part(progress, index, len(batches)))
            by_batch.append(self._measure(training, samples, splits))
        fields = []
        for parts in zip(*by_batch, strict=True):
            by_network = np.concatenate(parts)
            fields.append(by_network.reshape(len(strengths), n_splits, *by_network.shape[1:]))
        return PathMeasures(*fields)

    def _tensor(self, values: NDArray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._device)

    def _equal_weights(self, masks: NDArray) -> Tensor:
        return self._tensor(masks / masks.sum(1, keepdims=True)).unsqueeze(1)

    def _batches(self, n_networks: int) -> list[NDArray]:
        """The networks' numbers, in as few batches as `BATCH_NUMBERS` allows."""
        rows = min(self._settings.schedule.batch_size or np.inf, len(self._samples.inputs))
        numbers_a_network = sum((inputs + rows) * units for inputs, units in pairwise(self._widths))
        n_batches = int(n_networks * numbers_a_network // BATCH_NUMBERS) + 1
        return np.array_split(np.arange(n_networks), min(n_networks, n_batches))

    def _samples_of(self, splits: NDArray, removed: NDArray | None) -> Samples:
        """Each network's view of the table: its split's, less the input that it goes without."""
        samples = take(self._samples, torch.as_tensor(splits, device=self._device))
        if removed is not None:
            assert samples.scale is not None
            samples.scale[np.arange(len(splits)), removed] = 0
        return samples

    def _train(self, samples: Samples, splits: NDArray, strengths: NDArray, progress: Progress) -> Training:
        settings = self._settings
        seeds = [self._seeds[split] for split in splits]
        penalties = []
        for layer, factor in enumerate(settings.layer_factors):
            if factor:
                penalties.append(settings.penalty(self._tensor(strengths * factor), layer))
        return train(
            Networks.random(self._widths, settings.activation, seeds, self._device),
            samples,
            settings.loss,
            settings.optimiser,
            settings.schedule,
            penalties,
            seed=self._seeds[0],
            on_step=lambda step, _: progress(step / settings.schedule.steps),
        )

    def _measure(self, training: Training, samples: Samples, splits: NDArray) -> PathMeasures:
        """The measures of one batch, with a row for each network."""
        assert samples.scale is not None
        networks = training.networks
        blocks = samples.inputs.split(_SAMPLES_A_PASS)
        outputs = torch.cat([networks.forward(block, samples.scale, samples.centre).outputs for block in blocks], 2)
        validation_weights = self._validation_weights[torch.as_tensor(splits, device=self._device)]
        training_error, _ = self._settings.loss(outputs, samples.targets, samples.weights)
        validation_error, _ = self._settings.loss(outputs, samples.targets, validation_weights)
        misclassified = self._likelihood.misclassified(outputs, samples.targets)
        magnitudes = networks.layers[0].weight.abs().sum(1)  # Equation 27.
        return PathMeasures(
            training_error=_as_array(training_error),
            validation_error=_as_array(validation_error),
            training_misclassification=_as_array((misclassified * samples.weights).sum((1, 2))),
            validation_misclassification=_as_array((misclassified * validation_weights).sum((1, 2))),
            # An input that a network never saw keeps the weights that it started with.
            magnitudes=_as_array(torch.where(samples.scale > 0, magnitudes, 0)),
            steps=np.array(training.steps),
            stops=np.array(training.stops),
        )
