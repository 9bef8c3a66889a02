"""Which figures a result gets, with their captions."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from markersift.report.contents import MOST_INTERACTIONS
from markersift.report.figures import differences, markers, quality, roc, scores, selectors, spectra
from markersift.report.figures.fonts import Fonts, fonts_for
from markersift.report.formatting import percent
from markersift.report.kinds import Kind, kind_of
from markersift.report.labels import Labels, leading_features
from markersift.report.wording import found_by_folds
from markersift.study.recipe import DIFFERENCE_RATE
from markersift.study.result import Ranking, Study

_MOST_MARKERS = 12
_MOST_IN_A_HEAT_MAP = 40

# By an attribute that only the selector with these plots has.
_SELECTOR_PLOTS: dict[str, dict[str, tuple[Callable[[Any], Figure], str]]] = {
    "magnitudes_": {
        "lasso-errors": (selectors.plot_errors, "The selector's own errors along its path of penalties."),
        "lasso-weights": (selectors.plot_log_magnitudes, "Each input's weights along the path."),
        "lasso-shares": (selectors.plot_normalised_magnitudes, "The same, as a share of the largest."),
    },
    "auxiliary_weights_": {
        "network-accuracy": (selectors.plot_accuracy, "The selector's networks on their training samples."),
        "auxiliary-weights": (selectors.plot_auxiliary_weights, "Each input's auxiliary weight."),
    },
}


class PlannedFigure(NamedTuple):
    """A figure that is not yet drawn. Its `name` is one of `FIGURE_NAMES`, and `draw` may find nothing to show."""

    name: str
    draw: Callable[[], Figure | None]
    caption: str


def fonts_of(study: Ranking, names: Labels) -> Fonts:
    """The fonts for all of the user's words that a figure may show."""
    samples = study.quality.samples
    words = [study.target, study.settings["quantity"], *study.settings["batch"], *study.outcome.levels.names]
    return fonts_for([*words, *samples["sample"], *samples["batch"], *names.of(list(study.prepared.columns))])


def plan_figures(study: Ranking, names: Labels, features: list[str] | None = None) -> list[PlannedFigure]:
    """Every figure of a result. `features` replaces the leading ones in the figures that show a few."""
    kind = kind_of(study)
    figures = [*_data_figures(study, kind), *_marker_figures(study, kind, names, features)]
    if isinstance(study, Study):
        figures += _score_figures(study, kind, names)
    return [*figures, *_selector_figures(study, names)]


def _data_figures(study: Ranking, kind: Kind) -> Iterator[PlannedFigure]:
    yield PlannedFigure(
        "pca",
        partial(quality.pca, study, kind),
        f"Principal components of all {study.prepared.shape[1]:,} prepared features, each standardised.",
    )
    yield PlannedFigure(
        "pca-by-batch",
        partial(quality.pca_by_batch, study),
        "The same components, by how the samples were run. The tests and the search allow for what is left here.",
    )
    yield PlannedFigure(
        "sample-values",
        partial(quality.sample_values, study),
        "Each sample's median and quartiles of its deviations from the features' medians, before and after the "
        "preparation, and how many of the prepared features were measured in it. Bars off zero mean uneven loading.",
    )
    yield PlannedFigure(
        "missing-values",
        partial(quality.missing_values, study),
        "A point is a prepared feature. If weaker features are missing more, the gaps come from a detection limit.",
    )
    yield PlannedFigure(
        "quality-controls",
        partial(quality.quality_controls, study),
        "The features' spread among the pooled QCs, and the QCs' level through the run. Where drift was corrected, "
        "these same QCs gave the curves, so the spread afterwards is a little too small.",
    )


def _marker_figures(study: Ranking, kind: Kind, names: Labels, features: list[str] | None) -> Iterator[PlannedFigure]:
    yield PlannedFigure(
        "volcano",
        partial(differences.volcano, study, kind, names),
        f"Each feature's own test. Points above the dotted line have q ≤ {DIFFERENCE_RATE} within their comparison.",
    )
    most = differences.MOST_CLUSTERED_SAMPLES
    some = f" These are {most} samples drawn at random." if len(study.prepared) > most else ""
    yield PlannedFigure(
        "heat-map",
        partial(differences.heat_map, study, names, features or leading_features(study, _MOST_IN_A_HEAT_MAP)),
        f"The leading features, clustered by Ward's method. Grey cells are gaps.{some} The features were chosen for "
        "following the outcome in these samples, so clusters that follow it too are no further evidence.",
    )
    few = features or leading_features(study, _MOST_MARKERS)
    yield PlannedFigure(
        "marker-values",
        partial(markers.marker_values, study, kind, names, few),
        f"Prepared values, with the q-value of each feature's own test. {kind.marker_note} Any crosses were not "
        "detected and have a low value in their place, and any grey lines join one subject's samples.",
    )
    if study.mean_spectra is not None:
        caption = "Mean spectra, with the leading features shaded and numbered by rank."
        yield PlannedFigure("mean-spectra", partial(spectra.overview, study, study.mean_spectra, few), caption)
        caption = "The same features from close by, in the same colours."
        yield PlannedFigure("marker-peaks", partial(spectra.close_ups, study, study.mean_spectra, few), caption)
    for number, found in enumerate(study.interactions[:MOST_INTERACTIONS], 1):
        caption = f"{' × '.join(names.of(found.features))}{found_by_folds(study, found)}."
        yield PlannedFigure(f"interaction-{number}", partial(markers.interaction, study, kind, names, found), caption)


def _score_figures(study: Study, kind: Kind, names: Labels) -> Iterator[PlannedFigure]:
    yield PlannedFigure(
        "fitted-shapes",
        partial(markers.fitted_shapes, study, kind, names),
        "How the network's output follows each feature while the others stay as they are: the mean over the samples in "
        "blue, and single samples in grey. Grey lines that fan out mean that the effect depends on another feature.",
    )
    yield PlannedFigure(kind.performance_name, partial(kind.performance, study), kind.performance_caption)
    if study.folds["panel_size"].any():  # Empty panels predict the same for every sample.
        caption = "Points on the diagonal mean that predictions can be taken at face value. Any bars are 95% intervals."
        yield PlannedFigure("calibration", partial(kind.calibration, study), caption)
        if kind.positive() is not None:
            prevalence = next(iter(study.settings["prevalence"]), study.model.shares[1])
            yield PlannedFigure(
                "decision-curve",
                partial(roc.decision_curve, study, prevalence),
                f"Decision curve at a prevalence of {percent(prevalence)}. The model is of use at the risks where its "
                "curve lies above both others.",
            )
    yield PlannedFigure(
        "permutations", partial(scores.permutations, study), "The whole procedure on shuffled outcomes."
    )
    yield PlannedFigure("baselines", partial(scores.baselines, study), "Each on held-out samples, with 95% intervals.")
    yield PlannedFigure(
        "panel-size",
        partial(scores.panel_size, study),
        "Each fold's best features, scored on its held-out samples, with 95% intervals.",
    )
    yield PlannedFigure(
        "stability", partial(scores.stability, study, names), "The features that the folds chose most often."
    )
    yield PlannedFigure(
        "learning-curve",
        partial(scores.learning_curve, study),
        "The whole procedure on fewer subjects, on the folds of the first repeat, with 95% intervals.",
    )


def _selector_figures(study: Ranking, names: Labels) -> Iterator[PlannedFigure]:
    for attribute, plots in _SELECTOR_PLOTS.items():
        if hasattr(study.selector, attribute):
            named_selector = copy(study.selector)
            named_selector.feature_names_in_ = np.array(names.of(list(study.prepared.columns)), dtype=object)
            for name, (plot, caption) in plots.items():
                yield PlannedFigure(name, partial(plot, named_selector), caption)
