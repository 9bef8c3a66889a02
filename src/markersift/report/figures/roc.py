"""ROC curves with their bands, and the decision curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.report.figures import diagonal
from markersift.report.figures.groups import groups_of
from markersift.report.figures.style import GREEN, GREY, LEGEND_BELOW, TITLE_FONT, grid_of, literal, single_plot, tidy
from markersift.report.formatting import number, ranged
from markersift.report.kinds.base import Tested, tested_in
from markersift.stats.association import auc
from markersift.stats.clinical import net_benefit, resamples, risks_at_prevalence, sensitivities_at
from markersift.stats.intervals import LOWER_QUANTILE, UPPER_QUANTILE
from markersift.study.result import Study

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)  # Where the curves are averaged.
# The bands of more classes would hide each other.
_MOST_BANDS = 4
_LEGEND_LINE = 0.17  # In inches.
_AXIS_LABELS = ("1 − specificity", "Sensitivity")
_THRESHOLDS = 60
# A decision curve runs up to this many times the prevalence, or to the highest threshold that anyone would use.
_THRESHOLD_REACH = 10
_HIGHEST_THRESHOLD = 0.9


def _draw_curve(axes: Axes, is_case: NDArray, scores: NDArray, subjects: NDArray | None, **look: Any) -> None:
    """The mean curve of scores (repeats, samples) and, if `subjects` are given, its band."""
    mean = np.mean([sensitivities_at(is_case, one, _FALSE_POSITIVE_RATES) for one in scores], axis=0)
    axes.plot([0, *_FALSE_POSITIVE_RATES], [0, *mean], linewidth=1.4, **look)
    if subjects is None:
        return
    curves = [sensitivities_at(*one, _FALSE_POSITIVE_RATES) for one in resamples(is_case, scores, subjects)]
    low, high = np.quantile(curves, [LOWER_QUANTILE, UPPER_QUANTILE], axis=0)
    axes.fill_between(_FALSE_POSITIVE_RATES, low, high, color=look["color"], alpha=0.15, linewidth=0)


def _with_both_classes(study: Study) -> list[Tested]:
    return [cohort for cohort in tested_in(study) if np.ptp(cohort.outcome.values)]


def of_two_classes(study: Study) -> Figure:
    """The cross-validation's curve, any validation cohort's, and any known marker's."""
    cohorts = _with_both_classes(study)
    known = study.known_marker
    width, height = diagonal.SQUARE
    size = (width, height + 2 * _LEGEND_LINE * (len(cohorts) + bool(known) - 1))
    figure, axes = diagonal.diagonal_plot(*_AXIS_LABELS, size)
    for cohort in cohorts:
        within = ", within batches" if study.settings["batch"] and cohort is cohorts[0] else ""
        is_case = cohort.outcome.values == 1
        sizes = f"{is_case.sum():,} cases, {(~is_case).sum():,} controls"
        label = f"{cohort.name}: {sizes}\n{cohort.score_text}{within}"
        _draw_curve(axes, is_case, cohort.predictions[:, :, 1], cohort.subjects, color=cohort.colour, label=label)
    if known is not None:
        has_it = ~np.isnan(known.held_out[0, :, 1])
        label = f"{literal(known.name)} alone (n = {known.samples:,})\n{study.metric} {ranged(known.score)}"
        _draw_curve(
            axes, study.outcome.values[has_it] == 1, known.held_out[:, has_it, 1], None, color=GREEN, label=label
        )
    diagonal.set_both_limits(axes, 0, 1, diagonal.MARGIN / 2)
    figure.legend(**LEGEND_BELOW)
    return figure


def of_each_class(study: Study) -> Figure:
    """Each class against the rest, with a plot for each cohort."""
    cohorts = _with_both_classes(study)
    width, height = diagonal.SQUARE
    classes = len(study.outcome.levels.names)
    figure, plots = grid_of(len(cohorts), len(cohorts), (width, height + _LEGEND_LINE * (classes - 1)))
    for axes, cohort in zip(plots, cohorts, strict=True):
        tidy(axes, *_AXIS_LABELS).set_title(f"{cohort.name}: {cohort.score_text}", fontsize=TITLE_FONT)
        diagonal.draw_diagonal(axes)
        for code, group in enumerate(groups_of(cohort.outcome.levels)):
            if group.members.any():
                scores = cohort.predictions[:, :, code]
                area = np.mean([auc(group.members, one) for one in scores])
                label = f"{group.counted_label}: AUC {number(float(area))}"
                subjects = cohort.subjects if classes <= _MOST_BANDS else None
                _draw_curve(axes, group.members, scores, subjects, color=group.colour, label=label)
        diagonal.set_both_limits(axes, 0, 1, diagonal.MARGIN / 2)
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.17), frameon=False)
    return figure


def decision_curve(study: Study, prevalence: float) -> Figure:
    """The net benefit of acting on the model's risk, beside acting on everyone and on no one."""
    thresholds = np.linspace(0, min(_THRESHOLD_REACH * prevalence, _HIGHEST_THRESHOLD), _THRESHOLDS)[1:]
    figure, axes = single_plot(diagonal.SQUARE, "Risk at which one would act", "Net benefit")
    share = study.model.shares[1]
    for cohort in _with_both_classes(study):
        risks = risks_at_prevalence(cohort.predictions[:, :, 1], share, prevalence)
        benefits = [net_benefit(cohort.outcome.values == 1, one, thresholds, prevalence) for one in risks]
        axes.plot(thresholds, np.mean(benefits, axis=0), color=cohort.colour, label=cohort.title)
    everyone = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
    axes.plot(thresholds, everyone, color=GREY, label="Act on everyone")
    axes.axhline(0, color="black", linewidth=0.8, label="Act on no one")
    axes.set(xlim=(0, thresholds[-1]), ylim=(-prevalence / 5, 1.05 * prevalence))
    figure.legend(**LEGEND_BELOW)
    return figure
