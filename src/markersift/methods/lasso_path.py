"""Torstensson's method: cross-validated networks along a path of L1 strengths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from markersift.methods.progress import Progress, part
from markersift.methods.scaling import Scaling
from markersift.network.losses import Loss, predicted_classes
from markersift.network.model import Networks
from markersift.network.optimisers import Optimiser, Rprop
from markersift.network.penalties import Penalty
from markersift.network.training import Samples, Schedule, take, train
from markersift.outcome import Outcome

BATCH_NUMBERS = 8_000_000
"""The most weights and hidden signals in one batch of networks, which bounds memory on large tables."""


@dataclass(frozen=True)
class Settings:
    """The networks of a path. `layer_factors` multiplies the strength for each penalised layer, first layer first."""

    hidden: tuple[int, ...]
    activation: str
    loss: Loss
    penalty: type[Penalty]
    layer_factors: tuple[float, ...]
    optimiser: Optimiser
    schedule: Schedule


class Record(NamedTuple):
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


class CrossValidation:
    """Splits of one table, on which variants of a network are trained and scored.

    `held_out` has the shape (splits, samples). Each split standardises by its own training samples, and starts all
    its variants from the same weights, so that they differ by the variant alone.
    """

    def __init__(
        self,
        X: NDArray,
        outcome: Outcome,
        held_out: NDArray,
        settings: Settings,
        seeds: Sequence[int],
        device: torch.device,
    ) -> None:
        self.settings, self.outcome, self.seeds, self.device = settings, outcome, list(seeds), device
        self.tensor = partial(torch.as_tensor, dtype=torch.float32, device=device)
        # Scaling by all samples only makes float32 safe. Each split's own scaling then undoes it.
        scaling = Scaling.of(X)
        inputs, self.varies = scaling.apply(X), scaling.scale > 0
        centres, scales = zip(*(Scaling.of(inputs[~mask]) for mask in held_out), strict=True)
        self.samples = Samples(
            self.tensor(inputs),
            self.tensor(np.stack([outcome.matrix(outcome.values[~mask]) for mask in held_out])),
            self._weights(~held_out),
            self.tensor(np.stack(scales)),
            self.tensor(np.stack(centres)),
        )
        self.validation_weights = self._weights(held_out)
        self.widths = (X.shape[1], *settings.hidden, self.samples.targets.shape[1])

    def _weights(self, masks: NDArray) -> torch.Tensor:
        return self.tensor(masks / masks.sum(1, keepdims=True)).unsqueeze(1)

    def strengths(self, count: int) -> NDArray:
        """A geometric grid that ends near the strength at which the best input no longer pays for its weights."""
        targets = self.samples.targets[0]
        pull = float(((targets - targets.mean(1, keepdim=True)) @ self.samples.inputs).abs().max()) / targets.shape[1]
        # Inputs that act only together pull no harder than noise does.
        return max(pull, targets.shape[1] ** -0.5) * np.geomspace(1, 1 / 1000, count)[::-1]

    def constant_error(self) -> float:
        """The mean validation error of networks that see no input."""
        settings, blind = (
            self.settings,
            replace(self.samples, inputs=self.samples.inputs[:, :1] * 0, scale=None, centre=None),
        )
        start = Networks.random((1, self.widths[-1]), settings.activation, self.seeds, self.device)
        outputs = train(start, blind, settings.loss, Rprop(), Schedule(50)).networks.forward(blind.inputs).outputs
        return float(settings.loss(outputs, blind.targets, self.validation_weights)[0].mean())

    def run(self, strengths: NDArray, progress: Progress, removed: NDArray | None = None) -> Record:
        """Train one variant a strength on every split. `removed` names an input that each variant goes without."""
        splits = len(self.seeds)
        rows = min(self.settings.schedule.batch_size or np.inf, len(self.samples.inputs))
        size = sum((inputs + rows) * units for inputs, units in pairwise(self.widths))
        count = len(strengths) * splits
        batches = np.array_split(np.arange(count), min(count, int(count * size // BATCH_NUMBERS) + 1))
        records = []
        for index, batch in enumerate(batches):
            variant, split = np.divmod(batch, splits)
            absent = None if removed is None else removed[variant]
            records.append(self._train(split, strengths[variant], absent, part(progress, index, len(batches))))
        fields = (np.concatenate(field) for field in zip(*records, strict=True))
        return Record(*(field.reshape(len(strengths), splits, *field.shape[1:]) for field in fields))

    def _train(self, splits: NDArray, strengths: NDArray, removed: NDArray | None, progress: Progress) -> Record:
        settings, chosen = self.settings, torch.as_tensor(splits, device=self.device)
        samples = take(self.samples, chosen)
        assert samples.scale is not None
        if removed is not None:
            samples.scale[np.arange(len(splits)), removed] = 0
        networks, steps, stops = train(
            Networks.random(self.widths, settings.activation, [self.seeds[split] for split in splits], self.device),
            samples,
            settings.loss,
            settings.optimiser,
            settings.schedule,
            [
                settings.penalty(self.tensor(strengths * factor), layer)
                for layer, factor in enumerate(settings.layer_factors)
                if factor
            ],
            seed=self.seeds[0],
            on_step=lambda step, _: progress(step / settings.schedule.steps),
        )
        blocks = samples.inputs.split(2048)
        outputs = torch.cat([networks.forward(block, samples.scale, samples.centre).outputs for block in blocks], 2)
        wrong = (predicted_classes(outputs) != predicted_classes(samples.targets)).float().unsqueeze(1)
        wrong = wrong * torch.nan if self.outcome.is_regression else wrong
        sides = samples.weights, self.validation_weights[chosen]
        measures = [
            *(settings.loss(outputs, samples.targets, weights)[0] for weights in sides),
            *((wrong * weights).sum((1, 2)) for weights in sides),
            networks.layers[0].weight.abs().sum(1) * (samples.scale > 0),  # Equation 27.
        ]
        return Record._make(
            [*(measure.double().cpu().numpy() for measure in measures), np.array(steps), np.array(stops)]
        )


def normalised(magnitudes: NDArray) -> NDArray:
    """Divide magnitudes of shape (..., features) by the largest, where that is not zero."""
    largest = magnitudes.max(-1, keepdims=True)
    return magnitudes / np.where(largest > 0, largest, 1)


def path_scores(strengths: NDArray, path: Record, best: int) -> dict[str, NDArray]:
    """The thesis's scores, each of shape (features,), on a path whose first strength is zero.

    "optimum" and "area" are its methods (a) and (b). As in its section 4.3.1, the area ends where the validation error
    passes that of no penalty; it is divided by that length. "retention" is the idea of section 5.6: the share of its
    unpenalised magnitude that an input keeps at the best strength.
    """
    magnitudes, errors = path.magnitudes.mean(1), path.validation_error.mean(1)
    curves = normalised(magnitudes)
    end = max(best, int(np.flatnonzero(errors <= errors[0])[-1]))
    return {
        "optimum": curves[best],
        "area": np.trapezoid(curves[: end + 1], strengths[: end + 1], axis=0) / strengths[end],
        "retention": magnitudes[best] / np.where(magnitudes[0] > 0, magnitudes[0], np.inf),
    }


def best_strength(path: Record, tie_margin: float) -> int:
    """The position of the greatest strength whose validation error ties with the least, zero strength aside."""
    errors = path.validation_error[1:]
    means = errors.mean(1)
    limit = means.min() + tie_margin * errors[means.argmin()].std(ddof=1)
    return 1 + int(np.flatnonzero(means <= limit)[-1])


def surviving_count(path: Record, best: int, constant_error: float) -> int:
    """How many inputs most splits keep at the best strength: none, unless some network clearly beats a constant."""
    errors = path.validation_error[path.validation_error.mean(1).argmin()]
    if errors.mean() + errors.std(ddof=1) / np.sqrt(len(errors)) >= constant_error:
        return 0
    # A hundredth of the largest magnitude counts as gone, since the thesis's sign gradient never reaches zero.
    return int(((normalised(path.magnitudes[best]) > 0.01).mean(0) > 0.5).sum())
