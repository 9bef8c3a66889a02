"""Figures of each feature's own test: volcano plots, and a clustered heat map."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.cluster.hierarchy import dendrogram, linkage

from markersift.report.figures.groups import colours_of, groups_of, shown_rows
from markersift.report.figures.style import (
    BLUE,
    GREY,
    LEGEND_ABOVE,
    MOST_NAMED_SAMPLES,
    PAGE_WIDTH,
    RED,
    TICK_FONT,
    TITLE_FONT,
    canvas,
    dots_for,
    grid_of,
    literal,
)
from markersift.report.kinds.base import Kind
from markersift.report.labels import Labels
from markersift.study.recipe import DIFFERENCE_RATE
from markersift.study.result import Ranking

MOST_CLUSTERED_SAMPLES = 400
"""A heat map has no room for more columns."""
_LONE_VOLCANO = (5.2, 4.2)
_VOLCANO_COLUMNS = 3
_VOLCANO_CELL = (PAGE_WIDTH / _VOLCANO_COLUMNS, 2.6)
_MOST_VOLCANOES = 12
_NAMED_ALONE = 12
_NAMED_IN_A_GRID = 4
_LONGEST_NAME = 22
_NAME_FONT = 7
# In inches: about the room that a character of a name takes, and what a plot leaves to its axes.
_CHARACTER = (0.062, 0.125)
_AXES_MARGIN = 0.7
_ROW_HEIGHT = 0.145
_HEAT_MAP_MARGIN = 1.5
_COLOURED_DEVIATIONS = 2.5


def _name_points(axes: Axes, points: pd.DataFrame, names: list[str], size: tuple[float, float]) -> None:
    """Write each name beside its point, on a side where it covers no other name. One without room is left out."""
    inches = np.array(size) - _AXES_MARGIN
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    places = (points.to_numpy() - limits[:, 0]) / np.ptp(limits, axis=1) * inches
    taken = [(x - 0.02, x + 0.02, y) for x, y in places]
    for name, point, (x, y) in zip(names, points.to_numpy(), places, strict=True):
        width = len(name) * _CHARACTER[0]
        for side, rise in (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1):
            left, right = sorted([x + side * 0.05, x + side * (0.05 + width)])
            height = y + rise * _CHARACTER[1]
            covers = (
                left < end and start < right and abs(height - at) < 0.9 * _CHARACTER[1] for start, end, at in taken
            )
            if left > 0 and right < inches[0] and not any(covers):
                taken.append((left, right, height))
                offset = (side * 4, rise * _CHARACTER[1] * 72)
                align = "left" if side > 0 else "right"
                leader = {"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0, "shrinkB": 2} if rise else None
                text = axes.annotate(name, tuple(point), offset, textcoords="offset points", arrowprops=leader)
                text.set(fontsize=_NAME_FONT, horizontalalignment=align, verticalalignment="center", in_layout=False)
                break


def volcano(study: Ranking, kind: Kind, names: Labels) -> Figure | None:
    """Each comparison's effects against their p-values."""
    table = study.differences.table.dropna(subset="p")
    if table.empty:
        return None
    x, x_label = kind.volcano_axis(table)
    table = table.assign(x=x, y=-np.log10(table["p"].clip(np.finfo(float).tiny))).dropna(subset="x")
    comparisons = list(table.groupby("comparison", sort=False))[:_MOST_VOLCANOES]
    is_alone = len(comparisons) == 1
    size = _LONE_VOLCANO if is_alone else _VOLCANO_CELL
    figure, plots = grid_of(len(comparisons), _VOLCANO_COLUMNS, size)
    for axes, (title, own) in zip(plots, comparisons, strict=True):
        differs = own["q"] <= DIFFERENCE_RATE
        dots = dots_for(len(table))
        up, down = differs & (own["x"] > 0), differs & (own["x"] < 0)
        axes.scatter(own["x"][~differs], own["y"][~differs], color=GREY, **dots)
        for rows, colour, side in (down, BLUE, "lower"), (up, RED, "higher"):
            label = f"{side}, q ≤ {DIFFERENCE_RATE}" + (f" ({rows.sum():,})" if is_alone else "")
            axes.scatter(own["x"][rows], own["y"][rows], color=colour, label=label, **dots)
        if differs.any():
            axes.axhline(own["y"][differs].min(), color=GREY, linestyle=":", linewidth=0.8)
        reach = 1.15 * (own["x"].abs().max() or 1)
        axes.set(xlim=(-reach, reach), ylim=(0, 1.08 * max(own["y"].max(), 1)))
        named = own.nlargest(_NAMED_ALONE if is_alone else _NAMED_IN_A_GRID, "y")
        named = named[named["q"] <= DIFFERENCE_RATE]
        _name_points(axes, named[["x", "y"]], [literal(names[one], _LONGEST_NAME) for one in named["feature"]], size)
        if study.outcome.comparisons()[0].sides is not None:
            axes.set_title(literal(title, 48 if is_alone else 30), fontsize=TITLE_FONT)
    if is_alone:
        plots[0].set(xlabel=x_label, ylabel="−log₁₀ p")
    else:
        figure.supxlabel(x_label, fontsize=TITLE_FONT)
        figure.supylabel("−log₁₀ p", fontsize=TITLE_FONT)
    figure.legend(*plots[0].get_legend_handles_labels(), **LEGEND_ABOVE)
    return figure


def _draw_tree(axes: Axes, rows: NDArray, orientation: str) -> list[int]:
    """Cluster rows by Ward's method, draw their tree, and give their order."""
    tree = dendrogram(linkage(rows, "ward"), no_plot=True)
    # SciPy puts the leaves ten apart, from five on. One line with gaps is far quicker to draw than many.
    along = np.pad((np.array(tree["icoord"]) - 5) / 10, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    heights = np.pad(tree["dcoord"], ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    axes.plot(*((along, heights) if orientation == "top" else (-heights, along)), color="black", linewidth=0.5)
    axes.set_axis_off()
    return tree["leaves"]


def heat_map(study: Ranking, names: Labels, features: list[str]) -> Figure | None:
    """Standard scores of some features, with similar features and similar samples side by side."""
    if len(features) < 2:
        return None
    rows = np.sort(shown_rows(len(study.prepared), MOST_CLUSTERED_SAMPLES))
    values = study.prepared[features]
    scores = (
        ((values - values.mean()) / values.std()).to_numpy()[rows].T.clip(-_COLOURED_DEVIATIONS, _COLOURED_DEVIATIONS)
    )
    names_samples = len(rows) <= MOST_NAMED_SAMPLES
    body = _ROW_HEIGHT * max(len(features), 8)
    figure = canvas((PAGE_WIDTH, body + _HEAT_MAP_MARGIN + 0.5 * names_samples))
    layout = [[".", "top"], [".", "strip"], ["left", "cells"]]
    parts = figure.subplot_mosaic(layout, width_ratios=(1, 10), height_ratios=(0.45, 0.12, body))  # type: ignore[arg-type]
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.015, hspace=0, wspace=0)  # type: ignore[union-attr,call-arg]
    cells = parts["cells"]
    sample_order = _draw_tree(parts["top"], np.nan_to_num(scores).T, "top")
    feature_order = _draw_tree(parts["left"], np.nan_to_num(scores), "left")

    cells.set_facecolor(GREY)  # It shows through the gaps.
    colouring = Normalize(-_COLOURED_DEVIATIONS, _COLOURED_DEVIATIONS)
    in_order = scores[np.ix_(feature_order, sample_order)]
    image = cells.imshow(in_order, "RdBu_r", colouring, aspect="auto", interpolation="none")
    groups = groups_of(study.outcome.contrast())
    strip = [[to_rgb(colour) for colour in colours_of(groups)[rows][sample_order]]]
    parts["strip"].imshow(strip, aspect="auto", interpolation="none")
    parts["strip"].set_axis_off()
    parts["top"].set_xlim(cells.get_xlim())
    parts["left"].set_ylim(cells.get_ylim())

    cells.yaxis.tick_right()
    cells.set_yticks(range(len(features)), [literal(names[features[row]]) for row in feature_order], fontsize=TICK_FONT)
    samples = (
        [literal(name, _LONGEST_NAME) for name in study.prepared.index[rows][sample_order]] if names_samples else []
    )
    cells.set_xticks(range(len(samples)), samples, rotation=90, fontsize=TICK_FONT)
    cells.tick_params(length=0)
    cells.spines[:].set_visible(False)
    figure.colorbar(image, ax=cells, location="bottom", fraction=0.1 / body, pad=0.1 / body, label="Standard score")
    handles = [Patch(color=group.colour, label=group.counted_label) for group in groups]
    figure.legend(handles=handles, **LEGEND_ABOVE | {"ncols": 4})
    return figure
