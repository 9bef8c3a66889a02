"""Figures and phrases for a time to an event."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.outcomes.survival import Survival
from markersift.report.figures import diagonal
from markersift.report.figures.style import BLUE, COLOURS, GREY, LEGEND_BESIDE, RED, TICK_FONT, canvas, literal, tidy
from markersift.report.kinds.base import Kind, Points
from markersift.stats.survival import RiskSets

_CURVES_SIZE = (5.6, 4.4)
_TABLE_SHARE = 0.25  # Of the curves' height, for the numbers at risk.
_RISK_GROUPS = {"low risk": BLUE, "middle": GREY, "high risk": RED}


class SurvivalKind(Kind):
    """Risk groups are formed from held-out predictions only."""

    effect = "about the logarithm of the hazard ratio for one standard deviation"
    slight_effect = 0.1
    performance_caption = "Kaplan–Meier curves of three equal groups, by held-out risk. Ticks mark censored times."
    marker_note = ", against the time. Open circles are censored"

    @property
    def _outcome(self) -> Survival:
        assert isinstance(self.study.outcome, Survival)
        return self.study.outcome

    def _groups(self, count: int) -> NDArray:
        """Each sample's risk group, from 0 for the lowest."""
        ranks = pd.Series(self.study.held_out.mean(0)[:, 0]).rank(method="first").to_numpy()
        return ((ranks - 1) * count // len(ranks)).astype(int)

    def _risk_sets(self, rows: NDArray) -> RiskSets:
        return RiskSets(self._outcome.time[rows], self._outcome.event[rows])

    def aim(self) -> str:
        return f"predict the time to the event, '{self.study.model.target}'"

    def subtitle(self) -> str | None:
        return self.study.description.get("Survival")

    def score_note(self) -> str:
        return (
            "The C-index is Harrell's: the share of pairs in which the higher risk had its event first, so 0.5 is "
            "chance. Uno's C, the AUCs and the Brier scores allow for censoring. Horizons are in the target's units."
        )

    def performance(self) -> Figure:
        figure = canvas(_CURVES_SIZE)
        axes, table = figure.subplots(2, sharex=True, height_ratios=(1, _TABLE_SHARE))
        tidy(axes, literal(self.study.model.target), "Share without an event").tick_params(labelbottom=True)
        time = self._outcome.time
        groups = self._groups(len(_RISK_GROUPS))
        axes.set(xlim=(0, time.max()), ylim=(0, 1 + diagonal.MARGIN))
        ticks = [tick for tick in axes.get_xticks() if tick <= time.max()]
        for code, (label, colour) in enumerate(_RISK_GROUPS.items()):
            rows = groups == code
            risk_sets = self._risk_sets(rows)
            shares = risk_sets.kaplan_meier()
            axes.step([0, *risk_sets.times], [1, *shares], where="post", color=colour, label=label)
            censored = np.unique(time[rows & ~self._outcome.event])
            axes.plot(censored, risk_sets.step_at(shares, 1, censored), "|", color=colour, markersize=4)
            for tick in ticks:
                table.text(tick, code, (time[rows] >= tick).sum(), ha="center", va="center", fontsize=TICK_FONT)
        axes.legend(frameon=False)
        table.set_yticks(range(len(_RISK_GROUPS)), list(_RISK_GROUPS), fontsize=TICK_FONT)
        table.set_ylim(len(_RISK_GROUPS) - 0.5, -0.5)
        table.set_title("Number at risk", loc="left", fontsize=TICK_FONT)
        table.spines[:].set_visible(False)
        table.tick_params(bottom=False, labelbottom=False, left=False, pad=14)
        return figure

    def calibration(self) -> Figure:
        """At each horizon, groups of equal size: their mean prediction against their Kaplan–Meier estimate."""
        figure, axes = diagonal.diagonal_plot("Predicted survival", "Observed survival", diagonal.SQUARE_WITH_LEGEND)
        groups = self._groups(max(diagonal.calibration_bins(int(self._outcome.event.sum())), len(_RISK_GROUPS)))
        horizons = self._outcome.horizons
        predicted = pd.DataFrame(self.study.held_out.mean(0)[:, 1:]).groupby(groups).mean().to_numpy()
        by_group = [self._risk_sets(groups == code) for code in np.unique(groups)]
        observed = np.array([sets.step_at(sets.kaplan_meier(), 1, horizons) for sets in by_group])
        for place, horizon in enumerate(horizons):
            colour = COLOURS[place % len(COLOURS)]
            axes.plot(predicted[:, place], observed[:, place], "o-", color=colour, label=f"at {horizon:g}")
        diagonal.set_both_limits(axes, 0, 1, diagonal.MARGIN)
        figure.legend(**LEGEND_BESIDE)
        return figure

    def draw_marker(self, axes: Axes, column: pd.Series, rows: NDArray, dots: dict[str, Any]) -> None:
        faces = np.where(self._outcome.event[rows], RED, "none")
        edges = np.where(self._outcome.event[rows], RED, BLUE)
        look: dict[str, Any] = dots | {"linewidths": 0.6, "facecolors": faces, "edgecolors": edges}
        axes.scatter(self._outcome.time[rows], column.to_numpy()[rows], **look)
        axes.set_xlabel(literal(self.study.model.target))

    def draw_interaction(self, figure: Figure, plots: list[Points], dots: dict[str, Any]) -> None:
        halves = self._outcome.contrast()
        for axes, x, y, rows in plots:
            for code, (label, colour, shape) in enumerate(zip(halves.names, (BLUE, RED), "o^", strict=True)):
                is_member = halves.codes[rows] == code
                axes.scatter(x[is_member], y[is_member], color=colour, marker=shape, label=label, **dots)
        figure.legend(*plots[0].axes.get_legend_handles_labels(), **LEGEND_BESIDE)
