"""Choosing the panel's size and its kind of model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.adjustment import without_design_effects
from markersift.design import Design
from markersift.preprocess.dataset import Dataset
from markersift.study.procedure.ranking import RankedSamples
from markersift.study.procedure.selection import can_learn_from
from markersift.study.recipe import INNER_FOLDS, LARGE_PANEL, SIZES

# A loss this near the best, as a share of the null prediction's, is a tie even where it is beyond chance.
_NEGLIGIBLE_LOSS = 0.02


class PanelChoice(NamedTuple):
    """How many of the best features to take, and whether their model is a network."""

    size: int
    is_network: bool


def _candidate_sizes(ranked: RankedSamples) -> list[int]:
    selected = ranked.selection.size
    if not ranked.method.leaves_size_open:
        return [selected]
    smallest = min(selected, LARGE_PANEL)
    return sorted({selected, *(size for size in SIZES if smallest <= size <= ranked.Z.shape[1])})


def _first_to_tie(losses: NDArray, design: Design) -> int:
    """The one-standard-error rule, paired by subject, on `losses` of shape (candidates, samples)."""
    by_subject = np.array([np.bincount(design.subjects, one) for one in losses])
    excess = by_subject - by_subject[by_subject.sum(1).argmin()]
    standard_errors = excess.std(1) / np.sqrt(design.n_subjects)
    null_loss = design.outcome.losses(design.outcome.null_prediction()).sum() / design.n_subjects
    ties = excess.mean(1) <= np.maximum(standard_errors, _NEGLIGIBLE_LOSS * null_loss)
    return int(ties.argmax())


def choose_panel(data: Dataset[Design], ranked: RankedSamples, random: np.random.Generator) -> PanelChoice:
    """Choose by inner folds that repeat the preparation and the selection.

    The simplest choice that ties with the best wins: linear before network, then fewer features. Where the samples
    are too few for inner folds, the selector's own selection gets a linear model.
    """
    untuned = PanelChoice(ranked.selection.size, False)
    if not untuned.size:
        return untuned
    masks = data.design.folds(INNER_FOLDS, 1, random)
    if not all(can_learn_from(data.design.take(~held_out)) for held_out in masks):
        return untuned
    sizes = _candidate_sizes(ranked)
    kinds = False, True
    candidates = [PanelChoice(size, is_network) for is_network in kinds for size in sizes]
    losses = np.empty((len(candidates), len(data.X)))
    for held_out in masks:
        inner = RankedSamples.of(data.take(~held_out), ranked.method, random)
        test = inner.preparation.apply(data.take(held_out))
        # Otherwise a batch's shift would favour large panels, only because their penalty damps it.
        Z = np.empty((len(held_out), test.X.shape[1]), test.X.dtype)
        Z[~held_out], Z[held_out] = inner.Z, test.X
        adjusted = without_design_effects(Z, data.design, ~held_out)[held_out]
        predictions = [inner.predict_by_size(adjusted, sizes, is_network, random) for is_network in kinds]
        losses[:, held_out] = test.design.outcome.losses(np.concatenate(predictions))
    return candidates[_first_to_tie(losses, data.design)]
