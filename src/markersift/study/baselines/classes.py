"""The baselines for classes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.feature_selection import f_classif

from markersift.adjustment import for_testing
from markersift.design import Design
from markersift.outcomes.classes import Classes
from markersift.study.baselines.l1_path import Moments, best_position, l1_path
from markersift.study.baselines.shared import best_by_single_tests, largest_gradient
from markersift.study.procedure.selection import splits_of
from markersift.study.recipe import L1_FOLDS

# Shares of the strength at which the first feature enters. Each is half the last, down to about 1/400.
_STRENGTHS = 0.5 ** np.arange(0.5, 9)


def f_test(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """The best features by one-way analysis of variance."""
    return best_by_single_tests(f_classif(for_testing(Z, design), design.outcome.values)[0], Z, design, test)


def logistic_path(columns: NDArray, is_case: NDArray, test: NDArray, strengths: NDArray) -> Iterator[NDArray]:
    """The probabilities of `test` under each strength. `columns` and `test` have the shape (columns, samples)."""

    def moments_at(log_odds: NDArray) -> Moments:
        probabilities = expit(log_odds)
        return Moments(is_case - probabilities, probabilities * (1 - probabilities))

    return map(expit, l1_path(columns, moments_at, logit(is_case.mean()), test, strengths))


def _brier_scores(
    columns: NDArray, is_case: NDArray, strengths: NDArray, training: NDArray, held_out: NDArray
) -> Iterator[float]:
    path = logistic_path(columns.take(training, 1), is_case[training], columns.take(held_out, 1), strengths)
    return (np.square(probabilities - is_case[held_out]).mean() for probabilities in path)


def _l1_against_the_rest(
    columns: NDArray, is_case: NDArray, test: NDArray, strengths: NDArray, splits: list[tuple[NDArray, NDArray]]
) -> NDArray:
    """One class's probabilities. A class too rare to be on both sides of an inner split gets its share."""
    usable = [split for split in splits if all(np.ptp(is_case[side]) for side in split)]
    if not usable:
        return np.full(test.shape[1], is_case.mean())
    best = best_position(_brier_scores(columns, is_case, strengths, *split) for split in usable)
    *_, probabilities = logistic_path(columns, is_case, test, strengths[: best + 1])
    return probabilities


def l1(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """Logistic regression of each class against the rest, with an L1 penalty that inner folds tune."""
    assert isinstance(design.outcome, Classes)
    targets = design.outcome.indicators().astype(float)
    strengths = _STRENGTHS * largest_gradient(Z, targets)
    splits = splits_of(design, L1_FOLDS, random)
    columns = np.ascontiguousarray(Z.T, dtype=np.float32)
    by_class = [_l1_against_the_rest(columns, is_case, test.T, strengths, splits) for is_case in targets]
    probabilities = np.column_stack([1 - by_class[0], by_class[0]] if len(by_class) == 1 else by_class)
    return probabilities / probabilities.sum(1, keepdims=True)
