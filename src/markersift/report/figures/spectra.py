"""The markers on the mean spectra. `means` has a column for each group of samples, and is indexed by m/z."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas import DataFrame

from markersift.report.contents import MOST_FIGURES
from markersift.report.figures.style import COLOURS, TITLE_FONT, canvas, literal, single_plot, tidy
from markersift.study.result import Study

_OVERVIEW_WIDTH = 9.4
_OVERVIEW_MARGIN = 0.9
_SPECTRUM_HEIGHT = 1.15
_CLOSE_UP_SIZE = (2.9, 2.4)
_CLOSE_UP_TICKS = 3
_WIDTHS_TO_EITHER_SIDE = 3
_MOST_POINTS = 2500
_SHADE = "#f2d98d"
# Heights above the top spectrum, as shares of it. Neighbours take turns, so that their numbers do not overlap.
_RANK_HEIGHTS = (1.02, 1.16, 1.30)


def overview(study: Study, means: DataFrame) -> Figure:
    """One row a group, with the panel's markers shaded and numbered by rank."""
    n_groups = means.shape[1]
    figure = canvas((_OVERVIEW_WIDTH, _OVERVIEW_MARGIN + _SPECTRUM_HEIGHT * n_groups))
    plots = figure.subplots(n_groups, sharex=True, sharey=True, squeeze=False)[:, 0]
    panel = study.markers[study.markers["selected"]]
    for axes, (group, curve), colour in zip(plots, _outline(means).items(), cycle(COLOURS)):
        tidy(axes)
        axes.vlines(panel["mz"], 0, 1, transform=axes.get_xaxis_transform(), color=_SHADE, linewidth=2, zorder=0)
        axes.plot(curve.index, curve, color=colour, linewidth=0.7)
        axes.text(1, 0.95, literal(group), transform=axes.transAxes, ha="right", va="top", color=colour)
        axes.margins(x=0.01)
    _number_markers(plots[0], panel.head(MOST_FIGURES["close-up"]))
    plots[-1].set_xlabel("m/z")
    figure.supylabel("Mean intensity", fontsize=TITLE_FONT)
    return figure


def close_up(study: Study, means: DataFrame, feature: str) -> Figure:
    """One marker's range, and some way to either side."""
    marker = study.markers.set_index("feature").loc[feature]
    low = marker["mz_low"]
    high = marker["mz_high"]
    reach = _WIDTHS_TO_EITHER_SIDE * (high - low)
    figure, axes = single_plot(_CLOSE_UP_SIZE, "m/z")
    axes.axvspan(low, high, color=_SHADE, alpha=0.6, linewidth=0)
    nearby = means.loc[low - reach : high + reach]
    for (_, curve), colour in zip(nearby.items(), cycle(COLOURS)):
        axes.plot(curve.index, curve, color=colour, linewidth=1.2)
    axes.set_title(f"{marker['rank']}. {literal(feature)}", fontsize=TITLE_FONT)
    axes.xaxis.set_major_locator(MaxNLocator(_CLOSE_UP_TICKS))
    axes.ticklabel_format(useOffset=False)
    return figure


def _outline(means: DataFrame) -> DataFrame:
    """The largest of each few bins, which keeps every peak in a curve that is light enough for a page."""
    bins_a_point = len(means) // _MOST_POINTS + 1
    points = np.arange(len(means)) // bins_a_point
    return means.reset_index().groupby(points).max().set_index(means.index.name)


def _number_markers(axes: Axes, markers: DataFrame) -> None:
    for marker, height in zip(markers.sort_values("mz").itertuples(), cycle(_RANK_HEIGHTS)):
        axes.text(marker.mz, height, marker.rank, transform=axes.get_xaxis_transform(), ha="center", fontsize=8)
