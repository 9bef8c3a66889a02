"""Scores of held-out predictions, and their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from markersift.outcome import Outcome
from markersift.stats.intervals import newcombe_interval, wilson_interval
from markersift.study.predictor import decisions

_RANGES = {"R²": (-np.inf, 1), "RMSE": (0, np.inf), "MAE": (0, np.inf)}


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


def main_metric(outcome: Outcome) -> str:
    return "R²" if outcome.is_regression else "AUC"


def _auc(is_case: NDArray, chances: NDArray) -> float:
    cases, ranks = is_case.sum(), stats.rankdata(chances)
    return float((ranks[is_case].mean() - (cases + 1) / 2) / (len(ranks) - cases))


def score(truth: NDArray, predictions: NDArray, shares: NDArray, variance: float | None) -> dict[str, float]:
    """Every metric of one set of predictions (samples, outputs). With more than two classes, the mean over them.

    `shares` are the training classes' shares, or the training mean. `variance` is None for classes. R² is the squared
    error saved against predicting that mean, over `variance`.
    """
    if variance is not None:
        errors = truth - predictions[:, 0]
        saved = np.mean(np.square(truth - shares[0]) - np.square(errors))
        return {"R²": saved / variance, "RMSE": np.sqrt(np.square(errors).mean()), "MAE": np.abs(errors).mean()}
    called, codes = decisions(predictions, shares), np.arange(len(shares))
    judged = [code for code in codes[len(codes) == 2 :] if 0 < (truth == code).sum() < len(truth)]

    def mean(values: list[float]) -> float:
        return float(np.mean(values)) if values else np.nan

    scores = {
        "AUC": mean([_auc(truth == code, predictions[:, code]) for code in judged]),
        "sensitivity": mean([(called[truth == code] == code).mean() for code in judged]),
        "specificity": mean([(called[truth != code] != code).mean() for code in judged]),
        "balanced accuracy": mean(
            [(called[truth == code] == code).mean() for code in np.unique(truth)] if judged else []
        ),
        "Brier score": np.square(predictions - (truth[:, None] == codes)).sum(1).mean() / len(codes),
    }
    if len(codes) > 2:
        del scores["sensitivity"]  # Its mean over the classes is the balanced accuracy.
    return scores


def corrected(values: Sequence[float] | NDArray, folds: int) -> Interval:
    """Nadeau and Bengio's interval for the mean of overlapping folds' scores, or of their paired differences."""
    scores = np.asarray(values)[np.isfinite(values)]
    if len(scores) < 2:
        return Interval(float(scores[0]) if len(scores) else np.nan, -np.inf, np.inf)
    error = scores.std(ddof=1) * np.sqrt(1 / len(scores) + 1 / (folds - 1))
    # Repeats reuse the same subjects, so they add few degrees of freedom.
    margin = stats.t.ppf(0.975, min(len(scores) - 1, 2 * (folds - 1))) * error
    return Interval(float(scores.mean()), float(scores.mean() - margin), float(scores.mean() + margin))


def within_range(metric: str, interval: Interval, outcome: Outcome, subjects: NDArray) -> Interval:
    """Keep an interval in the metric's range, and no narrower than the number of subjects allows.

    Near a perfect score every fold agrees, which must not pass for certainty. So the interval also covers Wilson's
    for a share, or Newcombe's for an AUC.
    """
    value, low, high = interval
    if metric in ("AUC", "sensitivity", "specificity", "balanced accuracy") and np.isfinite(value):
        sizes = np.array([len(set(subjects[outcome.values == code])) for code in np.unique(outcome.values)])
        rests = sizes.sum() - sizes
        cases, controls = (sizes[1:], rests[1:]) if len(sizes) == 2 else (sizes, rests)
        counts = {"sensitivity": cases, "specificity": controls}.get(metric, sizes)
        narrowest = newcombe_interval(value, cases, controls) if metric == "AUC" else wilson_interval(value, counts)
        low, high = min(low, narrowest.low), max(high, narrowest.high)
    least, most = _RANGES.get(metric, (0, 1))
    return Interval(value, float(max(low, least)), float(min(max(high, value), max(most, value))))


def bootstrapped(
    outcome: Outcome, predictions: NDArray, shares: NDArray, subjects: NDArray, random: np.random.Generator
) -> dict[str, Interval]:
    """Scores of one fixed model on a separate cohort, with intervals from resampling its subjects."""

    def scores(rows: NDArray) -> dict[str, float]:
        truth = outcome.values[rows]
        if outcome.is_regression:
            return score(truth, predictions[rows], truth.mean(keepdims=True), truth.var() or np.nan)
        return score(truth, predictions[rows], shares, None)

    members = [np.flatnonzero(subjects == subject) for subject in range(subjects.max() + 1)]
    picks = random.integers(len(members), size=(1000 if len(subjects) < 3000 else 200, len(members)))
    draws = [scores(np.concatenate([members[subject] for subject in pick])) for pick in picks]
    intervals = {}
    for metric, value in scores(np.arange(len(subjects))).items():
        if np.isfinite(value):
            low, high = np.nanquantile([draw[metric] for draw in draws], [0.025, 0.975])
            intervals[metric] = within_range(metric, Interval(float(value), min(low, value), high), outcome, subjects)
    return intervals
