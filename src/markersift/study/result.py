"""What a study gives: everything that the report and the files are made from."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import pandas as pd
from numpy.typing import NDArray

from markersift.model.model import Model
from markersift.notices import Finding
from markersift.outcomes import Outcome
from markersift.stats.intervals import Interval


class Interaction(NamedTuple):
    """Features that act together, and the share of the folds that found all of them in one set."""

    features: tuple[str, ...]
    frequency: float


class Comparison(NamedTuple):
    """Another model's score on the same folds, and the paired gain over it."""

    score: Interval
    gain: Interval


class Validation(NamedTuple):
    """A separate cohort's scores, and the panel that was scored: the study's, unless the cohort lacks some of it."""

    scores: dict[str, Interval]
    samples: int
    subjects: int
    features: list[str]


class SiteScore(NamedTuple):
    """A held-out site's number of samples, and its score. That is None if it has only one class."""

    samples: int
    score: Interval | None


class TableScore(NamedTuple):
    """One of several tables: the score of a model of its features, and the paired gain from adding it to the rest."""

    alone: Interval
    adds: Interval


class Permutations(NamedTuple):
    """The first repeat's score, the same procedure's scores on shuffled outcomes, and the p-value."""

    observed: float
    scores: list[float]
    p_value: float


class SettingsUsed(TypedDict):
    """What a study's settings came to on its cohort."""

    method: str
    folds: int
    repeats: int
    seed: int
    resumed_folds: int
    covariates: list[str]
    batch: list[str]
    run_order: str | None
    hold_out: str | None
    unadjusted: list[str]
    is_paired: bool
    subjects: int
    size_is_chosen: bool
    is_distilled: bool
    max_panel: int | None
    beats_chance: bool


@dataclass(frozen=True)
class Study:
    """The result of `run_study`.

    Attributes
    ----------
    metric : str
        "AUC", "R²" or "C-index".
    scores : dict of Interval
        Cross-validated, by metric.
    markers : DataFrame
        A row a feature: the panel, and then the others in the selector's order.
    discoveries : list of str or None
        The features that the search names at its false discovery rate. None for a method that states no rate.
    interactions : list of Interaction
    ratios : DataFrame or None
        For survival, a row for each feature of the panel: its hazard ratio for a standard deviation (`value`, `low` and
        `high`), and the p-value of a test of proportional hazards, `p_proportional`.
    stability : float or None
        Nogueira's index of the folds' panels.
    model : Model
        The panel's, fitted to all samples.
    all_features : Interval
        The cross-validated score of the model of all features: the ceiling that the panel is measured against.
    gain_over_all_features : Interval
        The panel's paired difference from that. It is usually a little below zero.
    all_features_model : Model
    predictions : DataFrame
        A row a sample: held-out predictions, averaged over the repeats, then those of a validation cohort.
    by_size : DataFrame
        The score of the best so many features: `value`, `low` and `high`, and its `cost`, which is how far it lies
        below `all_features`. Indexed by size.
    baselines : dict of Comparison
    covariates : dict of Interval
        With covariates: the score of those `alone`, `with markers`, and the `gain`.
    tables : dict of TableScore
        Where several were joined.
    sites : dict of SiteScore
        With `hold_out`: each site's score, by the model that the other sites gave.
    validation : Validation or None
    permutations : Permutations or None
    findings : list of Finding
        The audit.
    folds : DataFrame
        A row a fold: its `score`, `panel_size` and `is_network`.
    held_out : ndarray of shape (repeats, samples, outputs)
        The folds' probabilities or predicted numbers.
    values : DataFrame
        The leading features, as they were read.
    mean_spectra : DataFrame or None
        For raw spectra: a column a class, indexed by m/z.
    outcome : Outcome
    selector : object
        Fitted to all samples' prepared columns, whose names are `selector_features`.
    settings : dict
    description : dict
        What was read, by heading.
    notices, preparation : list of str
        The reader's guesses, and what preprocessing did in the final fit.
    """

    metric: str
    scores: dict[str, Interval]
    markers: pd.DataFrame
    discoveries: list[str] | None
    interactions: list[Interaction]
    ratios: pd.DataFrame | None
    stability: float | None
    model: Model
    all_features: Interval
    gain_over_all_features: Interval
    all_features_model: Model
    predictions: pd.DataFrame
    by_size: pd.DataFrame
    baselines: dict[str, Comparison]
    covariates: dict[str, Interval]
    tables: dict[str, TableScore]
    sites: dict[str, SiteScore]
    validation: Validation | None
    permutations: Permutations | None
    findings: list[Finding]
    folds: pd.DataFrame
    held_out: NDArray
    values: pd.DataFrame
    mean_spectra: pd.DataFrame | None
    outcome: Outcome
    selector: Any
    selector_features: list[str]
    settings: SettingsUsed
    description: dict[str, str]
    notices: list[str]
    preparation: list[str]

    @property
    def score(self) -> Interval:
        """The cross-validated headline score."""
        return self.scores[self.metric]

    @property
    def selected(self) -> list[str]:
        """The panel, best first."""
        return self.model.panel
