"""Figures and phrases for an outcome that is a number."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.report.figures import diagonal
from markersift.report.figures.groups import shown_rows
from markersift.report.figures.style import LEGEND_BELOW, LEGEND_BESIDE, dots_for, literal
from markersift.report.kinds.base import Kind, Points, tested_in
from markersift.stats.ranks import equal_groups
from markersift.study.result import Study

_COLOURED_QUANTILES = (0.05, 0.95)  # A few extreme outcomes must not use up the range of colours.


class NumberKind(Kind):
    """The outcome is shown in its own units."""

    performance_name = "predicted-and-observed"
    performance_caption = "Predictions for samples that the model had not met, against the truth."

    @property
    def _label(self) -> str:
        return literal(self.study.target)

    def output_name(self) -> str:
        return f"predicted {self.study.target}"

    def score_note(self) -> str:
        return (
            "An R² of 0 is no better than predicting the mean, and 1 is perfect. The errors are in the outcome's units."
        )

    def equation_note(self, study: Study) -> str:
        return "The result is in the outcome's own units."

    def performance(self, study: Study) -> Figure:
        figure, axes = diagonal.diagonal_plot(f"Observed {self._label}", f"Predicted {self._label}")
        drawn: list[NDArray] = []
        for cohort in tested_in(study):
            rows = shown_rows(len(cohort.subjects))
            points = cohort.outcome.values[rows], cohort.predictions.mean(0)[rows, 0]
            label = f"{cohort.title}\n{cohort.score_text}"
            axes.scatter(*points, color=cohort.colour, label=label, **dots_for(len(rows)))
            drawn += points
        values = np.concatenate(drawn)
        diagonal.set_both_limits(axes, values.min(), values.max(), diagonal.MARGIN * np.ptp(values))
        figure.legend(**LEGEND_BELOW)
        return figure

    def calibration(self, study: Study) -> Figure:
        """Bins with equally many samples."""
        figure, axes = diagonal.diagonal_plot(f"Mean predicted {self._label}", f"Mean observed {self._label}")
        means = []
        for cohort in tested_in(study):
            predicted = cohort.predictions.mean(0)[:, 0]
            bins = equal_groups(predicted, diagonal.calibration_bins(len(predicted)))
            look = {"color": cohort.colour, "label": cohort.title}
            means.append(diagonal.draw_calibration(axes, predicted, cohort.outcome.values, bins, **look))
        values = np.concatenate(means)
        diagonal.set_both_limits(axes, values.min(), values.max(), diagonal.MARGIN * np.ptp(values))
        figure.legend(**LEGEND_BELOW)
        return figure

    def outcome_positions(self) -> NDArray:
        return self.study.outcome.values

    def draw_by_outcome(self, figure: Figure, plots: list[Points], dots: dict[str, Any]) -> None:
        if plots[0].axes.get_legend_handles_labels()[0]:  # Such as pooled QCs.
            figure.legend(**LEGEND_BESIDE)
        truth = self.study.outcome.values
        low, high = np.quantile(truth, _COLOURED_QUANTILES)
        for axes, x, y, rows in plots:
            shaded = axes.scatter(x, y, c=truth[rows], vmin=low, vmax=high, cmap="viridis", **dots)
        figure.colorbar(shaded, ax=[plot.axes for plot in plots], label=self._label)
