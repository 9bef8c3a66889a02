"""The markers on the mean spectra. `means` has a column for each group of samples, and is indexed by m/z."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas import DataFrame

from markersift.report.figures.style import COLOURS, PAGE_WIDTH, TITLE_FONT, canvas, grid_of, literal, tidy
from markersift.study.result import Ranking

_OVERVIEW_MARGIN = 0.9
_SPECTRUM_HEIGHT = 1.15
_CLOSE_UP_COLUMNS = 4
_CLOSE_UP_SIZE = (PAGE_WIDTH / _CLOSE_UP_COLUMNS, 1.8)
_CLOSE_UP_TICKS = 2
_WIDTHS_TO_EITHER_SIDE = 3
_MOST_POINTS = 2500
_SHADE = "#f2d98d"
# Heights above the top spectrum, as shares of it. Neighbours take turns, so that their numbers do not overlap.
_RANK_HEIGHTS = (1.02, 1.16, 1.30)


def overview(study: Ranking, means: DataFrame, features: list[str]) -> Figure:
    """One row a group, with some features shaded and numbered by rank."""
    n_groups = means.shape[1]
    figure = canvas((PAGE_WIDTH, _OVERVIEW_MARGIN + _SPECTRUM_HEIGHT * n_groups))
    plots = figure.subplots(n_groups, sharex=True, sharey=True, squeeze=False)[:, 0]
    panel = study.markers[study.markers["feature"].isin(features)]
    for axes, (group, curve), colour in zip(plots, _outline(means).items(), cycle(COLOURS)):
        tidy(axes)
        axes.vlines(panel["mz"], 0, 1, transform=axes.get_xaxis_transform(), color=_SHADE, linewidth=2, zorder=0)
        axes.plot(curve.index, curve, color=colour, linewidth=0.7)
        axes.text(1, 0.95, literal(group), transform=axes.transAxes, ha="right", va="top", color=colour)
        axes.margins(x=0.01)
    _number_markers(plots[0], panel)
    plots[-1].set_xlabel("m/z")
    figure.supylabel("Mean intensity", fontsize=TITLE_FONT)
    return figure


def close_ups(study: Ranking, means: DataFrame, features: list[str]) -> Figure | None:
    """Each feature's range, and some way to either side."""
    if not features:
        return None
    figure, plots = grid_of(len(features), _CLOSE_UP_COLUMNS, _CLOSE_UP_SIZE)
    for axes, marker in zip(plots, study.markers.set_index("feature").loc[features].itertuples(), strict=True):
        reach = _WIDTHS_TO_EITHER_SIDE * (marker.mz_high - marker.mz_low)
        axes.axvspan(marker.mz_low, marker.mz_high, color=_SHADE, alpha=0.6, linewidth=0)
        nearby = means.loc[marker.mz_low - reach : marker.mz_high + reach]
        for (_, curve), colour in zip(nearby.items(), cycle(COLOURS)):
            axes.plot(curve.index, curve, color=colour, linewidth=1.2)
        axes.set_title(f"{marker.rank}. m/z {marker.mz:.1f}", fontsize=TITLE_FONT)
        axes.xaxis.set_major_locator(MaxNLocator(_CLOSE_UP_TICKS))
        axes.ticklabel_format(useOffset=False)
    figure.supxlabel("m/z", fontsize=TITLE_FONT)
    figure.supylabel("Mean intensity", fontsize=TITLE_FONT)
    return figure


def _outline(means: DataFrame) -> DataFrame:
    """The largest of each few bins, which keeps every peak in a curve that is light enough for a page."""
    bins_a_point = len(means) // _MOST_POINTS + 1
    points = np.arange(len(means)) // bins_a_point
    return means.reset_index().groupby(points).max().set_index(means.index.name)


def _number_markers(axes: Axes, markers: DataFrame) -> None:
    for marker, height in zip(markers.sort_values("mz").itertuples(), cycle(_RANK_HEIGHTS)):
        axes.text(marker.mz, height, marker.rank, transform=axes.get_xaxis_transform(), ha="center", fontsize=8)
