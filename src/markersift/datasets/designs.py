"""Cohorts as labs collect them: with repeats, batches, age, drift, uneven loading and values below detection."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.options import check_integer
from markersift.prose import examples

_FEATURES = 200
_SAMPLES = 160
# A marker's shift, in standard deviations of the noise: clear in such a cohort, but not certain to be found.
_EFFECT = 0.9
# So many of the last features follow a batch, an age or a drift.
_AFFECTED = 50
_MOST_MARKERS = _FEATURES - _AFFECTED
# Intensities are 2 to the power of a feature's level, plus half of the standard scores.
_LEVEL = 20
_LEVEL_SPREAD = 2
_LOG_SPREAD = 0.5


@dataclass(frozen=True)
class SimulatedStudy:
    """A table as a user would have it, and what a statistician who knew its making would analyse.

    Attributes
    ----------
    table : DataFrame of shape (samples, features + descriptions)
        Indexed by the samples' names. Its target is the column "outcome".
    settings : dict
        The keywords of `run_study` that name its design. Subjects are never among them.
    true : list of str
    ideal_X, ideal_y, nuisance : ndarray
        The textbook analysis tests each column of the first on the second, beside the columns of the third.
    """

    table: pd.DataFrame
    settings: dict[str, Any]
    true: list[str]
    ideal_X: NDArray
    ideal_y: NDArray
    nuisance: NDArray


@dataclass
class _Draft:
    """A simulation under way. `X` starts as noise with the markers in its first columns."""

    X: NDArray
    y: NDArray
    markers: int
    random: np.random.Generator
    names: list[str] | None = None
    columns: dict[str, NDArray] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    ideal: tuple[NDArray, NDArray] | None = None
    nuisance: NDArray | None = None

    def affect(self, cause: NDArray, strength: float) -> None:
        """Let the last features follow a cause of shape (samples,), each by a slope of its own."""
        self.X[:, -_AFFECTED:] += np.outer(cause, self.random.normal(0, strength, _AFFECTED))

    def as_intensities(self) -> None:
        self.X = np.exp2(_LOG_SPREAD * self.X + self.random.normal(_LEVEL, _LEVEL_SPREAD, _FEATURES))


def _measured_again(draft: _Draft, people: int, times: int, noise: float, suffix: str) -> NDArray:
    """Measure the first few samples several times each. Gives each new sample's person."""
    person = np.arange(people).repeat(times)
    draft.X = draft.X[person] + draft.random.normal(0, noise, (len(person), _FEATURES))
    draft.names = [f"P{one:02}{suffix}{row % times + 1}" for row, one in enumerate(person)]
    draft.ideal = draft.X.reshape(people, times, -1).mean(1), draft.y[:people]
    draft.y = draft.y[person]
    return person


def _repeats(draft: _Draft) -> None:
    """Eighty people, injected three times each."""
    _measured_again(draft, people=80, times=3, noise=0.3, suffix="_T")


def _visits(draft: _Draft) -> None:
    """Eighty people at three visits, with a numeric outcome that wanders a little."""
    person = _measured_again(draft, people=80, times=3, noise=0.6, suffix="_")
    draft.y = draft.y + draft.random.normal(0, 0.2, person.max() + 1)[person] + draft.random.normal(0, 0.1, len(person))
    assert draft.ideal is not None
    draft.ideal = draft.ideal[0], np.bincount(person, draft.y) / np.bincount(person)


def _pairs(draft: _Draft) -> None:
    """Two tissues from each person, who differ three times as much as the tissues do."""
    person = np.arange(_SAMPLES) // 2
    draft.X += draft.random.normal(0, 3, (_SAMPLES // 2, _FEATURES))[person]
    draft.names = [f"P{one:02}_{'NT'[tissue]}" for one, tissue in zip(person, draft.y, strict=True)]
    draft.nuisance = np.eye(_SAMPLES // 2)[person]


def _batch(draft: _Draft) -> None:
    """Three quarters of the cases ran in one batch, and three quarters of the controls in the other."""
    in_second = np.where(np.arange(_SAMPLES) < 0.75 * _SAMPLES, draft.y, 1 - draft.y)
    draft.affect(in_second, 1.5)
    draft.columns["batch"] = np.array(["A", "B"])[in_second]
    draft.nuisance = in_second[:, None]


def _age(draft: _Draft) -> None:
    """Cases are a standard deviation older: ten years."""
    scores = draft.random.normal(size=_SAMPLES) + draft.y
    draft.affect(scores, 0.7)
    draft.columns["age"] = 55 + 10 * scores
    draft.settings["covariates"] = ["age"]
    draft.nuisance = scores[:, None]


def _cases_later(draft: _Draft) -> NDArray:
    """An order of injection, from 1."""
    return (draft.y + draft.random.normal(0, 0.8, _SAMPLES)).argsort().argsort() + 1.0


def _drift_without_qcs(draft: _Draft) -> None:
    """Cases were injected later on average, and some features rise or fade over the run."""
    order = _cases_later(draft)
    draft.affect(order / _SAMPLES, 3)
    draft.columns["order"] = order
    draft.settings["run_order"] = "order"
    draft.nuisance = order[:, None]
    draft.ideal = draft.X, draft.y
    draft.as_intensities()


def _drift(draft: _Draft) -> None:
    """The same, with a pooled QC after every eighth sample."""
    qc_order = np.arange(0, _SAMPLES + 1, 8) + 0.5
    order = _cases_later(draft)
    draft.nuisance = order[:, None]
    draft.columns["order"] = np.r_[order, qc_order]
    draft.X = np.vstack([draft.X, draft.random.normal(0, 0.15, (len(qc_order), _FEATURES))])
    draft.affect(draft.columns["order"] / _SAMPLES, 3)
    draft.ideal = draft.X[:_SAMPLES], draft.y
    draft.y = np.array(["control", "case", "QC"])[np.r_[draft.y, np.full(len(qc_order), 2)]]
    draft.settings["run_order"] = "order"
    draft.as_intensities()


def _load(draft: _Draft, loading: NDArray) -> None:
    draft.X += loading[:, None]
    draft.ideal = draft.X - np.median(draft.X, axis=1, keepdims=True), draft.y
    draft.as_intensities()


def _dilution(draft: _Draft) -> None:
    """Loading varies twice as much as the features do, and is higher in cases."""
    _load(draft, draft.random.normal(0, 2, _SAMPLES) + draft.y)


def _uneven_loading(draft: _Draft) -> None:
    """Loading varies more among the cases."""
    _load(draft, draft.random.normal(size=_SAMPLES) * (0.8 + 1.2 * draft.y))


def _detection_limits(draft: _Draft) -> None:
    """Each feature is missing below a limit of its own, which hides up to two fifths of it."""
    is_detected = draft.random.uniform(-2.5, -0.25, _FEATURES) + draft.X.mean(0) < draft.X
    draft.X = np.where(is_detected, draft.X, np.nan)
    draft.ideal = np.where(is_detected, draft.X, np.nanmin(draft.X, 0)), draft.y
    draft.X = draft.X + draft.random.normal(_LEVEL, _LEVEL_SPREAD, _FEATURES)


def _on_off(draft: _Draft) -> None:
    """Weak features go missing. The markers are seen in under half of the cases and no control."""
    draft.X = draft.random.normal(_LEVEL, _LEVEL_SPREAD, _FEATURES) + draft.random.normal(size=draft.X.shape)
    draft.X[draft.X + draft.random.normal(0, 0.5, draft.X.shape) < _LEVEL - 2.5] = np.nan
    is_on = (draft.random.random((_SAMPLES, draft.markers)) < 0.4) & (draft.y[:, None] == 1)
    draft.X[:, : draft.markers] = np.where(is_on, draft.random.normal(_LEVEL, 1, is_on.shape), np.nan)
    draft.ideal = np.isnan(draft.X).astype(float), draft.y


def _gaps_follow_class(draft: _Draft) -> None:
    """A third of the cases' values are lost at random, and a twentieth of the controls'."""
    draft.X[draft.random.random(draft.X.shape) < np.where(draft.y, 1 / 3, 1 / 20)[:, None]] = np.nan


DESIGNS: dict[str, Callable[[_Draft], None]] = {
    "repeats": _repeats,
    "visits": _visits,
    "pairs": _pairs,
    "batch": _batch,
    "age": _age,
    "drift": _drift,
    "drift-without-qcs": _drift_without_qcs,
    "dilution": _dilution,
    "uneven-loading": _uneven_loading,
    "detection-limits": _detection_limits,
    "on-off": _on_off,
    "gaps-follow-class": _gaps_follow_class,
}


def make_design(kind: str, n_markers: int = 5, random_state: int | None = None) -> SimulatedStudy:
    """Simulate a cohort with 200 features, whose design would mislead an analysis that ignored it.

    Parameters
    ----------
    kind : str
        One of `DESIGNS`.
    n_markers : int
        They are higher in cases. With none, nothing should be found.
    random_state : int, optional
    """
    if kind not in DESIGNS:
        raise InputError(f"kind must be one of {examples(DESIGNS, len(DESIGNS))}.", option="kind", choices=DESIGNS)
    if check_integer("n_markers", n_markers, 0) > _MOST_MARKERS:
        raise InputError(f"n_markers can be at most {_MOST_MARKERS}.", option="n_markers")
    random = np.random.default_rng(random_state)
    y = np.arange(_SAMPLES) % 2
    X = random.normal(size=(_SAMPLES, _FEATURES))
    X[:, :n_markers] += _EFFECT * y[:, None]
    draft = _Draft(X, y, n_markers, random)
    DESIGNS[kind](draft)

    names = pd.Index(draft.names or [f"S{row:03}" for row in range(len(draft.X))], name="sample")
    table = pd.DataFrame(draft.X, names).add_prefix("f").assign(outcome=draft.y, **draft.columns)
    ideal_X, ideal_y = draft.ideal or (draft.X, draft.y)
    nuisance = np.empty((len(ideal_y), 0)) if draft.nuisance is None else draft.nuisance
    return SimulatedStudy(table, draft.settings, list(table.columns[:n_markers]), ideal_X, ideal_y, nuisance)
