"""Fitting a panel's predictor: a linear model, or an ensemble of small networks."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import least_squares

from markersift.adjustment import fixed_terms
from markersift.design import Design
from markersift.model.predictor import Predictor
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L2, GroupL1
from markersift.network.training import Samples, Schedule, train
from markersift.outcomes import Outcome
from markersift.study.recipe import ENSEMBLE

# None of these carries an error rate. They affect how well a panel predicts, which the folds measure.
HIDDEN = (32, 16)
# More columns share one outcome, so beyond this many each gets a stronger ridge penalty.
_COLUMNS_AT_UNIT_PENALTY = 4
# Next to none, but enough to keep a fit finite where a batch or a covariate separates the classes.
_FIXED_TERM_PENALTY = 0.01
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


def fit_beside(terms: NDArray, Z: NDArray, design: Design) -> Predictor:
    """A linear model of `terms` and then Z, in which the terms have one slight penalty however many columns Z has."""
    penalty = ridge_penalty(Z.shape[1], design)
    # Stretching a column divides its penalty by the square of the stretch.
    stretches = np.r_[np.full(terms.shape[1], np.sqrt(penalty / _FIXED_TERM_PENALTY)), np.ones(Z.shape[1])]
    weights, intercepts = design.outcome.fit_linear(np.hstack([terms, Z]) * stretches, penalty)
    return Predictor.linear(weights * stretches[:, None], intercepts)


def _recentred(predictor: Predictor, Z: NDArray, design: Design) -> Predictor:
    """Shift a predictor that has lost its fixed terms, so that on average it predicts the training mean again."""
    outputs = predictor.outputs(Z)
    wanted = design.outcome.null_prediction()

    def excess(shift: NDArray) -> NDArray:
        return design.outcome.inverse_link(outputs + shift).mean((0, 1)) - wanted

    shift = least_squares(excess, np.zeros(len(wanted))).x
    return predictor._replace(biases=[*predictor.biases[:-1], predictor.biases[-1] + shift])


def fit_linear(Z: NDArray, design: Design) -> Predictor:
    """The outcome's linear model of Z (samples, columns). With no columns, it gives the null prediction.

    It is fitted beside the design's fixed terms and predicts without them, so a new batch needs no coefficient.
    """
    terms = fixed_terms(design) if Z.shape[1] else Z
    joint = fit_beside(terms, Z, design)
    if not terms.shape[1]:
        return joint
    return _recentred(Predictor.linear(joint.weights[0][0, terms.shape[1] :], joint.biases[0][0, 0]), Z, design)


def as_offset(outputs: NDArray, outcome: Outcome) -> NDArray:
    """A change in a linear model's outputs (samples, outputs), on the scale that a network trains on."""
    width = outcome.n_network_outputs
    scaling, _ = outcome.output_layer(np.eye(width), np.zeros(width))
    return outputs @ np.linalg.pinv(scaling)


def _design_offset(Z: NDArray, design: Design) -> NDArray | None:
    """What the fixed terms add to a linear model of Z, which a network then need not explain."""
    terms = fixed_terms(design)
    if not terms.shape[1]:
        return None
    return as_offset(terms @ fit_beside(terms, Z, design).weights[0][0, : terms.shape[1]], design.outcome)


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

    `offset`, of shape (samples, network outputs), is added to the networks' outputs while they train. By default
    it is the fixed terms' part, which the networks then predict without.
    """
    design_offset = _design_offset(Z[:, : max(sizes)], design) if offset is None else None
    layers = _train(Z, design, sizes, device, random, design_offset if offset is None else offset).layers
    weights = [layer.weight.mT.double().cpu().numpy() for layer in layers]
    biases = [layer.bias.mT.double().cpu().numpy() for layer in layers]
    weights[-1], biases[-1] = design.outcome.output_layer(weights[-1], biases[-1])
    predictors = []
    for index, size in enumerate(sizes):
        own_weights = [weight[[index]] for weight in weights]
        own_weights[0] = weights[0][[index], :size]
        predictor = Predictor(own_weights, [bias[[index]] for bias in biases])
        predictors.append(predictor if design_offset is None else _recentred(predictor, Z[:, :size], design))
    return predictors


def fit_ensemble(
    Z: NDArray, design: Design, device: str, random: np.random.Generator, offset: NDArray | None = None
) -> Predictor:
    """An ensemble of networks on all the columns of Z (samples, columns)."""
    return Predictor.ensemble(fit_networks(Z, design, [Z.shape[1]] * ENSEMBLE, device, random, offset))
