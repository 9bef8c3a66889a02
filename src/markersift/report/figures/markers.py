"""Figures of the markers' own values. The kind of outcome draws the points, and this lays out the rest."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from markersift.report.figures.groups import shown_rows
from markersift.report.figures.style import (
    BLUE,
    FEW_TICKS,
    GREY,
    MOST_LEVELS,
    MOST_NAMED_SAMPLES,
    PAGE_WIDTH,
    TITLE_FONT,
    canvas,
    dots_for,
    grid_of,
    literal,
    tidy,
)
from markersift.report.formatting import probability
from markersift.report.kinds.base import Kind, Points
from markersift.report.labels import Labels, scale_of
from markersift.study.result import Interaction, Ranking, Study

_MARKER_HEIGHT = 2.1
_MOST_COLUMNS = 4
_CHARACTERS_AN_INCH = 12
_LONGEST_NAME_IN_TITLE = 20
_PLOT_WIDTH = 2.9
_PLOT_HEIGHT = 3.1
_KEY_WIDTH = 1.7
# As a share of the gap between a code's values, to either side. The clouds stay apart.
_JITTER = 1 / 4


def _subject_lines(study: Ranking, rows: NDArray, x: NDArray) -> NDArray:
    """Positions among `rows` that run through each subject's samples along x, with −1 between subjects."""
    points = pd.DataFrame({"subject": study.subjects[rows], "x": x})
    points["term"] = np.unique(study.outcome.tested_terms()[rows], axis=0, return_inverse=True)[1].ravel()
    varying = points[points.groupby("subject")["term"].transform("nunique") > 1].sort_values(["subject", "x"])
    return np.insert(varying.index.to_numpy(), np.flatnonzero(np.diff(varying["subject"])) + 1, -1)


def marker_values(study: Ranking, kind: Kind, names: Labels, features: list[str]) -> Figure | None:
    """Each feature's values against the outcome. Lines join a subject's samples where its outcome varies."""
    if not features:
        return None
    rows = shown_rows(len(study.prepared))
    x = kind.outcome_positions()[rows]
    colours = kind.outcome_colours()[rows]
    lines = _subject_lines(study, rows, x)
    dots = dots_for(len(rows) * len(features), 22 if len(rows) <= MOST_NAMED_SAMPLES else 12)
    columns = int(np.clip(PAGE_WIDTH // kind.marker_width(), 1, _MOST_COLUMNS))
    width = max(PAGE_WIDTH / columns, 2.6 * (len(features) == 1))
    figure, plots = grid_of(len(features), columns, (width, _MARKER_HEIGHT + kind.marker_margin()))
    scales = {feature: literal(scale_of(study, feature)) for feature in features}
    q_values = study.markers.set_index("feature")["q_alone"]
    for axes, (feature, column) in zip(plots, study.prepared[features].items(), strict=True):
        y = column.to_numpy()[rows]
        if len(lines):
            look = {"color": GREY, "linewidth": 0.4, "zorder": 0, "rasterized": dots["rasterized"]}
            axes.plot(np.append(x, np.nan)[lines], np.append(y, np.nan)[lines], **look)
        is_measured = study.detected[feature].to_numpy()[rows]
        for colour in dict.fromkeys(colours):  # Points of one colour are drawn far faster than a mixture.
            own = (colours == colour) & ~np.isnan(y)
            axes.scatter(x[own & is_measured], y[own & is_measured], color=colour, **dots)
            if (is_filled := own & ~is_measured).any():
                axes.scatter(x[is_filled], y[is_filled], color=colour, marker="x", **dots).set_linewidth(0.6)
        kind.finish_marker(axes, column)
        axes.yaxis.set_major_locator(MaxNLocator(FEW_TICKS))
        axes.set_ylabel("" if len(set(scales.values())) == 1 else scales[feature])
        name = literal(names[feature], int(_CHARACTERS_AN_INCH * width))
        axes.set_title(f"{name}\nq = {probability(q_values[feature]) or 'none'}", fontsize=TITLE_FONT)
    if len(set(scales.values())) == 1:
        figure.supylabel(scales[features[0]], fontsize=TITLE_FONT)
    return figure


def fitted_shapes(study: Study, kind: Kind, names: Labels) -> Figure | None:
    """How a network's output follows each of its best features."""
    if not study.shapes:
        return None
    width = PAGE_WIDTH / _MOST_COLUMNS
    figure, plots = grid_of(len(study.shapes), _MOST_COLUMNS, (width, _MARKER_HEIGHT - 0.3))
    reach = max(shape.abs().to_numpy().max() for shape in study.shapes.values()) or 1
    for axes, (feature, shape) in zip(plots, study.shapes.items(), strict=True):
        axes.plot(shape.index, shape.drop(columns="mean"), color=GREY, linewidth=0.4)
        axes.plot(shape.index, shape["mean"], color=BLUE, linewidth=2)
        scale = "log₂ " if study.scaling.loc[feature, "log2"] else ""
        axes.set(xlabel=scale + literal(names[feature], _LONGEST_NAME_IN_TITLE), ylim=(-1.05 * reach, 1.05 * reach))
        axes.locator_params(nbins=FEW_TICKS)
    figure.supylabel(literal(f"Change in {kind.output_name()}", 48), fontsize=TITLE_FONT)
    return figure


def interaction(study: Ranking, kind: Kind, names: Labels, found: Interaction) -> Figure:
    """Two features against each other, coloured by the outcome. Further members split the samples at their medians."""
    first, second, *others = found.features
    rows = shown_rows(len(study.prepared))
    values = study.prepared[list(found.features)].iloc[rows]
    x = _jittered(values[first], seed=1)
    y = _jittered(values[second], seed=2)

    subsets = _split_at_medians(values[others], names)
    n_columns = min(len(subsets), 2)
    n_rows = len(subsets) // n_columns
    figure = canvas((_KEY_WIDTH + _PLOT_WIDTH * n_columns, _PLOT_HEIGHT * n_rows))
    grid = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False)
    x_label, y_label = (f"{literal(names[one])}\n{literal(scale_of(study, one))}" for one in (first, second))
    plots = []
    for axes, (title, inside) in zip(grid.ravel(), subsets, strict=True):
        tidy(axes, x_label, y_label if axes in grid[:, 0] else "")
        axes.set_title(title, fontsize=TITLE_FONT)
        plots.append(Points(axes, x[inside], y[inside], rows[inside]))

    kind.draw_by_outcome(figure, plots, dots_for(len(rows)))
    return figure


def _split_at_medians(values: pd.DataFrame, names: Labels) -> list[tuple[str, NDArray]]:
    """A title and a mask of the samples for each way in which the features can be low or high."""
    subsets = []
    for levels in product(("low", "high"), repeat=values.shape[1]):
        inside = np.ones(len(values), dtype=bool)
        words = []
        for feature, level in zip(values, levels, strict=True):
            is_high = _is_high(values[feature])
            inside &= is_high if level == "high" else ~is_high
            words.append(f"{literal(names[feature], _LONGEST_NAME_IN_TITLE)} {level}")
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
