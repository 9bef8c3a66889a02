"""Stratified folds that keep subjects whole."""

import numpy as np
from numpy.typing import NDArray

from markersift.outcome import Outcome


def held_out_masks(
    outcome: Outcome, subjects: NDArray, folds: int, repeats: int, random: np.random.Generator
) -> NDArray:
    """Mark each fold's held-out samples, in a boolean array of shape (repeats × folds, samples).

    Subjects, numbered from 0, are sorted by outcome and dealt round the folds. Unlike scikit-learn's splitters this
    also stratifies a numeric outcome and takes classes with fewer subjects than folds. With fewer subjects than
    `folds`, each subject is a fold.
    """
    count = int(subjects.max()) + 1
    folds = min(folds, count)
    if outcome.is_regression:
        means = np.bincount(subjects, outcome.values) / np.bincount(subjects)
        stratum = np.lexsort((random.random(count), means)).argsort() // (2 * folds)
    else:
        # A subject with samples in several classes counts for the rarest, which has most need of being spread.
        rarity = np.bincount(outcome.values).argsort(kind="stable").argsort()
        stratum = np.full(count, len(rarity))
        np.minimum.at(stratum, subjects, rarity[outcome.values])
    masks = []
    for _ in range(repeats):
        fold = np.lexsort((random.random(count), stratum)).argsort() % folds
        masks.append(fold[subjects] == np.arange(folds)[:, None])
    return np.concatenate(masks)
