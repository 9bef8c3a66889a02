"""From the folds' predictions to scores, comparisons and the permutation test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.adjustment import fixed_terms, is_paired, residualised
from markersift.design import Design
from markersift.stats.intervals import Interval, nadeau_bengio_interval
from markersift.stats.resampling import permutation_p_value
from markersift.study import tables
from markersift.study.baselines import BASELINES
from markersift.study.bootstrap import bootstrap_scores
from markersift.study.covariates import ALONE, WITH_MARKERS
from markersift.study.learning_curve import SHARES
from markersift.study.recipe import SIZES
from markersift.study.resampling.fold_result import ALL_FEATURES, PANEL, FoldResult
from markersift.study.result import Comparison, Permutations, SiteScore, TableScore

# Carries an error rate: noise gets a panel in at most 5% of cohorts by this test, which is one-sided.
_BEYOND_CHANCE_Z = 1.645
# Carries the intervals' coverage: on noise, a cross-validated score has about this many times one test's variance.
_VARIANCE_INFLATION = 1.75


def gathered(results: Sequence[FoldResult], model: str, folds: int, samples: int) -> NDArray:
    """A model's predictions, of shape (repeats, samples, outputs), with NaN for any sample that was not tested."""
    predictions = np.full((len(results) // folds, samples, len(results[0].null_prediction)), np.nan)
    for split, fold in enumerate(results):
        predictions[split // folds, fold.rows] = fold.predictions[model]
    return predictions


class Evaluation:
    """The finished folds of one outcome, `folds` to a repeat. They test all samples, or those under the mask `among`.

    Attributes
    ----------
    tables : dict of DataFrame
        By model, every metric, with a row for each fold.
    """

    def __init__(self, design: Design, results: Sequence[FoldResult], folds: int, among: NDArray | None = None) -> None:
        self.design = design
        self._tested = design if among is None else design.take(among)
        self.results = results
        self.folds = folds
        self.metric = design.outcome.metric
        self._truths = [replace(design.outcome, values=fold.truth) for fold in results]
        self._batches = [[mask[fold.rows] for mask in design.batch_masks()] for fold in results]
        by_fold = zip(self._truths, results, self._batches, strict=True)
        null_losses = [truth.null_loss(fold.null_prediction, batches) for truth, fold, batches in by_fold]
        self._null_loss = float(np.mean(null_losses))
        self.tables = {
            model: self._table([fold.predictions[model] for fold in results if model in fold.predictions])
            for model in results[0].predictions
        }

    def _table(self, predictions: Sequence[NDArray]) -> pd.DataFrame:
        """The metrics of all the folds, or of the first ones."""
        folds = zip(self._truths, predictions, self.results, self._batches, strict=False)
        return pd.DataFrame(
            truth.metrics(one, fold.null_prediction, self._null_loss, batches) for truth, one, fold, batches in folds
        )

    def _interval(self, table: pd.DataFrame, metric: str) -> Interval:
        interval = nadeau_bengio_interval(table[metric].to_numpy(), self.folds)
        return self._tested.outcome.bound_interval(metric, interval, self._tested.subjects, _VARIANCE_INFLATION)

    def _gain(self, table: pd.DataFrame, over: pd.DataFrame) -> Interval:
        """The paired difference, on the folds that both have."""
        return nadeau_bengio_interval((table[self.metric] - over[self.metric]).to_numpy(), self.folds)

    def compare(self, model: str, other: str) -> Comparison:
        """The other model's score, and the first one's paired gain over it."""
        score = self._interval(self.tables[other], self.metric)
        return Comparison(score, self._gain(self.tables[model], self.tables[other]))

    def scores(self) -> dict[str, Interval]:
        """The panel's, by metric."""
        return {metric: self._interval(self.tables[PANEL], metric) for metric in self.tables[PANEL]}

    def all_features(self) -> Comparison:
        return self.compare(PANEL, ALL_FEATURES)

    def beats_chance(self) -> bool:
        """Whether the features predict at all: by the panel's score, or by the model of all of them.

        That model is tested by its correlation with what the design leaves of the outcome, which needs no estimate of
        the folds' spread. Two samples meet twice in a cross-validation, each once as the other's teacher, and that at
        most doubles the variance which chance gives the correlation (Bengio and Grandvalet, 2004).
        """
        design = self.design
        terms = fixed_terms(design)
        response = residualised(design.outcome.response(), terms)
        correlations = []
        for fold in self.results:
            among = replace(design.take(fold.rows), covariates=design.covariates[fold.rows, :0], run_order=None)
            predicted, observed = (
                residualised(values - values.mean(0), fixed_terms(among))
                for values in (fold.predictions[ALL_FEATURES][:, : response.shape[1]], response[fold.rows])
            )
            lengths = np.linalg.norm(predicted) * np.linalg.norm(observed)
            correlations.append((predicted * observed).sum() / lengths if lengths else 0)
        means_fitted = sum(rows.any() for batches in self._batches[: self.folds] for rows in batches)
        independent = (len(design) if is_paired(design) else design.n_subjects) - means_fitted
        z = np.mean(correlations) * np.sqrt(max(independent, 0) / 2)
        return bool(z > _BEYOND_CHANCE_Z or self.scores()[self.metric].low > design.outcome.chance)

    def baselines(self) -> dict[str, Comparison]:
        return {name: self.compare(PANEL, name) for name in BASELINES[self.design.outcome.task]}

    def covariates(self) -> dict[str, Interval]:
        """The score of the covariates alone, with the markers, and the gain. Empty without covariates."""
        if ALONE not in self.tables:
            return {}
        alone, gain = self.compare(WITH_MARKERS, ALONE)
        return {"alone": alone, "with markers": self._interval(self.tables[WITH_MARKERS], self.metric), "gain": gain}

    def by_table(self, names: Sequence[str]) -> dict[str, TableScore]:
        """For each of several tables, the score of all its features, and what they add to all the others'."""
        return {
            name: TableScore(
                self._interval(self.tables[tables.ALONE.format(name)], self.metric),
                self.compare(ALL_FEATURES, tables.WITHOUT.format(name)).gain,
            )
            for name in names
        }

    def by_size(self, features: int) -> pd.DataFrame:
        """The score of the best so many of `features` with its interval, and its `cost`: what all of them add."""
        rows: dict[int, dict[str, float]] = {}
        for index, size in enumerate(SIZES):
            if min(size, features) not in rows:
                table = self._table([fold.by_size[index] for fold in self.results])
                cost = self._gain(self.tables[ALL_FEATURES], table).value
                rows[min(size, features)] = self._interval(table, self.metric)._asdict() | {"cost": cost}
        return pd.DataFrame(list(rows.values()), pd.Index(rows, name="size"))

    def by_fold(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "score": self.tables[PANEL][self.metric],
                "panel_size": [len(fold.panel) for fold in self.results],
                "is_network": [fold.is_network for fold in self.results],
            }
        )

    def by_site(self, seed: int) -> dict[str, SiteScore]:
        """Where each site was held out in turn, its own score. Empty otherwise."""
        if self.design.sites is None:
            return {}
        scores = {}
        for fold in self.results:
            site = self.design.take(fold.rows)
            intervals = bootstrap_scores(
                site, fold.predictions[PANEL], fold.null_prediction, np.random.default_rng(seed)
            )
            scores[str(self.design.sites[fold.rows[0]])] = SiteScore(len(site), intervals.get(self.metric))
        return scores

    def held_out(self) -> NDArray:
        """The panel's predictions, of shape (repeats, samples, outputs)."""
        return gathered(self.results, PANEL, self.folds, len(self.design))

    def learning_curve(self) -> pd.DataFrame:
        """The first repeat's score by the number of training subjects, and the paired `gain` over half as many."""
        first = self.results[: self.folds]
        subjects = self.design.n_subjects - np.mean([len(set(self.design.subjects[fold.rows])) for fold in first])
        rows = {}
        smaller = None
        for name, share in (SHARES | {PANEL: 1}).items():
            if name in self.tables:
                table = self.tables[name][: self.folds]
                gain = Interval(np.nan, np.nan, np.nan) if smaller is None else self._gain(table, smaller)
                rows[round(share * subjects)] = [*self._interval(table, self.metric), *gain]
                smaller = table
        columns = [*Interval._fields, "gain", "gain_low", "gain_high"]
        return pd.DataFrame(list(rows.values()), pd.Index(rows, name="subjects"), columns)

    def permutation_test(self, shuffles: Sequence[Sequence[FoldResult]]) -> Permutations | None:
        """Each shuffle has one repeat, so the real outcome's first repeat is what they are set against."""
        if not shuffles:
            return None

        def mean_score(results: Sequence[FoldResult]) -> float:
            return float(Evaluation(self.design, results, self.folds).tables[PANEL][self.metric].mean())

        observed = mean_score(self.results[: self.folds])
        shuffled = [mean_score(results) for results in shuffles]
        return Permutations(observed, shuffled, permutation_p_value(observed, shuffled))
