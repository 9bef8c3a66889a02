"""Which figures a study gets, in the page's order, with their captions."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from markersift.report.contents import MOST_FIGURES
from markersift.report.figures import markers, scores, selectors, spectra
from markersift.report.kinds import Kind, kind_of
from markersift.study.result import Study

# By an attribute that only a selector with these plots has. The first entry that fits is taken.
_SELECTOR_PLOTS: dict[str, dict[Callable[[Any], Figure], str]] = {
    "magnitudes_": {
        selectors.plot_errors: "The selector's own errors along its path of penalties.",
        selectors.plot_log_magnitudes: "Each input's weights along the path.",
        selectors.plot_normalised_magnitudes: "The same, as a share of the largest.",
    },
    "auxiliary_weights_": {
        selectors.plot_accuracy: "The selector's networks on their training samples.",
        selectors.plot_auxiliary_weights: "Each input's auxiliary weight.",
    },
    "feature_importances_": {
        selectors.plot_importances: "The selector's importances. Blue marks its own selection.",
    },
}


class PlannedFigure(NamedTuple):
    """A figure that is not yet drawn. `section` is a key of `MOST_FIGURES`, and `draw` may find nothing to show."""

    section: str
    draw: Callable[[], Figure | None]
    caption: str = ""


def plan_figures(study: Study) -> list[PlannedFigure]:
    """Every figure of a study."""
    kind = kind_of(study)
    return [
        *_score_figures(study, kind),
        *_spectrum_figures(study),
        *_marker_figures(study, kind),
        *_selector_figures(study),
    ]


def _score_figures(study: Study, kind: Kind) -> Iterator[PlannedFigure]:
    yield PlannedFigure("performance", kind.performance, kind.performance_caption)
    if study.folds["panel_size"].any():  # Empty panels predict the same for every sample.
        yield PlannedFigure(
            "calibration",
            kind.calibration,
            "Calibration: points on the diagonal mean that predictions can be taken at face value. "
            "Larger points hold more samples.",
        )
    yield PlannedFigure(
        "permutations", partial(scores.permutations, study), "The whole procedure on shuffled outcomes."
    )
    yield PlannedFigure(
        "panel-size",
        partial(scores.panel_size, study),
        "Each fold's best features, scored on its held-out samples, with 95% intervals.",
    )
    yield PlannedFigure("baselines", partial(scores.baselines, study), "Each on held-out samples, with 95% intervals.")
    yield PlannedFigure("stability", partial(scores.stability, study), "The features that the folds chose most often.")


def _spectrum_figures(study: Study) -> Iterator[PlannedFigure]:
    means = study.mean_spectra
    if means is None:
        return
    caption = "Mean spectra, with the markers shaded and numbered by rank."
    yield PlannedFigure("spectrum", partial(spectra.overview, study, means), caption)
    for feature in study.selected[: MOST_FIGURES["close-up"]]:
        yield PlannedFigure("close-up", partial(spectra.close_up, study, means, feature))


def _marker_figures(study: Study, kind: Kind) -> Iterator[PlannedFigure]:
    for feature in study.selected[: MOST_FIGURES["marker"]]:
        yield PlannedFigure("marker", partial(markers.marker_values, study, kind, feature))
    for found in study.interactions[: MOST_FIGURES["interaction"]]:
        caption = f"{' × '.join(found.features)}: found in {found.frequency:.0%} of the folds."
        yield PlannedFigure("interaction", partial(markers.interaction, study, kind, found), caption)


def _selector_figures(study: Study) -> Iterator[PlannedFigure]:
    named_selector = copy(study.selector)
    named_selector.feature_names_in_ = np.array(study.selector_features, dtype=object)
    for attribute, plots in _SELECTOR_PLOTS.items():
        if hasattr(named_selector, attribute):
            for plot, caption in plots.items():
                yield PlannedFigure("method", partial(plot, named_selector), caption)
            return
