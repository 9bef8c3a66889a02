"""The look that all figures share. Sizes of figures are a width and a height in inches."""

from io import BytesIO
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness. Then four of Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#C9BE2A"),
    *("#882255", "#332288", "#999933", "#44AA99"),
)
SHAPES = "o^sDvP*X"
"""They tell groups apart in grey print too."""
BLUE, RED, GREEN = COLOURS[:3]
GREY = "#999999"

TITLE_FONT = 9
TICK_FONT = 8
FEW_TICKS = 4
"""As many intervals as a small figure has room to label."""
LEGEND_BESIDE: dict[str, Any] = {"loc": "outside right upper", "frameon": False}
LEGEND_ABOVE: dict[str, Any] = {"loc": "outside upper right", "ncols": 2, "frameon": False}

LEGEND_BELOW: dict[str, Any] = {"loc": "outside lower left", "frameon": False}
PAGE_WIDTH = 7.2
"""A journal's two columns."""
MOST_VECTOR_DOTS = 600
"""Beyond so many, points are stored as one picture, which keeps the page small."""

_NOTEBOOK_DPI = 110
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


class _Figure(Figure):
    """A notebook shows it without pyplot."""

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png", dpi=_NOTEBOOK_DPI)
        return picture.getvalue()


def canvas(size: tuple[float, float]) -> Figure:
    """An empty figure that pyplot does not know of, so that drawing leaves no global state."""
    return _Figure(size, layout="constrained")


def tidy(axes: Axes, x_label: str = "", y_label: str = "") -> Axes:
    """Label axes, and take away their box."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xlabel=x_label, ylabel=y_label)
    return axes


def single_plot(size: tuple[float, float], x_label: str = "", y_label: str = "") -> tuple[Figure, Axes]:
    """A figure with one pair of labelled axes."""
    figure = canvas(size)
    return figure, tidy(figure.subplots(), x_label, y_label)


def grid_of(count: int, most_columns: int, cell: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """A figure with so many pairs of axes, in rows, each of the size `cell`."""
    columns = min(count, most_columns)
    rows = -(-count // columns)
    figure = canvas((cell[0] * columns, cell[1] * rows))
    places = figure.add_gridspec(rows, columns)
    return figure, [tidy(figure.add_subplot(places[place])) for place in range(count)]


def dots_for(count: int, size: float = 14) -> dict[str, Any]:
    """Keywords for a `scatter` of so many points."""
    is_crowded = count > MOST_VECTOR_DOTS
    return {"s": size / 2 if is_crowded else size, "alpha": 0.7, "linewidths": 0, "rasterized": is_crowded}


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
        axis.set_major_locator(LogLocator(numticks=FEW_TICKS + 1))
        axis.set_minor_locator(NullLocator())
    elif least == 0 and values.skew() > _SKEW_FOR_SYMLOG and values.nunique() > MOST_LEVELS:
        small_value = values[values > 0].quantile(_LINEAR_SHARE)
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(small_value)))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(FEW_TICKS))


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def literal(name: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's name for a label: shortened, and never read as mathematics or hidden from a legend."""
    text = " ".join(str(name).split())
    if (width := _width(text)) > longest:
        # Long names often differ only in their endings.
        third = max(longest * len(text) // width // 3, 1)
        text = f"{text[: 2 * third]}…{text[-third:]}"
    if text.startswith("_"):
        text = " " + text
    return text.replace("$", r"\$")
