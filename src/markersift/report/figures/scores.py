"""Figures of a study's scores. Each is None where there is nothing to draw."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from markersift.report.figures.style import BLUE, FEW_TICKS, GREY, LEGEND_ABOVE, RED, bar_plot, literal, single_plot
from markersift.report.labels import Labels
from markersift.study.result import Study

_PANEL_SIZE_SIZE = (4.0, 3.0)
_BASELINES_SIZE = (4.0, 2.0)
_PERMUTATIONS_SIZE = (4.0, 2.6)
_MOST_BARS = 20
_HISTOGRAM_BINS = 30
# In the score's units. It gives the histogram a width even where all scores are equal.
_HISTOGRAM_MARGIN = 0.02


def panel_size(study: Study) -> Figure:
    """The score of the best so many features."""
    curve = study.by_size
    figure, axes = single_plot(_PANEL_SIZE_SIZE, "Features in the panel", f"{study.metric}, held out")
    axes.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(curve.index, curve["value"], "o-", color=BLUE)
    axes.axhline(study.all_features.value, color=RED, linestyle="--", label="all features")
    if study.selected:
        axes.axvline(len(study.selected), color=GREY, linestyle=":", label="the panel")
    figure.legend(**LEGEND_ABOVE)
    axes.set_xscale("log")
    axes.set_xticks(curve.index, [str(size) for size in curve.index])
    axes.minorticks_off()
    return figure


def learning_curve(study: Study) -> Figure | None:
    """The score by the number of subjects that the procedure learned from."""
    curve = study.learning_curve
    if len(curve) < 2:
        return None
    figure, axes = single_plot(_PANEL_SIZE_SIZE, "Subjects learned from", f"{study.metric}, held out")
    whiskers = [curve["value"] - curve["low"], curve["high"] - curve["value"]]
    axes.errorbar(curve.index, curve["value"], whiskers, fmt="o-", capsize=3, color=BLUE)
    axes.axhline(study.outcome.chance, color=GREY, linestyle=":", label="chance")
    axes.set_xticks(curve.index)
    axes.set_xlim(left=0)
    figure.legend(**LEGEND_ABOVE)
    return figure


def baselines(study: Study) -> Figure:
    """Each method's score with its interval."""
    scores = {"the panel": study.score, "all features": study.all_features}
    scores |= {name: baseline.score for name, baseline in study.baselines.items()}
    figure, axes = single_plot(_BASELINES_SIZE, f"{study.metric}, held out")
    for row, score in enumerate(scores.values()):
        whiskers = [[score.value - score.low], [score.high - score.value]]
        axes.errorbar(score.value, row, xerr=whiskers, fmt="o", capsize=3, color=RED if row == 0 else BLUE)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set_ylim(len(scores) - 0.5, -0.5)
    return figure


def stability(study: Study, names: Labels) -> Figure | None:
    """How often the folds chose each feature."""
    chosen = study.markers[(study.markers["frequency"] > 0) | study.markers["selected"]]
    chosen = chosen.sort_values(["frequency", "rank"], ascending=[False, True]).head(_MOST_BARS)
    if chosen.empty:
        return None
    labels = [literal(names[feature]) for feature in chosen["feature"]]
    figure, axes = bar_plot(labels, "Share of folds that chose it", margin=1.2)
    in_panel = chosen["selected"].to_numpy()
    for rows, colour, label in (in_panel, BLUE, "in the panel"), (~in_panel, GREY, "not in the panel"):
        if rows.any():
            axes.barh(np.flatnonzero(rows), chosen["frequency"][rows], color=colour, label=label)
    axes.set_xlim(0, 1)
    figure.legend(**LEGEND_ABOVE)
    return figure


def permutations(study: Study) -> Figure | None:
    """The scores of shuffled outcomes beside the real one."""
    test = study.permutations
    if test is None:
        return None
    figure, axes = single_plot(_PERMUTATIONS_SIZE, study.metric, "Shuffles")
    all_scores = [*test.scores, test.observed]
    limits = (min(all_scores) - _HISTOGRAM_MARGIN, max(all_scores) + _HISTOGRAM_MARGIN)
    axes.hist(test.scores, _HISTOGRAM_BINS, range=limits, color=GREY, label="shuffled")
    axes.axvline(test.observed, color=RED, label="real")
    axes.yaxis.set_major_locator(MaxNLocator(FEW_TICKS, integer=True))
    figure.legend(**LEGEND_ABOVE)
    return figure
