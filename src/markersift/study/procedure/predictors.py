"""Fitting a panel's predictor: a linear model, or an ensemble of small networks."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from markersift.design import Design
from markersift.model.predictor import Predictor
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2, GroupL1
from markersift.network.training import Samples, Schedule, train
from markersift.study.recipe import ENSEMBLE

# None of these carries an error rate. They affect how well a panel predicts, which the folds measure.
HIDDEN = (32, 16)
# More columns share one outcome, so beyond this many each gets a stronger ridge penalty.
_COLUMNS_AT_UNIT_PENALTY = 4
# A step for every two samples, within these limits. Long runs take smaller steps.
_FEWEST_STEPS = 200
_MOST_STEPS = 2500
_LONG_RUN = 1000
_SHORT_RUN_RATE = 0.02
_LONG_RUN_RATE = 0.01
_BATCH_SIZE = 256
# The penalties wait for one step in this many, so that inputs which act only together can get a foothold.
_STEPS_A_FREE_STEP = 5
# The group LASSO's strength is this over √subjects, a share of the noise's own gradient. The ridge's is over subjects.
_GROUP_LASSO = 1 / 8
_WEIGHT_DECAY = 1 / 2


def ridge_penalty(columns: int, design: Design) -> float:
    """The penalty on standardised columns. Replicates add little, so they must not weaken it."""
    return len(design) / design.n_subjects * max(1.0, columns / _COLUMNS_AT_UNIT_PENALTY)


def fit_linear(Z: NDArray, design: Design) -> Predictor:
    """The outcome's linear model of Z (samples, columns). With no columns, it gives the null prediction."""
    return Predictor.linear(*design.outcome.fit_linear(Z, ridge_penalty(Z.shape[1], design)))


def _train(
    Z: NDArray, design: Design, sizes: Sequence[int], device: str, random: np.random.Generator, offset: NDArray | None
) -> Networks:
    count = len(sizes)
    width = max(sizes)
    place = torch.device(device)

    def for_each_network(rows: NDArray) -> torch.Tensor:
        return torch.as_tensor(rows, dtype=torch.float32, device=place).expand(count, -1, -1)

    inputs = torch.as_tensor(np.ascontiguousarray(Z[:, :width]), dtype=torch.float32, device=place)
    samples = Samples(
        inputs,
        for_each_network(design.outcome.targets()),
        inputs.new_full((count, 1, len(Z)), 1 / len(Z)),
        (torch.arange(width) < torch.tensor(sizes)[:, None]).float().to(place),
        offset=None if offset is None else for_each_network(offset.T),
    )
    batch_seed, *network_seeds = random.integers(2**31, size=count + 1).tolist()
    steps = int(np.clip(len(Z) / 2, _FEWEST_STEPS, _MOST_STEPS))
    per_subject = inputs.new_full((count,), 1 / design.n_subjects)
    weight_decays = [L2(_WEIGHT_DECAY * per_subject, layer) for layer in range(len(HIDDEN) + 1)]
    return train(
        Networks.random((width, *HIDDEN, design.outcome.n_network_outputs), "silu", network_seeds, place),
        samples,
        LIKELIHOODS[design.outcome.likelihood].loss,
        Adam(_SHORT_RUN_RATE if steps < _LONG_RUN else _LONG_RUN_RATE),
        Schedule(steps, _BATCH_SIZE, free_steps=steps // _STEPS_A_FREE_STEP),
        [GroupL1(_GROUP_LASSO * per_subject.sqrt()), *weight_decays],
        seed=batch_seed,
    ).networks


def fit_networks(
    Z: NDArray,
    design: Design,
    sizes: Sequence[int],
    device: str,
    random: np.random.Generator,
    offset: NDArray | None = None,
) -> list[Predictor]:
    """One network for each size, on that many of the first columns, all trained as one batch.

    `offset`, of shape (samples, network outputs), is added to the networks' outputs while they train.
    """
    layers = _train(Z, design, sizes, device, random, offset).layers
    weights = [layer.weight.mT.double().cpu().numpy() for layer in layers]
    biases = [layer.bias.mT.double().cpu().numpy() for layer in layers]
    weights[-1], biases[-1] = design.outcome.output_layer(weights[-1], biases[-1])
    predictors = []
    for index, size in enumerate(sizes):
        own_weights = [weight[[index]] for weight in weights]
        own_weights[0] = weights[0][[index], :size]
        predictors.append(Predictor(own_weights, [bias[[index]] for bias in biases]))
    return predictors


def fit_ensemble(
    Z: NDArray, design: Design, device: str, random: np.random.Generator, offset: NDArray | None = None
) -> Predictor:
    """An ensemble of networks on all the columns of Z (samples, columns)."""
    return Predictor.ensemble(fit_networks(Z, design, [Z.shape[1]] * ENSEMBLE, device, random, offset))
