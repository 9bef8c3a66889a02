"""The baselines for classes."""

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import f_classif

from markersift.adjustment import for_testing
from markersift.design import Design
from markersift.study.baselines.logistic_path import logistic_path
from markersift.study.baselines.shared import best_by_single_tests, largest_gradient
from markersift.study.procedure.selection import splits_of
from markersift.study.recipe import L1_FOLDS

# Shares of the strength at which the first feature enters. Each is half the last, down to about 1/400.
_STRENGTHS = 0.5 ** np.arange(0.5, 9)
# Only saves time: the path ends when so many strengths in a row have predicted worse than the best.
_PATIENCE = 3


def f_test(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """The best features by one-way analysis of variance."""
    return best_by_single_tests(f_classif(for_testing(Z, design), design.outcome.values)[0], Z, design, test)


def _best_of_path(columns: NDArray, is_case: NDArray, strengths: NDArray, splits: list[tuple[NDArray, NDArray]]) -> int:
    """The position of the strength with the least Brier score on the inner folds."""
    paths = [
        logistic_path(columns.take(training, 1), is_case[training], columns.take(held_out, 1), strengths)
        for training, held_out in splits
    ]
    truths = [is_case[held_out] for _, held_out in splits]
    losses: list[float] = []
    for by_split in zip(*paths, strict=True):
        losses.append(sum(np.square(one - truth).mean() for one, truth in zip(by_split, truths, strict=True)))
        if len(losses) - 1 - np.argmin(losses) >= _PATIENCE:
            break
    return int(np.argmin(losses))


def _l1_against_the_rest(
    columns: NDArray, is_case: NDArray, test: NDArray, strengths: NDArray, splits: list[tuple[NDArray, NDArray]]
) -> NDArray:
    """One class's probabilities. A class too rare to be on both sides of an inner split gets its share."""
    usable = [split for split in splits if all(np.ptp(is_case[side]) for side in split)]
    if not usable:
        return np.full(test.shape[1], is_case.mean())
    best = _best_of_path(columns, is_case, strengths, usable)
    *_, probabilities = logistic_path(columns, is_case, test, strengths[: best + 1])
    return probabilities


def l1(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """Logistic regression of each class against the rest, with an L1 penalty that inner folds tune."""
    targets = design.outcome.targets().astype(float)
    strengths = _STRENGTHS * largest_gradient(Z, targets)
    splits = splits_of(design, L1_FOLDS, random)
    columns = np.ascontiguousarray(Z.T, dtype=np.float32)
    by_class = [_l1_against_the_rest(columns, is_case, test.T, strengths, splits) for is_case in targets]
    probabilities = np.column_stack([1 - by_class[0], by_class[0]] if len(by_class) == 1 else by_class)
    return probabilities / probabilities.sum(1, keepdims=True)
