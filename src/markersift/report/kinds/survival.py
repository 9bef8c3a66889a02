"""Figures and phrases for a time to an event."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.outcomes import Outcome
from markersift.outcomes.survival import Survival
from markersift.report.figures import diagonal
from markersift.report.figures.style import (
    BLUE,
    COLOURS,
    GREY,
    LEGEND_BESIDE,
    RED,
    TICK_FONT,
    TITLE_FONT,
    canvas,
    literal,
    tidy,
)
from markersift.report.kinds.base import Kind, Tested, tested_in
from markersift.stats.ranks import equal_groups
from markersift.study.result import Study

_CURVES_SIZE = (4.3, 3.9)
_TABLE_SHARE = 0.25  # Of the curves' height, for the numbers at risk.
_RISK_GROUPS = {"low risk": BLUE, "middle": GREY, "high risk": RED}


def _survival(outcome: Outcome) -> Survival:
    assert isinstance(outcome, Survival)
    return outcome


def _risks(cohort: Tested) -> NDArray:
    return cohort.predictions.mean(0)[:, 0]


def _draw_curves(axes: Axes, table: Axes, outcome: Survival, groups: NDArray) -> None:
    """A Kaplan–Meier curve for each risk group, over its numbers at risk."""
    time = outcome.time
    axes.set(xlim=(0, time.max()), ylim=(0, 1 + diagonal.MARGIN))
    ticks = [tick for tick in axes.get_xticks() if tick <= time.max()]
    for code, (label, colour) in enumerate(_RISK_GROUPS.items()):
        rows = groups == code
        for tick in ticks:
            table.text(tick, code, (time[rows] >= tick).sum(), ha="center", va="center", fontsize=TICK_FONT)
        if rows.any():
            risk_sets = outcome.take(rows).risk_sets
            shares = risk_sets.kaplan_meier()
            axes.step([0, *risk_sets.times], [1, *shares], where="post", color=colour, label=label)
            censored = np.unique(time[rows & ~outcome.event])
            axes.plot(censored, risk_sets.step_at(shares, 1, censored), "|", color=colour, markersize=4)
    axes.legend(frameon=False)
    table.set_yticks(range(len(_RISK_GROUPS)), list(_RISK_GROUPS), fontsize=TICK_FONT)
    table.set_ylim(len(_RISK_GROUPS) - 0.5, -0.5)
    table.set_title("Number at risk", loc="left", fontsize=TICK_FONT)
    table.spines[:].set_visible(False)
    table.tick_params(bottom=False, labelbottom=False, left=False, pad=14)


class SurvivalKind(Kind):
    """Risk groups are formed from held-out predictions only."""

    ratio = "hazard ratio"
    effect_size = "hazard ratio for a standard deviation"
    performance_name = "kaplan-meier"
    performance_caption = (
        "Kaplan–Meier curves by predicted risk, for samples that the model had not met. The cut-offs are the thirds of "
        "the cross-validated risks. Ticks mark censored times."
    )
    marker_note = "Red points had the event, and blue ones were censored."

    def aim(self) -> str:
        return f"predict the time to the event, '{self.study.target}'"

    def differ(self) -> str:
        return "follow the risk of the event"

    def sides(self) -> tuple[str, str]:
        return "with a higher risk", "with a lower one"

    def test_name(self) -> str:
        return "the score test of a Cox model (Cox 1972)"

    def subtitle(self) -> str | None:
        return self.study.description.get("Survival")

    def output_name(self) -> str:
        return "log hazard"

    def score_note(self) -> str:
        return (
            "The C-index is Harrell's: the share of pairs in which the higher risk had its event first, so 0.5 is "
            "chance. Uno's C, the AUCs and the Brier scores allow for censoring. Horizons are in the target's units."
        )

    def effect_of(self, correlation: float) -> float:
        return float(np.exp(correlation / np.sqrt((1 - correlation**2) * _survival(self.study.outcome).event.mean())))

    def volcano_axis(self, differences: pd.DataFrame) -> tuple[pd.Series, str]:
        return differences["difference"], "Log hazard ratio for a standard deviation"

    def equation_note(self, study: Study) -> str:
        outputs = study.model.predictor.outputs(np.zeros((1, len(study.selected))))[0]  # type: ignore[union-attr]
        typical = zip(_survival(study.outcome).horizons, np.exp(-np.exp(outputs[1:] - outputs[0])), strict=True)
        shares = ", ".join(f"{share:.3f} at {horizon:g}" for horizon, share in typical)
        return f"The chance of being free of the event is S to the power of exp(log hazard), where S is {shares}."

    def performance(self, study: Study) -> Figure:
        cohorts = tested_in(study)
        figure = canvas((_CURVES_SIZE[0] * len(cohorts), _CURVES_SIZE[1]))
        grid = figure.subplots(2, len(cohorts), sharex="col", height_ratios=(1, _TABLE_SHARE), squeeze=False)
        count = len(_RISK_GROUPS)
        cut_offs = np.quantile(_risks(cohorts[0]), np.arange(1, count) / count)
        for (axes, table), cohort in zip(grid.T, cohorts, strict=True):
            tidy(axes, literal(study.target), "Share without an event").tick_params(labelbottom=True)
            axes.set_title(f"{cohort.title}: {cohort.score_text}", fontsize=TITLE_FONT)
            _draw_curves(axes, table, _survival(cohort.outcome), np.searchsorted(cut_offs, _risks(cohort)))
        return figure

    def calibration(self, study: Study) -> Figure:
        """At each horizon, groups of equal size: their mean prediction against their Kaplan–Meier estimate."""
        figure, axes = diagonal.diagonal_plot("Predicted survival", "Observed survival", diagonal.SQUARE_WITH_LEGEND)
        for cohort, line, name in zip(tested_in(study), ("o-", "s--"), ("", ", validation"), strict=False):
            outcome = _survival(cohort.outcome)
            groups = equal_groups(_risks(cohort), diagonal.calibration_bins(int(outcome.event.sum())))
            predicted = pd.DataFrame(cohort.predictions.mean(0)[:, 1:]).groupby(groups).mean().to_numpy()
            by_group = [outcome.take(groups == code).risk_sets for code in np.unique(groups)]
            observed = np.array([sets.step_at(sets.kaplan_meier(), 1, outcome.horizons) for sets in by_group])
            for place, horizon in enumerate(outcome.horizons):
                colour = COLOURS[place % len(COLOURS)]
                label = f"at {horizon:g}{name}"
                axes.plot(predicted[:, place], observed[:, place], line, markersize=4, color=colour, label=label)
        diagonal.set_both_limits(axes, 0, 1, diagonal.MARGIN)
        figure.legend(**LEGEND_BESIDE)
        return figure

    def outcome_positions(self) -> NDArray:
        return _survival(self.study.outcome).time

    def outcome_colours(self) -> NDArray:
        return np.where(_survival(self.study.outcome).event, RED, BLUE)
