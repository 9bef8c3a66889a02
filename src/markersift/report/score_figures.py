"""Figures of a study's scores. Each is None where there is nothing to draw."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import roc_curve

from markersift.report.labelling import classes_of, label_of, shown_rows
from markersift.report.style import COLOURS, GREY, canvas, literal, tidy
from markersift.study.result import Study


def _square(x_label: str, y_label: str, wide: bool) -> tuple[Figure, Axes]:
    figure = canvas(5.4 if wide else 4.2, 3.8)
    axes = tidy(figure.subplots(), x_label, y_label)
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
    return figure, axes


def performance(study: Study) -> Figure:
    """ROC curves, or predictions against the truth."""
    truth, classes = study.outcome.values, classes_of(study)
    if not classes:
        figure, axes = _square(f"Observed {literal(study.model.target)}", "Predicted, held out", False)
        rows, margin = shown_rows(study), np.ptp(truth) / 20
        axes.scatter(truth[rows], study.held_out.mean(0)[rows, 0], s=14, alpha=0.7, color=COLOURS[0], linewidths=0)
        limits = (
            min(truth.min(), study.held_out.mean(0).min()) - margin,
            max(truth.max(), study.held_out.mean(0).max()) + margin,
        )
        axes.set(xlim=limits, ylim=limits)
        return figure
    figure, axes = _square("1 − specificity", "Sensitivity", len(classes) > 2)
    grid = np.linspace(0, 1, 201)
    for code, label, colour in classes[len(classes) == 2 :]:
        curves = [np.interp(grid, *roc_curve(truth == code, repeat[:, code])[:2]) for repeat in study.held_out]
        axes.plot([0, *grid], [0, *np.mean(curves, 0)], color=colour, label=label)
    if len(classes) > 2:
        figure.legend(loc="outside right upper", frameon=False)
    return figure


def calibration(study: Study) -> Figure | None:
    """Observed against predicted, in bins of equal size."""
    if not study.folds["panel_size"].any():
        return None
    truth, classes, predicted = study.outcome.values, classes_of(study), study.held_out.mean(0)
    labels = ("Predicted probability", "Observed share") if classes else ("Predicted", "Observed mean")
    figure, axes = _square(*labels, False)
    if classes:  # With many classes, every class's probability counts.
        codes = np.arange(len(classes))[len(classes) == 2 :]
        truth, predicted = truth[:, None] == codes, predicted[:, codes]
    points = pd.DataFrame({"predicted": predicted.ravel(), "observed": truth.ravel().astype(float)})
    bins = int(np.clip(len(study.values) // 20, 3, 10))
    cut = pd.cut(points["predicted"], bins) if classes else pd.qcut(points["predicted"].rank(method="first"), bins)
    groups = points.groupby(cut, observed=True)
    means, sizes = groups.mean(), groups.size()
    axes.plot(means["predicted"], means["observed"], color=COLOURS[0], linewidth=1)
    axes.scatter(means["predicted"], means["observed"], s=15 + 120 * sizes / sizes.max(), color=COLOURS[0])
    low, high = (0, 1) if classes else (means.min().min(), means.max().max())
    limits = low - (high - low) / 20, high + (high - low) / 20
    axes.set(xlim=limits, ylim=limits)
    return figure


def panel_size(study: Study) -> Figure:
    """The score of the best so many features."""
    figure, curve = canvas(4.6, 3.4), study.by_size
    axes = tidy(figure.subplots(), "Best features used", study.metric)
    axes.fill_between(curve.index, curve["low"], curve["high"], color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(curve.index, curve["value"], "o-", color=COLOURS[0])
    if study.selected:
        axes.axvline(len(study.selected), color=GREY, linestyle=":", label="the panel")
        axes.legend(frameon=False, loc="lower right")
    axes.set_xscale("log")
    axes.set_xticks(curve.index, [str(size) for size in curve.index])
    axes.minorticks_off()
    return figure


def baselines(study: Study) -> Figure:
    """Each method's score with its interval."""
    scores = {"this study": study.score} | {name: other.score for name, other in study.baselines.items()}
    figure = canvas(4.6, 2.2)
    axes = tidy(figure.subplots(), study.metric)
    for place, (value, low, high) in enumerate(scores.values()):
        axes.errorbar(
            value,
            place,
            xerr=[[value - low], [high - value]],
            fmt="o",
            capsize=3,
            color=COLOURS[1] if place == 0 else COLOURS[0],
        )
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set_ylim(len(scores) - 0.5, -0.5)
    return figure


def stability(study: Study) -> Figure | None:
    """How often the folds chose each feature."""
    chosen = study.markers[(study.markers["frequency"] > 0) | study.markers["selected"]]
    chosen = chosen.sort_values(["frequency", "rank"], ascending=[False, True]).head(25)
    if chosen.empty:
        return None
    figure, places = canvas(5.6, 1.2 + 0.21 * len(chosen)), np.arange(len(chosen))
    axes = tidy(figure.subplots(), "Share of folds that chose it")
    for is_selected, colour, label in (True, COLOURS[0], "in the panel"), (False, GREY, "not in the panel"):
        if (own := (chosen["selected"] == is_selected).to_numpy()).any():
            axes.barh(places[own], chosen["frequency"][own], color=colour, label=label)
    axes.set_yticks(places, [literal(label_of(study, name)) for name in chosen["feature"]], fontsize=9)
    axes.set(xlim=(0, 1), ylim=(len(chosen) - 0.4, -0.6))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def permutations(study: Study) -> Figure | None:
    """The scores of shuffled outcomes beside the real one."""
    if study.permutations is None:
        return None
    figure, test = canvas(4.6, 2.6), study.permutations
    axes = tidy(figure.subplots(), study.metric, "Shuffles")
    everything = [*test.scores, test.observed]
    axes.hist(test.scores, 30, range=(min(everything) - 0.02, max(everything) + 0.02), color=GREY, label="shuffled")
    axes.axvline(test.observed, color=COLOURS[1], label="real")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
