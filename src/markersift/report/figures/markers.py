"""Figures of the markers' own values. The kind of outcome draws the points, and this lays out the rest."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.report.figures.labelling import label_of, shown_rows
from markersift.report.figures.style import MOST_LEVELS, TITLE_FONT, canvas, choose_scale, literal, single_plot, tidy
from markersift.report.kinds.base import Kind, Points
from markersift.study.result import Interaction, Study

_MARKER_HEIGHT = 2.7
_LONGEST_TITLE = 30
_LONGEST_NAME_IN_TITLE = 20
_PLOT_WIDTH = 3.3
_PLOT_HEIGHT = 3.6
_KEY_WIDTH = 1.9
# Beyond so many, points are stored as one picture, which keeps the page small.
_MOST_MARKER_DOTS = 400
_MOST_INTERACTION_DOTS = 600
# As a share of the gap between a code's values, to either side. The clouds stay apart.
_JITTER = 1 / 4


def marker_values(study: Study, kind: Kind, feature: str) -> Figure:
    """One marker's values against the outcome."""
    rows = shown_rows(study)
    column = study.values[feature]
    figure, axes = single_plot((kind.marker_width(), _MARKER_HEIGHT))
    axes.set_title(literal(label_of(study, feature), _LONGEST_TITLE), fontsize=TITLE_FONT)
    dots = {"s": 9, "alpha": 0.6, "linewidths": 0, "rasterized": len(rows) > _MOST_MARKER_DOTS}
    kind.draw_marker(axes, column, rows, dots)
    choose_scale(axes, "y", column)
    return figure


def interaction(study: Study, kind: Kind, found: Interaction) -> Figure:
    """Two features against each other, coloured by the outcome. Further members split the samples at their medians."""
    first, second, *others = found.features
    rows = shown_rows(study)
    values = study.values.iloc[rows]
    x = _jittered(values[first], seed=1)
    y = _jittered(values[second], seed=2)

    subsets = _split_at_medians(values, others)
    n_columns = min(len(subsets), 2)
    n_rows = len(subsets) // n_columns
    figure = canvas((_KEY_WIDTH + _PLOT_WIDTH * n_columns, _PLOT_HEIGHT * n_rows))
    grid = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False)
    plots = []
    for axes, (title, inside) in zip(grid.ravel(), subsets, strict=True):
        y_label = literal(label_of(study, second)) if axes in grid[:, 0] else ""
        tidy(axes, literal(label_of(study, first)), y_label)
        axes.set_title(title, fontsize=TITLE_FONT)
        plots.append(Points(axes, x[inside], y[inside], rows[inside]))

    dots = {"s": 14, "alpha": 0.75, "linewidths": 0, "rasterized": len(rows) > _MOST_INTERACTION_DOTS}
    kind.draw_interaction(figure, plots, dots)
    choose_scale(grid[0, 0], "x", values[first])
    choose_scale(grid[0, 0], "y", values[second])
    return figure


def _split_at_medians(values: pd.DataFrame, features: list[str]) -> list[tuple[str, NDArray]]:
    """A title and a mask of the samples for each way in which the features can be low or high."""
    subsets = []
    for levels in product(("low", "high"), repeat=len(features)):
        inside = np.ones(len(values), dtype=bool)
        words = []
        for feature, level in zip(features, levels, strict=True):
            is_high = _is_high(values[feature])
            inside &= is_high if level == "high" else ~is_high
            words.append(f"{literal(feature, _LONGEST_NAME_IN_TITLE)} {level}")
        subsets.append((", ".join(words), inside))
    return subsets


def _is_high(column: pd.Series) -> NDArray:
    median = column.median()
    if median == column.max():  # As in a code that is mostly 1: nothing lies above it.
        return (column >= median).to_numpy()
    return (column > median).to_numpy()


def _jittered(column: pd.Series, seed: int) -> NDArray:
    """Values, spread out if they are so few that the points would hide each other."""
    levels = np.unique(column.dropna())
    width = np.diff(levels).min() * _JITTER if 1 < len(levels) <= MOST_LEVELS else 0
    return column.to_numpy() + np.random.default_rng(seed).uniform(-width, width, len(column))
