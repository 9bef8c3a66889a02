"""An outcome that is a time to an event, which was not seen in everyone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc

from markersift.errors import InputError
from markersift.outcomes.base import CLEAR_ERRORS, RECODING_CORRELATION, Levels, Outcome, as_numbers
from markersift.outcomes.comparisons import Comparison, Units, units_of
from markersift.outcomes.status import read_status
from markersift.prose import counted, examples
from markersift.stats.association import correlations
from markersift.stats.intervals import NORMAL_QUANTILE, Interval, newcombe_interval, ratio_interval
from markersift.stats.moderated import FeatureTests
from markersift.stats.ranks import equal_groups
from markersift.stats.survival import RiskSets, concordance, cox_scores, fit_cox, proportional_hazards_p

RECORD = np.dtype([("event", bool), ("time", float)])
"""One sample's outcome, as scikit-survival holds it too."""

# With fewer events nothing can be fitted, and with fewer than the second number even a perfect score may be chance.
_FEWEST_EVENTS = 5
_FEWEST_EVENTS_IN_A_STUDY = 10
_EVENTS_A_FOLD = 2
# The usual horizons are round numbers near the times by which these shares of the events had happened.
_HORIZON_SHARES = (0.25, 0.5, 0.75)
# A horizon before the first event gets a cumulative hazard of this, in place of zero, which has no logarithm.
_LEAST_HAZARD = 1e-9
# Keeps a hazard ratio finite where a feature orders the events perfectly.
_SLIGHT_PENALTY = 0.01
# These only save time. Up to this log hazard ratio one Newton step is near enough, and beyond it so many of the
# clearest features are fitted in full.
_SMALL_LOG_HAZARD = 0.3
_MOST_FITTED = 1000
# Predicted survival that is off by this much would mislead a patient.
_LARGE_BIAS = 0.15


def is_survival(y: Any) -> bool:
    """Whether a target has two parts, as a frame with a status or as a structured array."""
    if isinstance(y, pd.DataFrame):
        return y.shape[1] == 2 and sum(_are_statuses(y)) == 1
    return isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2


def _are_statuses(frame: pd.DataFrame) -> list[bool]:
    return [str(name).lower() == "event" or kind.kind == "b" for name, kind in frame.dtypes.items()]


def as_records(y: Any) -> NDArray:
    """A frame of `time` and `event`, or a structured array of a status and a time, as an array of `RECORD`."""
    if not is_survival(y):
        raise InputError("Survival needs a time and a status. Name the status column with --event.", option="event")
    frame = pd.DataFrame(y)
    is_status = _are_statuses(frame)
    if sum(is_status) != 1:
        raise InputError(f"A target of two columns must have 'time' and 'event', not {examples(frame.columns)}.")
    if absent := int(frame.isna().any(axis=1).sum()):
        raise InputError(f"The time or the status is missing for {counted(absent, 'sample')}. Leave those out.")
    times = as_numbers(frame.iloc[:, is_status.index(False)])
    if times is None or not np.isfinite(times).all() or (times < 0).any():
        raise InputError("A time to an event must be a number of zero or more.", option="target")
    records = np.empty(len(frame), RECORD)
    records["time"] = times
    records["event"] = read_status(frame.iloc[:, is_status.index(True)])[0]
    return records


def _round_number(time: float) -> float:
    """One significant digit, or two where the first is 1 or 2."""
    digits = 2 if f"{time:e}"[0] in "12" else 1
    return float(f"{time:.{digits}g}")


def _usual_horizons(records: NDArray) -> tuple[float, ...]:
    quantiles = np.quantile(records["time"][records["event"]], _HORIZON_SHARES)
    horizons = [
        rounded if (rounded := _round_number(time)) < records["time"].max() else float(time) for time in quantiles
    ]
    return tuple(sorted(set(horizons)))


@dataclass(frozen=True)
class Survival(Outcome):
    """`values` is an array of `RECORD`.

    A prediction is a risk score, which is the logarithm of the hazard relative to a typical training sample's, and
    then the probability of being free of the event at each of the `horizons`.
    """

    task = "survival"
    likelihood = "cox"
    link = "identity"
    metric = "C-index"
    chance = 0.5
    linear_model = "Cox regression with a ridge penalty"
    feature_price = 0.0005
    # Further out, one value would pull a least-squares fit.
    feature_limit = 2.5
    has_fold_changes = False

    horizons: tuple[float, ...]

    @classmethod
    def of(cls, y: Any) -> Self:
        records = as_records(y)
        if (events := int(records["event"].sum())) < _FEWEST_EVENTS:
            text = (
                f"Too few events: {events} in {counted(len(records), 'sample')}, where {_FEWEST_EVENTS} is the least."
            )
            raise InputError(f"{text} Is the status the right way round?", option="event")
        if records["event"].all() and np.ptp(records["time"]) == 0:
            raise InputError("Every sample has its event at the same time.", option="target")
        return cls(records, _usual_horizons(records))

    def encode(self, y: ArrayLike) -> Self:
        return replace(self, values=as_records(y))

    def with_horizons(self, horizons: tuple[float, ...]) -> Self:
        if not horizons:
            return self
        if not all(0 < horizon < self.time.max() for horizon in horizons):
            text = f"Each horizon must lie between 0 and the longest time, {self.time.max():g}, in the target's units."
            raise InputError(text, option="horizons")
        return replace(self, horizons=tuple(sorted(set(horizons))))

    def state(self) -> dict[str, Any]:
        return super().state() | {"horizons": list(self.horizons)}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        return cls(np.empty(0, RECORD), tuple(state["horizons"]))

    @property
    def time(self) -> NDArray:
        return self.values["time"]

    @property
    def event(self) -> NDArray:
        return self.values["event"]

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.time, self.event)

    def describe(self, name: str) -> dict[str, str]:
        events = f"{counted(self.event.sum(), 'event')} and {(~self.event).sum():,} censored"
        return {"Survival": f"{name}: {events}, at times from {self.time.min():.4g} to {self.time.max():.4g}"}

    def observed_columns(self) -> dict[str, NDArray]:
        return {"observed": self.time, "event": self.event.astype(int)}

    def contrast(self) -> Levels:
        return Levels(equal_groups(self.response()[:, 0], 2), ["later or no event", "earlier event"])

    def strata(self, subjects: NDArray, folds: int, random: np.random.Generator) -> NDArray:
        had_event = np.bincount(subjects, self.event) > 0
        times = np.bincount(subjects, self.time) / np.bincount(subjects)
        ranks = np.lexsort((random.random(len(times)), times, ~had_event)).argsort()
        return 2 * (ranks // (_EVENTS_A_FOLD * folds)) + ~had_event

    def most_folds(self, subjects: NDArray) -> int:
        return len(np.unique(subjects[self.event])) // _EVENTS_A_FOLD

    def why_too_few(self, subjects: NDArray) -> str | None:
        events = len(np.unique(subjects[self.event]))
        if events >= _FEWEST_EVENTS_IN_A_STUDY:
            return None
        found = f"{counted(events, 'subject')} had one, and a study needs {_FEWEST_EVENTS_IN_A_STUDY}"
        return f"Too few events to validate on: {found}."

    def rank_association(self, ranks: NDArray) -> NDArray:
        """The size of Spearman's correlation with the time, or of Pearson's with the status."""
        parts = [part for part in (pd.Series(self.time).rank().to_numpy(), self.event.astype(float)) if np.ptp(part)]
        return np.abs(correlations(np.array(parts), ranks)).max(0)

    def is_recoded_by(self, column: NDArray, association: float, is_code: bool) -> bool:
        return association > RECODING_CORRELATION

    def effects(self, Z: NDArray) -> tuple[NDArray, list[str]]:
        """The logarithm of the hazard ratio for a standard deviation, by one Newton step from zero."""
        residuals = self.response().T
        effects = correlations(residuals, Z)[0] * residuals.std() / self.event.mean()
        return effects, [f"{'higher' if effect > 0 else 'lower'} risk when high" for effect in effects]

    def tested_terms(self) -> NDArray:
        return self.response()

    def comparisons(self) -> list[Comparison]:
        return [Comparison("log hazard per standard deviation", np.ones(1), np.eye(1 + len(self.horizons))[0])]

    def units(self, subjects: NDArray) -> Units:
        return units_of(self.tested_terms(), subjects, may_pair=False)

    def test_features(self, X: NDArray, fixed: NDArray, units: Units, families: NDArray) -> FeatureTests:
        """Cox's score test, which for a feature with two values is the log-rank test. A gap lies at the mean.

        A small effect is estimated by one Newton step from zero. Of a subject's several times, the first counts.
        """
        X, fixed = units.averaged(X, fixed)
        deviations = np.nanstd(X, 0)
        Z = np.nan_to_num((X - np.nanmean(X, 0)) / np.where(deviations > 0, deviations, 1))
        risk_sets = self.take(units.first_rows).risk_sets
        scores, variances = cox_scores(Z, fixed, risk_sets, _SLIGHT_PENALTY)
        variances[variances <= 0] = np.nan
        p_values = chdtrc(1, scores**2 / variances)
        estimates = scores / variances
        standard_errors = variances**-0.5
        large = np.flatnonzero(np.abs(estimates) > _SMALL_LOG_HAZARD)
        for column in large[p_values[large].argsort(kind="stable")[:_MOST_FITTED]]:
            fit = fit_cox(np.column_stack([Z[:, column], fixed]), risk_sets, _SLIGHT_PENALTY)
            estimates[column] = fit.coefficients[0]
            standard_errors[column] = np.sqrt(fit.covariance[0, 0])
        margins = NORMAL_QUANTILE * standard_errors
        ones = np.ones(len(scores))
        return FeatureTests(p_values, estimates[None], margins[None], p_values[None], ones, len(X) * ones)

    def ratios(self, Z: NDArray, fixed: NDArray, subjects: int) -> pd.DataFrame:
        """Hazard ratios, with a test that each stays the same over time. Replicates widen the intervals."""
        rows = []
        for column in Z.T:
            columns = np.column_stack([(column - column.mean()) / (column.std() or 1), fixed])
            fit = fit_cox(columns, self.risk_sets, _SLIGHT_PENALTY)
            limits = ratio_interval(fit.coefficients[0], np.sqrt(fit.covariance[0, 0] * len(Z) / subjects))
            rows.append([*limits, proportional_hazards_p(columns, self.risk_sets, fit)[0]])
        return pd.DataFrame(rows, columns=["value", "low", "high", "p_proportional"], dtype=float)

    def targets(self, training: NDArray | None = None) -> NDArray[np.float32]:
        """Standardised martingale residuals, for least squares. Then events and the times' ranks, for Cox's loss."""
        residuals = self.response()[:, 0]
        rows = residuals / (residuals.std() or 1), self.event, self.risk_sets.position
        return np.array(rows, dtype=np.float32)

    def link_slopes(self) -> NDArray:
        return self.response().std(0) / max(self.event.mean(), 1 / len(self.values))

    def output_layer(self, weight: NDArray, bias: NDArray, outputs: NDArray) -> tuple[NDArray, NDArray]:
        """The risk score, and then the logarithm of the cumulative hazard at each horizon."""
        hazard = self.risk_sets.step_at(self.risk_sets.cumulative_hazard(outputs[0]), 0, self.horizons)
        return weight.repeat(1 + len(self.horizons), -1), bias + np.r_[0, np.log(hazard.clip(_LEAST_HAZARD))]

    def fit_linear(self, Z: NDArray, penalty: float) -> tuple[NDArray, NDArray]:
        centre = Z.mean(0)
        slopes = fit_cox(Z - centre, self.risk_sets, penalty).coefficients
        return self.output_layer(slopes[:, None], np.array([-centre @ slopes]), ((Z - centre) @ slopes)[None])

    def inverse_link(self, outputs: NDArray) -> NDArray:
        return np.concatenate([outputs[..., :1], np.exp(-np.exp(outputs[..., 1:]))], axis=-1)

    def null_prediction(self) -> NDArray:
        return self.inverse_link(self.fit_linear(np.empty((len(self.values), 0)), 1)[1])

    def prediction_columns(self, predictions: NDArray, null_prediction: NDArray) -> dict[str, NDArray]:
        names = ["predicted", *(f"survival_{horizon:g}" for horizon in self.horizons)]
        return dict(zip(names, predictions.T, strict=True))

    def response(self) -> NDArray:
        """Martingale residuals: each sample's event, less what its time at risk leads one to expect."""
        return (self.event - self.risk_sets.expected_events(np.zeros(len(self.values))))[:, None]

    def comparable_part(self, predictions: NDArray) -> NDArray:
        return predictions[..., 1:]

    def _censoring_weights(self, times: NDArray) -> NDArray:
        uncensored = self.risk_sets.step_at(self.risk_sets.uncensored(), 1, times)
        return np.divide(1, uncensored, out=np.zeros_like(uncensored), where=uncensored > 0)

    def _at_horizons(self) -> tuple[NDArray, NDArray]:
        """Who is free of the event at each horizon, and weights that stand in for those censored before it."""
        horizons = np.array(self.horizons)
        is_free = self.time[:, None] > horizons
        of_events = self.event * self._censoring_weights(self.time)
        return is_free, np.where(is_free, self._censoring_weights(horizons), of_events[:, None])

    def losses(self, predictions: NDArray) -> NDArray:
        is_free, weights = self._at_horizons()
        return (weights * np.square(predictions[..., 1:] - is_free)).sum(-1)

    def score_explaining(self, shares: NDArray) -> NDArray:
        """The concordance of two normal variables with that R²."""
        return self.chance + np.arcsin(np.sqrt(shares.clip(0, 1))) / np.pi

    def metrics(
        self, predictions: NDArray, null_prediction: NDArray, null_loss: float, batches: list[NDArray]
    ) -> dict[str, float]:
        """Uno's C counts the events up to the last horizon. It and the scores at horizons allow for censoring."""
        risk = predictions[:, 0]
        is_free, weights = self._at_horizons()
        scores = {
            "C-index": concordance(self.time, self.event, risk, batches, np.ones(len(risk))),
            "Uno's C": concordance(self.time, self.event, risk, batches, np.square(weights[:, -1]) * ~is_free[:, -1]),
        }
        everyone = [np.ones(len(risk), dtype=bool)]
        for horizon, free, weight, predicted in zip(
            self.horizons, is_free.T, weights.T, predictions.T[1:], strict=True
        ):
            known = weight > 0
            by_horizon = free[known].astype(float), ~free[known], risk[known], [everyone[0][known]], weight[known]
            is_followed = free.any() or self.event[self.time.argmax()]
            scores[f"AUC at {horizon:g}"] = concordance(*by_horizon)
            scores[f"Brier score at {horizon:g}"] = np.mean(weight * (predicted - free) ** 2) if is_followed else np.nan
        return scores

    def miscalibration(self, predictions: NDArray, null_prediction: NDArray) -> str | None:
        """At the middle horizon, against the cohort's own Kaplan–Meier estimate."""
        middle = len(self.horizons) // 2
        horizon = self.horizons[middle]
        known = int((self.event | (self.time > horizon)).sum())
        if horizon > self.time.max() or not known:
            return None
        observed = self.risk_sets.step_at(self.risk_sets.kaplan_meier(), 1, [horizon])[0]
        predicted = predictions[:, 1 + middle].mean()
        if abs(predicted - observed) <= max(_LARGE_BIAS, CLEAR_ERRORS * np.sqrt(predicted * (1 - predicted) / known)):
            return None
        return f"it predicts {predicted:.0%} without an event at {horizon:g}, where {observed:.0%} were"

    def bound_interval(self, metric: str, interval: Interval, subjects: NDArray, inflation: float = 1) -> Interval:
        value, low, high = interval
        if not metric.startswith("Brier") and np.isfinite(value):
            events = np.array([max(len(np.unique(subjects[self.event])), 1)])
            narrowest = newcombe_interval(value, events / inflation, np.array([len(np.unique(subjects)) / inflation]))
            low = min(low, narrowest.low)
            high = max(high, narrowest.high)
        return Interval(value, float(max(low, 0)), float(max(min(high, 1), value)))
