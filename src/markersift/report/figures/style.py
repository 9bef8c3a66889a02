"""The look that all figures share. Sizes of figures are a width and a height in inches."""

from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from markersift.report.formatting import shortened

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
MOST_VECTOR_DOTS = 4000
"""Beyond so many, points are stored as one picture, which keeps the page small."""

_CROWD = 600  # More points are drawn smaller.
MOST_NAMED_SAMPLES = 40
"""An axis has room for so many samples' names."""

_NOTEBOOK_DPI = 110
_BARS_WIDTH = 5.6
_BAR_HEIGHT = 0.21
_LONGEST_LABEL = 32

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
    return {
        "s": size / 2 if count > _CROWD else size,
        "alpha": 0.7,
        "linewidths": 0,
        "rasterized": count > MOST_VECTOR_DOTS,
    }


def bar_plot(labels: list[str], x_label: str, margin: float) -> tuple[Figure, Axes]:
    """A row for each label from the top down, for horizontal bars. `margin` is the height of all else, in inches."""
    figure, axes = single_plot((_BARS_WIDTH, margin + _BAR_HEIGHT * len(labels)), x_label)
    axes.set_yticks(range(len(labels)), labels, fontsize=TICK_FONT)
    axes.set_ylim(len(labels) - 0.4, -0.6)  # Rows are 1 apart and bars 0.8 thick, so the gaps are all alike.
    return figure, axes


def literal(name: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's name for a label: shortened, and never read as mathematics or hidden from a legend."""
    text = shortened(" ".join(str(name).split()), longest)
    if text.startswith("_"):
        text = " " + text
    return text.replace("$", r"\$")
