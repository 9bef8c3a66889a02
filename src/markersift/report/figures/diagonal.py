"""Square figures with a diagonal for reference, from which each kind of outcome draws its performance."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from pandas import DataFrame

from markersift.report.figures.style import GREY, single_plot

SQUARE = (3.6, 3.8)
SQUARE_WITH_LEGEND = (5.0, 3.4)
MARGIN = 1 / 20
"""The share of the range that is left free at either end, so that no point is cut by an axis."""

# More bins show the curve's shape, and fewer keep each bin's mean steady.
_SAMPLES_A_BIN = 20
_FEWEST_BINS = 3
_MOST_BINS = 10
# In square points: an almost empty bin stays visible, and the fullest gets the whole extra.
_LEAST_DOT_AREA = 15
_EXTRA_DOT_AREA = 120


def diagonal_plot(x_label: str, y_label: str, size: tuple[float, float] = SQUARE) -> tuple[Figure, Axes]:
    """Empty axes with the line y = x."""
    figure, axes = single_plot(size, x_label, y_label)
    draw_diagonal(axes)
    return figure, axes


def draw_diagonal(axes: Axes) -> None:
    """The line y = x."""
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)


def set_both_limits(axes: Axes, low: float, high: float, margin: float) -> None:
    """Give both axes one range."""
    limits = (low - margin, high + margin)
    axes.set(xlim=limits, ylim=limits)


def calibration_bins(samples: int) -> int:
    """How many bins a calibration curve of so many samples has."""
    return int(np.clip(samples // _SAMPLES_A_BIN, _FEWEST_BINS, _MOST_BINS))


def draw_calibration(axes: Axes, predicted: NDArray, observed: NDArray, bins: NDArray, **look: Any) -> DataFrame:
    """Draw each bin's mean observation against its mean prediction, and give those means. Shapes are (points,)."""
    groups = DataFrame({"predicted": predicted, "observed": observed}).groupby(bins)
    means = groups.mean()
    sizes = groups.size()
    areas = _LEAST_DOT_AREA + _EXTRA_DOT_AREA * sizes / sizes.max()
    axes.plot(means["predicted"], means["observed"], linewidth=1, **look)
    axes.scatter(means["predicted"], means["observed"], s=areas, color=look["color"])
    return means
