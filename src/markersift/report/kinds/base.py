"""Everything that the report may ask of a kind of outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.study.result import Study

_MARKER_WIDTH = 2.9  # In inches.


class Points(NamedTuple):
    """Samples to draw on `axes`. The arrays have the shape (points,), and `rows` are positions in the study."""

    axes: Axes
    x: NDArray
    y: NDArray
    rows: NDArray


@dataclass(frozen=True)
class Kind(ABC):
    """One study's figures and phrases, as far as they depend on the kind of its outcome.

    Attributes
    ----------
    effect : str
        What the marker table's effect is, to follow "The effect is".
    slight_effect : float
        Below this size, the page gives a marker no direction. It changes no result.
    performance_caption : str
    marker_note : str
        What a marker's figure shows besides its values, as the end of a sentence.
    """

    effect: ClassVar[str]
    slight_effect: ClassVar[float]
    performance_caption: ClassVar[str]
    marker_note: ClassVar[str] = ""

    study: Study

    # Phrases

    def positive(self) -> object:
        """The case's label, where the outcome has a case."""
        return None

    def aim(self) -> str:
        """What the panel is for, to follow "was chosen to"."""
        return f"predict '{self.study.model.target}'"

    def subtitle(self) -> str | None:
        """What the page says of the outcome under its title."""
        return None

    @abstractmethod
    def score_note(self) -> str:
        """How to read the table of scores."""

    # Figures

    @abstractmethod
    def performance(self) -> Figure:
        """The held-out predictions against what was observed."""

    @abstractmethod
    def calibration(self) -> Figure:
        """Whether predictions can be taken at face value."""

    def marker_width(self) -> float:
        """The width of a marker's figure, in inches."""
        return _MARKER_WIDTH

    @abstractmethod
    def draw_marker(self, axes: Axes, column: pd.Series, rows: NDArray, dots: dict[str, Any]) -> None:
        """Draw the `rows` of a feature's values, with the outcome along x. `dots` are keywords for `scatter`."""

    @abstractmethod
    def draw_interaction(self, figure: Figure, plots: list[Points], dots: dict[str, Any]) -> None:
        """Draw each plot's points in colours that show the outcome, and give the figure one key."""
