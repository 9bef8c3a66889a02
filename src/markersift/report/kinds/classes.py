"""Figures and phrases for an outcome of two or more classes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.report.figures import diagonal, roc
from markersift.report.figures.groups import Group, colours_of, groups_of
from markersift.report.figures.style import LEGEND_BELOW, TICK_FONT
from markersift.report.kinds.base import Kind, Line, tested_in
from markersift.stats.intervals import wilson_interval
from markersift.study.result import Study

_MOST_LEVEL_CHARACTERS = 16  # Labels that are longer in all would overlap, so they are slanted.
_CLASS_WIDTH = 0.26  # In inches.
_SLANTED_HEIGHT = 0.4
# To either side of a class's place on the axis, where classes are 1 apart.
_JITTER = 0.24
_MEDIAN_REACH = 0.36


class ClassesKind(Kind):
    """Of two classes, the second is the case."""

    ratio = "odds ratio"
    effect_size = "difference in standard deviations (Cohen's d)"
    performance_name = "roc"
    performance_caption = (
        "ROC curves of predictions for samples that the model had not met. A band is the 95% interval of the "
        "sensitivity, from resampling the subjects."
    )
    marker_note = "Bars are medians."

    @property
    def _names(self) -> list[Any]:
        return self.study.outcome.levels.names

    @property
    def _has_case(self) -> bool:
        return len(self._names) == 2

    @property
    def _groups(self) -> list[Group]:
        return groups_of(self.study.outcome.levels)

    def _called(self, name: object) -> str:
        return name if isinstance(name, str) else f"{self.study.target} = {name}"

    def positive(self) -> object:
        return self._names[1] if self._has_case else None

    def aim(self) -> str:
        return (
            f"tell {self._called(self._names[1])} from {self._called(self._names[0])}"
            if self._has_case
            else super().aim()
        )

    def differ(self) -> str:
        if self._has_case:
            return f"differ between {self._called(self._names[1])} and {self._called(self._names[0])}"
        return f"differ between the {len(self._names)} classes"

    def sides(self) -> tuple[str, str] | None:
        return (f"higher in {self._called(self._names[1])}", "lower") if self._has_case else None

    def test_name(self) -> str:
        return f"a moderated {'t' if self._has_case else 'F'} test in a linear model (Smyth 2004)"

    def subtitle(self) -> str | None:
        return self.study.description.get("Classes")

    def output_name(self) -> str:
        return f"log-odds of {self._called(self._names[1])}" if self._has_case else "log-odds"

    def score_note(self) -> str:
        scale = "An AUC of 0.5 is chance and 1 is perfect; a lower Brier score is better."
        if not self._has_case:
            return f"{scale} These are means over the classes, each against the rest."
        share = self.study.outcome.null_prediction()[1]
        return (
            f"{scale} Sensitivity is for {self.positive()}, called when its probability is above its share of the "
            f"samples, {share:.2f}."
        )

    def effect_of(self, correlation: float) -> float:
        """For the smallest class against the rest."""
        share = self.study.outcome.null_prediction().min()
        return float(correlation / np.sqrt((1 - correlation**2) * share * (1 - share)))

    def _per(self) -> str:
        return ""

    def lines(self, weights: NDArray, intercepts: NDArray) -> list[Line]:
        if self._has_case:
            return [Line(self.output_name(), intercepts[1] - intercepts[0], weights[:, 1] - weights[:, 0])]
        return [
            Line(f"score of {name}", *parts) for name, *parts in zip(self._names, intercepts, weights.T, strict=True)
        ]

    def equation_note(self, study: Study) -> str:
        if not self._has_case:
            return "A class's probability is the exponential of its score, over the sum of all the exponentials."
        share = study.model.shares[1]
        return (
            f"The probability is 1 ÷ (1 + exp(−log-odds)), where {share:.0%} of the samples are cases, as here. The "
            f"cut-off is a probability of {share:.3f}, which is a log-odds of {np.log(share / (1 - share)):.3f}."
        ).replace(" -", " −")

    def performance(self, study: Study) -> Figure:
        return roc.of_two_classes(study) if self._has_case else roc.of_each_class(study)

    def calibration(self, study: Study) -> Figure:
        """Bins of equal width. With more than two classes, every class's probability counts."""
        codes = [1] if self._has_case else list(range(len(self._names)))
        figure, axes = diagonal.diagonal_plot("Predicted probability", "Observed share")
        for cohort in tested_in(study):
            truth = cohort.outcome.values
            predicted = cohort.predictions.mean(0)[:, codes].ravel()
            observed = (truth[:, None] == codes).ravel().astype(float)
            bins = pd.cut(predicted, diagonal.calibration_bins(len(truth)), labels=False)
            diagonal.draw_calibration(axes, predicted, observed, bins, color=cohort.colour, label=cohort.title)
            for _, rows in pd.DataFrame({"predicted": predicted, "observed": observed}).groupby(bins):
                _, low, high = wilson_interval(rows["observed"].mean(), np.array([len(rows)]))
                axes.vlines(rows["predicted"].mean(), low, high, color=cohort.colour, linewidth=0.7, alpha=0.6)
        diagonal.set_both_limits(axes, 0, 1, diagonal.MARGIN)
        figure.legend(**LEGEND_BELOW)
        return figure

    @property
    def _slants_labels(self) -> bool:
        return sum(len(group.label) for group in self._groups) > _MOST_LEVEL_CHARACTERS

    def marker_width(self) -> float:
        return max(super().marker_width(), _CLASS_WIDTH * len(self._names))

    def marker_margin(self) -> float:
        return _SLANTED_HEIGHT * self._slants_labels

    def outcome_positions(self) -> NDArray:
        """A subject's samples are moved aside alike, so that its lines run level."""
        subjects = self.study.subjects
        return self.study.outcome.values + np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(subjects))[subjects]

    def outcome_colours(self) -> NDArray:
        return colours_of(self._groups)

    def finish_marker(self, axes: Axes, column: pd.Series) -> None:
        places = np.arange(len(self._names))
        medians = [column[group.members].median() for group in self._groups]
        axes.hlines(medians, places - _MEDIAN_REACH, places + _MEDIAN_REACH, color="black", linewidth=1.2)
        text_style: dict[str, Any] = {"fontsize": TICK_FONT}
        if self._slants_labels:
            text_style |= {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places, [group.label for group in self._groups], **text_style)
