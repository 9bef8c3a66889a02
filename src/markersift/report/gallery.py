"""Every figure of a study, with its caption, as SVG for the page and as files for publication."""

import re
import threading
import warnings
from collections.abc import Iterator
from copy import copy
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

from markersift.report import marker_figures, method_figures, score_figures, spectrum_figures
from markersift.report.contents import MOST_FIGURES
from markersift.selectors.auxiliary_weight import AuxiliaryWeightSelector
from markersift.selectors.lasso_path import LassoPathSelector
from markersift.study.result import Study

# Text stays text, and the file is the same on every run.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "markersift",
    "pdf.fonttype": 42,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}
# matplotlib keeps one style for the whole process.
_STYLE_LOCK = threading.Lock()


class Picture(NamedTuple):
    """A figure on the page."""

    svg: Markup
    caption: str


def _method_figures(study: Study) -> Iterator[tuple[str, Figure | None, str]]:
    selector = copy(study.selector)
    selector.feature_names_in_ = np.array(study.selector_features, dtype=object)
    if isinstance(selector, LassoPathSelector):
        yield "method", method_figures.plot_errors(selector), "The selector's own errors along its path of penalties."
        yield "method", method_figures.plot_log_magnitudes(selector), "Each input's weights along the path."
        yield "method", method_figures.plot_normalised_magnitudes(selector), "The same, as a share of the largest."
    elif isinstance(selector, AuxiliaryWeightSelector):
        yield "method", method_figures.plot_accuracy(selector), "The selector's networks on their training samples."
        yield "method", method_figures.plot_auxiliary_weights(selector), "Each input's auxiliary weight."
    elif hasattr(selector, "feature_importances_"):
        yield (
            "method",
            method_figures.plot_importances(selector),
            "The selector's importances. Blue marks its own selection.",
        )


def _figures(study: Study) -> Iterator[tuple[str, Figure | None, str]]:
    """The section, the figure and the caption of each."""
    fit = (
        "Held-out predictions against the truth."
        if study.outcome.is_regression
        else "ROC curve of the held-out predictions."
    )
    yield "performance", score_figures.performance(study), fit
    yield (
        "calibration",
        score_figures.calibration(study),
        "Calibration: points on the diagonal mean that predictions can be taken at face value. "
        "Larger points hold more samples.",
    )
    yield "permutations", score_figures.permutations(study), "The whole procedure on shuffled outcomes."
    yield (
        "panel-size",
        score_figures.panel_size(study),
        "Each fold's best features, scored on its held-out samples, with 95% intervals.",
    )
    yield "baselines", score_figures.baselines(study), "All on the same folds, with 95% intervals."
    yield "stability", score_figures.stability(study), "The features that the folds chose most often."
    if (means := study.mean_spectra) is not None:
        yield (
            "spectrum",
            spectrum_figures.overview(study, means),
            "Mean spectra, with the markers shaded and numbered by rank.",
        )
        for feature in study.selected[: MOST_FIGURES["close-up"]]:
            yield "close-up", spectrum_figures.close_up(study, means, feature), ""
    for feature in study.selected[: MOST_FIGURES["marker"]]:
        yield "marker", marker_figures.marker_values(study, feature), ""
    for found in study.interactions[: MOST_FIGURES["interaction"]]:
        caption = f"{' × '.join(found.features)}: found in {found.frequency:.0%} of the folds."
        yield "interaction", marker_figures.interaction(study, found), caption
    yield from _method_figures(study)


def _inline(svg: str, prefix: str) -> Markup:
    """Give a figure identifiers of its own, since all share one page. Only tags are touched, never their text."""
    svg = re.sub(r"<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.S)
    own = re.sub(r"<[^>]+>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}-", tag[0]), svg)
    return Markup(own)


def draw(study: Study, folder: Path) -> dict[str, list[Picture]]:
    """Save each figure in `folder` as SVG and PDF, and give them by section."""
    pictures: dict[str, list[Picture]] = {}
    with _STYLE_LOCK, style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has fonts that matplotlib lacks.
        for section, figure, caption in _figures(study):
            if figure is not None:
                own, text = pictures.setdefault(section, []), StringIO()
                name = f"{section}-{len(own) + 1}"
                figure.savefig(text, format="svg", dpi=200, metadata={"Date": None})
                figure.set_layout_engine("none")
                figure.savefig(folder / f"{name}.pdf", dpi=400, metadata={"CreationDate": None})
                (folder / f"{name}.svg").write_text(text.getvalue(), encoding="utf-8")
                own.append(Picture(_inline(text.getvalue(), name), caption))
    return pictures
