"""The look that all figures share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#C9BE2A")
GREY = "#999999"


def canvas(width: float = 6.4, height: float = 3.8) -> Figure:
    """An empty figure that pyplot does not know of, so that drawing leaves no global state."""
    return Figure((width, height), layout="constrained")


def tidy(axes: Axes, x_label: str = "", y_label: str = "") -> Axes:
    """Label axes, and take away their box."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xlabel=x_label, ylabel=y_label)
    return axes


def literal(name: object, longest: int = 32) -> str:
    """A user's name for a label: shortened, and never read as mathematics or hidden from a legend."""
    text = " ".join(str(name).split())
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")
