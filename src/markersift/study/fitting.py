"""Fitting the predictors of a panel."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge

from markersift.network.losses import cross_entropy, squared_error
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2, GroupL1
from markersift.network.training import Samples, Schedule, train
from markersift.outcome import Outcome
from markersift.study.predictor import Predictor

HIDDEN = (32, 16)
ENSEMBLE = 5
_ABSENT_LOGIT = -30.0


def class_shares(outcome: Outcome) -> NDArray:
    """Each class's share of the samples, or the mean of a number."""
    if outcome.classes is None:
        return outcome.values.mean(keepdims=True)
    return np.bincount(outcome.values, minlength=len(outcome.classes)) / len(outcome.values)


def fit_linear(Z: NDArray, outcome: Outcome, subjects: NDArray) -> Predictor:
    """Ridge or logistic regression. With no columns, it predicts the training mean."""
    shares = class_shares(outcome)
    weight = np.zeros((Z.shape[1], len(shares)))
    bias = shares if outcome.is_regression else np.log(shares.clip(np.exp(_ABSENT_LOGIT)))
    # Replicates add little, so they must not weaken the penalty. More columns share one outcome, so each gets less.
    strength = len(subjects) / (subjects.max() + 1) * max(1.0, Z.shape[1] / 4)
    if Z.shape[1] and outcome.is_regression:
        model = Ridge(strength).fit(Z, outcome.values)
        weight[:, 0], bias = model.coef_, np.array([model.intercept_])
    elif Z.shape[1]:
        model = LogisticRegression(C=1 / strength, max_iter=1000).fit(Z, outcome.values)
        fitted = model.classes_[len(model.classes_) == 2 :]
        bias[model.classes_] = 0
        weight[:, fitted], bias[fitted] = model.coef_.T, model.intercept_
    return Predictor([weight[None]], [bias[None, None]], outcome.is_regression)


def fit_networks(
    Z: NDArray, outcome: Outcome, subjects: NDArray, sizes: Sequence[int], device: str, random: np.random.Generator
) -> list[Predictor]:
    """One network for each size, on that many of the first columns, all trained as one batch."""
    count, width, place = len(sizes), max(sizes), torch.device(device)
    inputs = torch.as_tensor(np.ascontiguousarray(Z[:, :width]), dtype=torch.float32, device=place)
    targets = torch.as_tensor(outcome.matrix(), device=place).expand(count, -1, -1)
    masks = (torch.arange(width) < torch.tensor(sizes)[:, None]).float().to(place)
    seeds, steps = random.integers(2**31, size=count + 1).tolist(), int(np.clip(len(Z) / 2, 200, 2500))
    strength = inputs.new_full((count,), 1 / (int(subjects.max()) + 1))
    networks = train(
        Networks.random((width, *HIDDEN, targets.shape[1]), "silu", seeds[1:], place),
        Samples(inputs, targets, inputs.new_full((count, 1, len(Z)), 1 / len(Z)), masks),
        squared_error if outcome.is_regression else cross_entropy,
        Adam(0.02 if steps < 1000 else 0.01),
        Schedule(steps, 256, free_steps=steps // 5),
        [GroupL1(strength.sqrt() / 8), *(L2(strength / 2, layer) for layer in range(len(HIDDEN) + 1))],
        seed=seeds[0],
    ).networks
    weights, biases = (
        [part.mT.double().cpu().numpy() for part in parts] for parts in zip(*networks.layers, strict=True)
    )
    if outcome.is_regression:
        spread = outcome.values.std()
        weights[-1], biases[-1] = weights[-1] * spread, biases[-1] * spread + outcome.values.mean()
    elif targets.shape[1] == 1:
        weights[-1], biases[-1] = (np.concatenate([0 * part, part], 2) for part in (weights[-1], biases[-1]))
    return [
        Predictor(
            [weights[0][[index], :size], *(weight[[index]] for weight in weights[1:])],
            [bias[[index]] for bias in biases],
            outcome.is_regression,
        )
        for index, size in enumerate(sizes)
    ]


def fit_predictor(
    Z: NDArray, outcome: Outcome, subjects: NDArray, is_network: bool, device: str, random: np.random.Generator
) -> Predictor:
    """A linear model, or an ensemble of networks, on all of Z."""
    if not (is_network and Z.shape[1]):
        return fit_linear(Z, outcome, subjects)
    weights, biases, _ = zip(*fit_networks(Z, outcome, subjects, [Z.shape[1]] * ENSEMBLE, device, random), strict=True)
    joined = ([np.concatenate(layer) for layer in zip(*parts, strict=True)] for parts in (weights, biases))
    return Predictor(next(joined), next(joined), outcome.is_regression)
