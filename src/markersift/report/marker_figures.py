"""Figures of the markers' own values."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import NDArray

from markersift.report.labelling import classes_of, label_of, shown_rows
from markersift.report.style import COLOURS, canvas, literal, tidy
from markersift.study.markers import Interaction
from markersift.study.result import Study

_SHAPES = "o^sDvP*X"


def _scale(axes: Axes, side: str, values: pd.Series) -> None:
    """A logarithmic axis for positive values that span a wide range."""
    axis = getattr(axes, f"{side}axis")
    if values.min() > 0 and values.max() > 30 * values.min() and values.skew() > 1:
        getattr(axes, f"set_{side}scale")("log")
        axis.set_minor_formatter(NullFormatter())
    elif values.min() == 0 and values.skew() > 3 and values.nunique() > 10:
        linear_below = 10 ** np.floor(np.log10(values[values > 0].quantile(0.2)))
        getattr(axes, f"set_{side}scale")("symlog", linthresh=linear_below)
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(4))


def marker_values(study: Study, feature: str) -> Figure:
    """One marker's values by class, or against a numeric outcome."""
    rows, classes, column = shown_rows(study), classes_of(study), study.values[feature]
    figure = canvas(max(2.9, 0.45 * len(classes)), 2.7)
    axes = tidy(figure.subplots(), "" if classes else literal(study.model.target))
    axes.set_title(literal(label_of(study, feature), 30), fontsize=10)
    values, truth = column.to_numpy()[rows], study.outcome.values[rows]
    jitter = np.random.default_rng(0).uniform(-0.27, 0.27, len(rows))
    dots: dict[str, Any] = {"s": 9, "alpha": 0.6, "linewidths": 0, "rasterized": len(rows) > 400}
    for code, _, colour in classes:
        axes.scatter(code + jitter[truth == code], values[truth == code], color=colour, **dots)
        axes.hlines(column[study.outcome.values == code].median(), code - 0.36, code + 0.36, color="black")
    if classes:
        slant: dict[str, Any] = (
            {"rotation": 40, "ha": "right"} if sum(len(label) for _, label, _ in classes) > 24 else {}
        )
        axes.set_xticks(range(len(classes)), [label for _, label, _ in classes], fontsize=9, **slant)
    else:
        axes.scatter(truth, values, color=COLOURS[0], **dots)
    _scale(axes, "y", column)
    return figure


def interaction(study: Study, found: Interaction) -> Figure:
    """Two features against each other, coloured by the outcome. Further members split the samples at their medians."""
    (first, second, *others), rows = found.features, shown_rows(study)
    values, truth, classes = study.values.iloc[rows], study.outcome.values[rows], classes_of(study)
    sides = np.zeros(len(rows), dtype=int)
    for other in others:
        middle = values[other].median()
        sides = (
            2 * sides + (values[other] > middle if middle < values[other].max() else values[other] >= middle).to_numpy()
        )
    shape = (1, 1) if not others else (len(others), 2)
    figure = canvas(1.9 + 3.3 * shape[1], 3.6 * shape[0])
    panels = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).ravel()
    x, y = _spread(values[first], 1), _spread(values[second], 2)
    dots: dict[str, Any] = {"s": 14, "alpha": 0.75, "linewidths": 0, "rasterized": len(rows) > 600}
    for side, axes in enumerate(panels):
        tidy(axes, literal(label_of(study, first)), "" if side % 2 else literal(label_of(study, second)))
        levels = ("low" if bit == "0" else "high" for bit in format(side, f"0{len(others)}b"))
        axes.set_title(
            ", ".join(f"{literal(name, 20)} {level}" for name, level in zip(others, levels, strict=False)), fontsize=10
        )
        for (code, label, colour), marker in zip(classes, cycle(_SHAPES)):
            own = (sides == side) & (truth == code)
            axes.scatter(x[own], y[own], color=colour, marker=marker, label=None if side else label, **dots)
        if not classes:
            shaded = axes.scatter(
                x[sides == side],
                y[sides == side],
                c=truth[sides == side],
                vmin=np.quantile(truth, 0.05),
                vmax=np.quantile(truth, 0.95),
                cmap="viridis",
                **dots,
            )
    _scale(panels[0], "x", values[first])
    _scale(panels[0], "y", values[second])
    if classes:
        figure.legend(loc="outside right upper", frameon=False)
    else:
        figure.colorbar(shaded, ax=panels.tolist(), label=literal(study.model.target))
    return figure


def _spread(column: pd.Series, seed: int) -> NDArray:
    """Values, jittered if they are so few that the points would hide each other."""
    levels = np.unique(column.dropna())
    width = np.diff(levels).min() / 4 if 1 < len(levels) <= 10 else 0
    return column.to_numpy() + np.random.default_rng(seed).uniform(-width, width, len(column))
