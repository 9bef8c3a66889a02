"""Everything that the report may ask of a kind of outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.outcomes import Outcome
from markersift.report.figures.groups import groups_of, scatter_groups
from markersift.report.figures.style import BLUE, LEGEND_BESIDE, RED, literal
from markersift.report.formatting import ranged
from markersift.stats.intervals import Interval
from markersift.study.result import Ranking, Study

_MARKER_WIDTH = 1.8  # In inches.


class Points(NamedTuple):
    """Samples to draw on `axes`. The arrays have the shape (points,), and `rows` are positions in the study."""

    axes: Axes
    x: NDArray
    y: NDArray
    rows: NDArray


class Tested(NamedTuple):
    """Samples that a model had not met, with its `predictions` of shape (repeats, samples, outputs)."""

    name: str
    outcome: Outcome
    subjects: NDArray
    predictions: NDArray
    score: Interval | None
    colour: str

    @property
    def title(self) -> str:
        return f"{self.name} (n = {len(self.subjects):,})"

    @property
    def score_text(self) -> str:
        return "" if self.score is None else f"{self.outcome.metric} {ranged(self.score)}"


class Line(NamedTuple):
    """One line of a linear model's equation: what it gives, from `weights` of shape (panel,)."""

    name: str
    intercept: float
    weights: NDArray


def tested_in(study: Study) -> list[Tested]:
    """The folds' held-out samples, and then any validation cohort."""
    cohorts = [Tested("Cross-validation", study.outcome, study.subjects, study.held_out, study.score, BLUE)]
    if study.external is not None and study.validation is not None:
        outcome, subjects, predictions, _ = study.external
        score = study.validation.scores.get(study.metric)
        cohorts.append(Tested("Validation cohort", outcome, subjects, predictions[None], score, RED))
    return cohorts


@dataclass(frozen=True)
class Kind(ABC):
    """One result's figures and phrases, as far as they depend on the kind of its outcome.

    Attributes
    ----------
    ratio : str or None
        What the exponential of a model's coefficient is called.
    effect_size : str
        The unit of `effect_of`.
    performance_name, performance_caption : str
        The figure's file name, and its caption.
    marker_note : str
        What a marker's figure shows besides its values, as a sentence.
    """

    ratio: ClassVar[str | None] = None
    effect_size: ClassVar[str] = "correlation with the outcome"
    performance_name: ClassVar[str]
    performance_caption: ClassVar[str]
    marker_note: ClassVar[str] = ""

    study: Ranking

    # Phrases

    def positive(self) -> object:
        """The case's label, where the outcome has a case."""
        return None

    def aim(self) -> str:
        """What the panel is for, to follow "was chosen to"."""
        return f"predict '{self.study.target}'"

    def differ(self) -> str:
        """What features do that pass their own test, to follow "30 features"."""
        return f"follow '{self.study.target}'"

    def sides(self) -> tuple[str, str] | None:
        """The words for a positive and for a negative effect, where there is one comparison."""
        return "rising", "falling"

    def test_name(self) -> str:
        """Each feature's own test, in standard terms."""
        return "a moderated t test of the slope in a linear model (Smyth 2004)"

    def subtitle(self) -> str | None:
        """What the page says of the outcome under its title."""
        return None

    @abstractmethod
    def output_name(self) -> str:
        """What a model's coefficients add up to."""

    @abstractmethod
    def score_note(self) -> str:
        """How to read the table of scores."""

    # Numbers

    def effect_of(self, correlation: float) -> float:
        """The size of an effect that has some correlation with the outcome, as the field states it."""
        return correlation

    def volcano_axis(self, differences: pd.DataFrame) -> tuple[pd.Series, str]:
        """The effect to draw for each row of `Differences.table`, and what it is."""
        changes = differences["log2_fold_change"]
        per = self._per()
        if changes.notna().mean() > 1 / 2:
            return changes, f"log₂ fold change{per}"
        return differences["difference"] / differences["deviation"], f"Difference in standard deviations{per}"

    def _per(self) -> str:
        return f" per unit of {literal(self.study.target)}"

    def lines(self, weights: NDArray, intercepts: NDArray) -> list[Line]:
        """A linear model's equation, from its weights (panel, outputs) and its intercepts (outputs,)."""
        return [Line(self.output_name(), intercepts[0], weights[:, 0])]

    @abstractmethod
    def equation_note(self, study: Study) -> str:
        """How to get from the equation to a prediction."""

    # Figures

    @abstractmethod
    def performance(self, study: Study) -> Figure:
        """The held-out predictions against what was observed."""

    @abstractmethod
    def calibration(self, study: Study) -> Figure:
        """Whether predictions can be taken at face value."""

    def marker_width(self) -> float:
        """The least width of a marker's plot, in inches."""
        return _MARKER_WIDTH

    def marker_margin(self) -> float:
        """The further height that its labels take, in inches."""
        return 0

    @abstractmethod
    def outcome_positions(self) -> NDArray:
        """Where each sample lies along the x axis of a marker's plot, of shape (samples,)."""

    def outcome_colours(self) -> NDArray:
        """Each sample's colour there, of shape (samples,)."""
        return np.full(len(self.study.prepared), BLUE)

    def finish_marker(self, axes: Axes, column: pd.Series) -> None:
        """Label that axis, and add any summary of the feature's values."""
        axes.set_xlabel(literal(self.study.target, 20))

    def draw_by_outcome(self, figure: Figure, plots: list[Points], dots: dict[str, Any]) -> None:
        """Draw each plot's points in colours that show the outcome, and give the figure one key."""
        for points in plots:
            scatter_groups(*points, groups_of(self.study.outcome.contrast()), dots)
        figure.legend(*plots[0].axes.get_legend_handles_labels(), **LEGEND_BESIDE)
