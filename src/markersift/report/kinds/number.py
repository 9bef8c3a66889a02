"""Figures and phrases for an outcome that is a number."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.report.figures import diagonal
from markersift.report.figures.labelling import shown_rows
from markersift.report.figures.style import BLUE, literal
from markersift.report.kinds.base import Kind, Points

_COLOURED_QUANTILES = (0.05, 0.95)  # A few extreme outcomes must not use up the range of colours.


class NumberKind(Kind):
    """The outcome is shown in its own units."""

    effect = "the correlation with the outcome"
    slight_effect = 0.1  # Cohen's "small".
    performance_caption = "Held-out predictions against the truth."

    @property
    def _label(self) -> str:
        return literal(self.study.model.target)

    @property
    def _predicted(self) -> NDArray:
        """Each sample's mean over the repeats."""
        return self.study.held_out.mean(0)[:, 0]

    def score_note(self) -> str:
        return (
            "An R² of 0 is no better than predicting the mean, and 1 is perfect. The errors are in the outcome's units."
        )

    def performance(self) -> Figure:
        truth = self.study.outcome.values
        predicted = self._predicted
        rows = shown_rows(self.study)
        figure, axes = diagonal.diagonal_plot(f"Observed {self._label}", "Predicted, held out")
        axes.scatter(truth[rows], predicted[rows], s=14, alpha=0.7, color=BLUE, linewidths=0)
        both = np.concatenate([truth, predicted])
        diagonal.set_both_limits(axes, both.min(), both.max(), diagonal.MARGIN * np.ptp(truth))
        return figure

    def calibration(self) -> Figure:
        """Bins with equally many samples."""
        truth = self.study.outcome.values
        predicted = self._predicted
        ranks = pd.Series(predicted).rank(method="first").to_numpy()
        bins = pd.qcut(ranks, diagonal.calibration_bins(len(truth)), labels=False)
        figure, axes = diagonal.diagonal_plot("Predicted", "Observed mean")
        means = diagonal.draw_calibration(axes, predicted, truth, bins).to_numpy()
        diagonal.set_both_limits(axes, means.min(), means.max(), diagonal.MARGIN * np.ptp(means))
        return figure

    def draw_marker(self, axes: Axes, column: pd.Series, rows: NDArray, dots: dict[str, Any]) -> None:
        axes.scatter(self.study.outcome.values[rows], column.to_numpy()[rows], color=BLUE, **dots)
        axes.set_xlabel(self._label)

    def draw_interaction(self, figure: Figure, plots: list[Points], dots: dict[str, Any]) -> None:
        truth = self.study.outcome.values
        low, high = np.quantile(truth, _COLOURED_QUANTILES)
        for axes, x, y, rows in plots:
            shaded = axes.scatter(x, y, c=truth[rows], vmin=low, vmax=high, cmap="viridis", **dots)
        figure.colorbar(shaded, ax=[plot.axes for plot in plots], label=self._label)
