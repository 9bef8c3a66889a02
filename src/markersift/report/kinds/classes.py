"""Figures and phrases for an outcome of two or more classes."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import roc_curve

from markersift.report.figures import diagonal
from markersift.report.figures.style import COLOURS, LEGEND_BESIDE, TICK_FONT, literal
from markersift.report.kinds.base import Kind, Points

_SHAPES = "o^sDvP*X"  # They tell the classes apart in grey print too.
_LONGEST_LABEL = 20
_MOST_LEVEL_CHARACTERS = 24  # Labels that are longer in all would overlap, so they are slanted.
_CLASS_WIDTH = 0.45  # In inches.
# To either side of a class's place on the axis, where classes are 1 apart.
_JITTER = 0.27
_MEDIAN_REACH = 0.36
_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)  # Where the repeats' ROC curves are averaged.


class _Class(NamedTuple):
    code: int
    label: str
    colour: str
    shape: str


class ClassesKind(Kind):
    """Of two classes, the second is the case."""

    effect = "the difference between classes in standard deviations (Cohen's d)"
    slight_effect = 0.2  # Cohen's "small".
    performance_caption = "ROC curve of the held-out predictions."
    marker_note = ", with each class's median"

    @property
    def _names(self) -> list[Any]:
        return list(self.study.model.classes or ())

    @property
    def _has_case(self) -> bool:
        return len(self._names) == 2

    @property
    def _classes(self) -> list[_Class]:
        looks = zip(enumerate(self._names), cycle(COLOURS), cycle(_SHAPES))
        return [_Class(code, literal(name, _LONGEST_LABEL), colour, shape) for (code, name), colour, shape in looks]

    @property
    def _scored_classes(self) -> list[_Class]:
        """The classes that are each set against the rest. Of two, the first would only mirror the second."""
        return self._classes[1:] if self._has_case else self._classes

    def positive(self) -> object:
        return self._names[1] if self._has_case else None

    def aim(self) -> str:
        if not self._has_case:
            return super().aim()
        control, case = self._names
        if isinstance(case, str):
            return f"tell {case} from {control}"
        return f"tell {self.study.model.target} {case} from {control}"

    def subtitle(self) -> str | None:
        return self.study.description.get("Classes")

    def score_note(self) -> str:
        scale = "An AUC of 0.5 is chance and 1 is perfect; a lower Brier score is better."
        if not self._has_case:
            return f"{scale} Each score is the mean over the classes, each against the rest."
        return (
            f"{scale} Sensitivity is for {self.positive()}, called when its probability is above its share of the "
            f"samples, {self.study.model.shares[1]:.2f}."
        )

    def performance(self) -> Figure:
        """ROC curves, each the mean over the repeats."""
        size = diagonal.SQUARE if self._has_case else diagonal.SQUARE_WITH_LEGEND
        figure, axes = diagonal.diagonal_plot("1 − specificity", "Sensitivity", size)
        for one in self._scored_classes:
            sensitivities = self._mean_sensitivities(one.code)
            axes.plot([0, *_FALSE_POSITIVE_RATES], [0, *sensitivities], color=one.colour, label=one.label)
        if not self._has_case:
            figure.legend(**LEGEND_BESIDE)
        return figure

    def _mean_sensitivities(self, code: int) -> NDArray:
        is_member = self.study.outcome.values == code
        curves = []
        for probabilities in self.study.held_out:
            false_positive_rates, sensitivities, _ = roc_curve(is_member, probabilities[:, code])
            curves.append(np.interp(_FALSE_POSITIVE_RATES, false_positive_rates, sensitivities))
        return np.mean(curves, axis=0)

    def calibration(self) -> Figure:
        """Bins of equal width. With more than two classes, every class's probability counts."""
        truth = self.study.outcome.values
        codes = [one.code for one in self._scored_classes]
        predicted = self.study.held_out.mean(0)[:, codes].ravel()
        observed = (truth[:, None] == codes).ravel().astype(float)
        bins = pd.cut(predicted, diagonal.calibration_bins(len(truth)), labels=False)
        figure, axes = diagonal.diagonal_plot("Predicted probability", "Observed share")
        diagonal.draw_calibration(axes, predicted, observed, bins)
        diagonal.set_both_limits(axes, 0, 1, diagonal.MARGIN)
        return figure

    def marker_width(self) -> float:
        return max(super().marker_width(), _CLASS_WIDTH * len(self._names))

    def draw_marker(self, axes: Axes, column: pd.Series, rows: NDArray, dots: dict[str, Any]) -> None:
        truth = self.study.outcome.values
        values = column.to_numpy()[rows]
        jitter = np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(rows))
        for one in self._classes:
            is_member = truth[rows] == one.code
            axes.scatter(one.code + jitter[is_member], values[is_member], color=one.colour, **dots)
            median = column[truth == one.code].median()
            axes.hlines(median, one.code - _MEDIAN_REACH, one.code + _MEDIAN_REACH, color="black")
        labels = [one.label for one in self._classes]
        text_style: dict[str, Any] = {"fontsize": TICK_FONT}
        if sum(map(len, labels)) > _MOST_LEVEL_CHARACTERS:
            text_style |= {"rotation": 40, "ha": "right"}
        axes.set_xticks(range(len(labels)), labels, **text_style)

    def draw_interaction(self, figure: Figure, plots: list[Points], dots: dict[str, Any]) -> None:
        for axes, x, y, rows in plots:
            for one in self._classes:
                is_member = self.study.outcome.values[rows] == one.code
                axes.scatter(x[is_member], y[is_member], color=one.colour, marker=one.shape, label=one.label, **dots)
        figure.legend(*plots[0].axes.get_legend_handles_labels(), **LEGEND_BESIDE)
