"""Groups of samples as figures show them."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from markersift.outcomes.base import Levels
from markersift.report.figures.style import COLOURS, SHAPES, literal

_MOST_POINTS = 1500
_LONGEST_LABEL = 20


class Group(NamedTuple):
    """`members` is a mask of the samples."""

    members: NDArray
    label: str
    colour: str
    shape: str

    @property
    def counted_label(self) -> str:
        return f"{self.label} (n = {self.members.sum():,})"


def groups_of(levels: Levels) -> list[Group]:
    """Each level with its look."""
    looks = zip(enumerate(levels.names), cycle(COLOURS), cycle(SHAPES))
    return [
        Group(levels.codes == code, literal(name, _LONGEST_LABEL), colour, shape)
        for (code, name), colour, shape in looks
    ]


def colours_of(groups: list[Group]) -> NDArray:
    """Each sample's colour, of shape (samples,)."""
    return np.array([group.colour for group in groups])[np.argmax([group.members for group in groups], axis=0)]


def scatter_groups(
    axes: Axes, x: NDArray, y: NDArray, rows: NDArray, groups: list[Group], dots: dict[str, Any]
) -> None:
    """Draw the points of the samples `rows`, with the largest group beneath the others."""
    for group in groups:
        own = group.members[rows]
        look = {"color": group.colour, "marker": group.shape, "zorder": 2 - group.members.mean()}
        axes.scatter(x[own], y[own], label=group.counted_label, **look, **dots)


def shown_rows(samples: int, most: int = _MOST_POINTS) -> NDArray:
    """Few enough samples to keep the page small, in an order that hides no class under another."""
    return np.random.default_rng(0).permutation(samples)[:most]
