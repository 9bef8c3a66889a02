"""The look that all figures share. Sizes of figures are a width and a height in inches."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#C9BE2A")
BLUE, RED = COLOURS[:2]
GREY = "#999999"

TITLE_FONT = 10
TICK_FONT = 9
FEW_TICKS = 4
"""As many intervals as a small figure has room to label."""
LEGEND_BESIDE: dict[str, Any] = {"loc": "outside right upper", "frameon": False}
LEGEND_ABOVE: dict[str, Any] = {"loc": "outside upper right", "ncols": 2, "frameon": False}

_BARS_WIDTH = 5.6
_BAR_HEIGHT = 0.21
_LONGEST_LABEL = 32

# These only choose an axis. On a linear one, a few large values would squeeze all the others into a line.
_RATIO_FOR_LOG = 30
_SKEW_FOR_LOG = 1
_SKEW_FOR_SYMLOG = 3
_LINEAR_SHARE = 0.2
MOST_LEVELS = 10
"""A feature with no more distinct values than this is drawn as a code, such as a grade, and not as an amount."""


def canvas(size: tuple[float, float]) -> Figure:
    """An empty figure that pyplot does not know of, so that drawing leaves no global state."""
    return Figure(size, layout="constrained")


def tidy(axes: Axes, x_label: str = "", y_label: str = "") -> Axes:
    """Label axes, and take away their box."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xlabel=x_label, ylabel=y_label)
    return axes


def single_plot(size: tuple[float, float], x_label: str = "", y_label: str = "") -> tuple[Figure, Axes]:
    """A figure with one pair of labelled axes."""
    figure = canvas(size)
    return figure, tidy(figure.subplots(), x_label, y_label)


def bar_plot(labels: list[str], x_label: str, margin: float) -> tuple[Figure, Axes]:
    """A row for each label from the top down, for horizontal bars. `margin` is the height of all else, in inches."""
    figure, axes = single_plot((_BARS_WIDTH, margin + _BAR_HEIGHT * len(labels)), x_label)
    axes.set_yticks(range(len(labels)), labels, fontsize=TICK_FONT)
    axes.set_ylim(len(labels) - 0.4, -0.6)  # Rows are 1 apart and bars 0.8 thick, so the gaps are all alike.
    return figure, axes


def choose_scale(axes: Axes, side: str, values: pd.Series) -> None:
    """Make the axis "x" or "y" logarithmic for values that span a wide range, with a linear part for any zeros."""
    axis = getattr(axes, f"{side}axis")
    set_scale = getattr(axes, f"set_{side}scale")
    least = values.min()
    if least > 0 and values.max() > _RATIO_FOR_LOG * least and values.skew() > _SKEW_FOR_LOG:
        set_scale("log")
        axis.set_minor_formatter(NullFormatter())
    elif least == 0 and values.skew() > _SKEW_FOR_SYMLOG and values.nunique() > MOST_LEVELS:
        small_value = values[values > 0].quantile(_LINEAR_SHARE)
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(small_value)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(FEW_TICKS))


def literal(name: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's name for a label: shortened, and never read as mathematics or hidden from a legend."""
    text = " ".join(str(name).split())
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    if text.startswith("_"):
        text = " " + text
    return text.replace("$", r"\$")
