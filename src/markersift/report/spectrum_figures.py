"""The markers on each class's mean spectrum."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas import DataFrame

from markersift.report.labelling import classes_of
from markersift.report.style import COLOURS, canvas, literal, tidy
from markersift.study.result import Study

_MOST_POINTS = 2500
_SHADE = "#f2d98d"


def _colours(study: Study) -> list[str]:
    return [colour for _, _, colour in classes_of(study)] or list(COLOURS)


def overview(study: Study, means: DataFrame) -> Figure:
    """One row a class, with the panel's markers shaded and numbered by rank."""
    step = len(means) // _MOST_POINTS + 1
    # The largest of each few bins keeps every peak in a curve that is light enough for a page.
    outline = means.reset_index().groupby(np.arange(len(means)) // step).max().set_index(means.index.name)
    figure = canvas(9.4, 0.9 + 1.15 * means.shape[1])
    rows = figure.subplots(means.shape[1], sharex=True, sharey=True, squeeze=False)[:, 0]
    panel = study.markers[study.markers["selected"]]
    for axes, (name, curve), colour in zip(rows, outline.items(), _colours(study), strict=False):
        tidy(axes).vlines(panel["mz"], 0, 1, transform=axes.get_xaxis_transform(), color=_SHADE, linewidth=2, zorder=0)
        axes.plot(curve.index, curve, color=colour, linewidth=0.7)
        axes.text(1, 0.95, literal(name), transform=axes.transAxes, ha="right", va="top", color=colour)
        axes.margins(x=0.01)
    for turn, marker in enumerate(panel.head(12).sort_values("mz").itertuples()):
        rows[0].text(
            marker.mz,
            1.02 + 0.14 * (turn % 3),
            marker.rank,
            transform=rows[0].get_xaxis_transform(),
            ha="center",
            fontsize=8,
        )
    rows[-1].set_xlabel("m/z")
    figure.supylabel("Mean intensity", fontsize=10)
    return figure


def close_up(study: Study, means: DataFrame, feature: str) -> Figure:
    """One marker's range, and some way to either side."""
    marker = study.markers.set_index("feature").loc[feature]
    low, high, figure = marker["mz_low"], marker["mz_high"], canvas(2.9, 2.4)
    axes: Axes = tidy(figure.subplots(), "m/z")
    axes.axvspan(low, high, color=_SHADE, alpha=0.6, linewidth=0)
    near = means.loc[low - 3 * (high - low) : high + 3 * (high - low)]
    for (_, curve), colour in zip(near.items(), _colours(study), strict=False):
        axes.plot(curve.index, curve, color=colour, linewidth=1.2)
    axes.set_title(f"{marker['rank']}. {literal(feature)}", fontsize=10)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.ticklabel_format(useOffset=False)
    return figure
