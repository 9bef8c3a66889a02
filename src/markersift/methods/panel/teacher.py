"""The model of all features: a mean of its members, weighted by how well each predicts inner folds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from markersift.methods.panel.fit import Fit, blend
from markersift.methods.panel.members import fit_members
from markersift.methods.panel.table import TINY, Split, Table

FOLDS = 5
"""Only saves time: ten inner folds predicted no better."""
# Saves time: with more subjects than this, half of them teach nearly as well as all.
_MOST_SUBJECTS_IN_FIVE_FOLDS = 2000

# A weight is the held-out likelihood to the power of one over these. On a small cohort the best by a little is best by
# chance, so the members are then nearly averaged. Given enough evidence, one takes over.
_SETTING_TEMPERATURE = 2
_MEMBER_TEMPERATURE = 8
# Averaging gains where members err in different ways, as correlated features let them. Otherwise one is simply right.
_INDEPENDENT_TEMPERATURE = 2
# Scores are judged as predictions: stretched by the best of these, and held within the targets' range. That stands in
# for a logistic link, without which a line would lose to any member that merely levels off at 0 and 1.
_STRETCHES = (1, 1.3, 1.7, 2.5)
# A fit that does no better than chance on inner folds keeps the scale of this correlation, so that it still ranks.
_LEAST_CORRELATION = 0.05


class Teacher(NamedTuple):
    """The fit to all samples, and the same model fitted to each of the inner `splits`.

    Attributes
    ----------
    fit : Fit
    splits : list of Split
    inner_fits : list of Fit
    held_out : ndarray of shape (outputs, samples)
        Each sample's adjusted score from the inner fit that did not train on it.
    explained : float
        The share of the adjusted targets' variance that those scores explain.
    """

    fit: Fit
    splits: list[Split]
    inner_fits: list[Fit]
    held_out: NDArray
    explained: float


def held_out_scores(splits: Sequence[Split], by_split: Sequence[NDArray], adjusted: bool = True) -> NDArray:
    """Each sample's scores (..., outputs, samples) from the split that held it out, `adjusted` or only centred."""
    held_out = np.empty_like(by_split[0])
    for split, scores in zip(splits, by_split, strict=True):
        centred = split.adjusted(scores) if adjusted else scores - scores.mean(-1, keepdims=True, where=split.training)
        np.copyto(held_out, centred, where=~split.training)
    return held_out


def _best_scales(scores: NDArray, targets: NDArray) -> NDArray:
    """The factor that brings each set of scores (..., outputs, samples) nearest to the targets (outputs, samples)."""
    sums_of_squares = np.square(scores, dtype=float).sum((-2, -1)).clip(TINY)
    least = _LEAST_CORRELATION * np.sqrt(np.square(targets).sum() / sums_of_squares)
    return np.maximum((scores * targets).sum((-2, -1)) / sums_of_squares, least)


def _likelihood_weights(scores: NDArray, table: Table, temperature: float) -> NDArray:
    """Weights that sum to one, for held-out scores of shape (candidates, outputs, samples)."""
    targets = table.targets
    of_design = targets - table.whole.targets
    lowest = targets.min(1, keepdims=True)
    highest = targets.max(1, keepdims=True)
    predictions = [(of_design + stretch * scores).clip(lowest, highest) for stretch in _STRETCHES]
    losses = np.square(np.array(predictions) - targets).mean((-2, -1)).min(0).clip(TINY)
    return softmax(-table.design.n_subjects / 2 * np.log(losses) / temperature)


def teach(table: Table, sources: NDArray | None, directions: NDArray, random: np.random.Generator) -> Teacher:
    """Fit the model of all features. `directions` are for its hidden layers."""
    design = table.design
    folds = FOLDS if design.n_subjects <= _MOST_SUBJECTS_IN_FIVE_FOLDS else 2
    splits = [Split(table, ~held_out) for held_out in design.folds(folds, 1, random)]
    by_split = [fit_members(table, split, sources, directions) for split in splits]
    targets = table.whole.targets

    setting_weights = []
    member_scores = []
    for paths in zip(*by_split, strict=True):
        scores = held_out_scores(splits, [path.scores for path in paths])
        # A heavy penalty may find the right direction and yet shrink it too far, which is not held against it.
        scales = _best_scales(scores, targets).clip(min=1)
        weights = scales * _likelihood_weights(scores * scales[:, None, None], table, _SETTING_TEMPERATURE)
        setting_weights.append(weights)
        member_scores.append(np.tensordot(weights, scores, 1))
    temperature = np.interp(table.independence, (0, 1), (_MEMBER_TEMPERATURE, _INDEPENDENT_TEMPERATURE))
    member_weights = _likelihood_weights(np.array(member_scores), table, float(temperature))
    weights = [
        (of_member * one).astype(np.float32) for of_member, one in zip(member_weights, setting_weights, strict=True)
    ]

    count = len(table.columns)
    inner_fits = [blend(paths, weights, count) for paths in by_split]
    held_out = held_out_scores(splits, [fit.scores for fit in inner_fits])
    unexplained = np.square(targets - held_out).sum() / max(np.square(targets).sum(), TINY)
    fit = blend(fit_members(table, table.whole, sources, directions), weights, count)
    return Teacher(fit, splits, inner_fits, held_out, float(np.clip(1 - unexplained, 0, 1)))
