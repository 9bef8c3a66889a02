"""Every figure of a study, with its caption, as SVG for the page and as files for publication."""

import re
import threading
import warnings
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from io import BytesIO, StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

from markersift.report import marker_figures, method_figures, score_figures, spectrum_figures
from markersift.report.contents import MOST_FIGURES
from markersift.report.wording import failure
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

Planned = tuple[str, Callable[[], Figure | None], str]


class Picture(NamedTuple):
    """A figure on the page. If it could not be drawn, `svg` is None and the caption says why."""

    svg: Markup | None
    caption: str


def _method_figures(study: Study) -> Iterator[Planned]:
    selector = copy(study.selector)
    selector.feature_names_in_ = np.array(study.selector_features, dtype=object)
    plots: dict[Callable[..., Figure], str] = {}
    if isinstance(selector, LassoPathSelector):
        plots = {
            method_figures.plot_errors: "The selector's own errors along its path of penalties.",
            method_figures.plot_log_magnitudes: "Each input's weights along the path.",
            method_figures.plot_normalised_magnitudes: "The same, as a share of the largest.",
        }
    elif isinstance(selector, AuxiliaryWeightSelector):
        plots = {
            method_figures.plot_accuracy: "The selector's networks on their training samples.",
            method_figures.plot_auxiliary_weights: "Each input's auxiliary weight.",
        }
    elif hasattr(selector, "feature_importances_"):
        plots = {method_figures.plot_importances: "The selector's importances. Blue marks its own selection."}
    for plot, caption in plots.items():
        yield "method", partial(plot, selector), caption


def _figures(study: Study) -> Iterator[Planned]:
    """The section of each, the function that draws it, and its caption."""
    fit = (
        "Held-out predictions against the truth."
        if study.outcome.is_regression
        else "ROC curve of the held-out predictions."
    )
    yield "performance", partial(score_figures.performance, study), fit
    yield (
        "calibration",
        partial(score_figures.calibration, study),
        "Calibration: points on the diagonal mean that predictions can be taken at face value. "
        "Larger points hold more samples.",
    )
    yield "permutations", partial(score_figures.permutations, study), "The whole procedure on shuffled outcomes."
    yield (
        "panel-size",
        partial(score_figures.panel_size, study),
        "Each fold's best features, scored on its held-out samples, with 95% intervals.",
    )
    yield "baselines", partial(score_figures.baselines, study), "All on the same folds, with 95% intervals."
    yield "stability", partial(score_figures.stability, study), "The features that the folds chose most often."
    if (means := study.mean_spectra) is not None:
        yield (
            "spectrum",
            partial(spectrum_figures.overview, study, means),
            "Mean spectra, with the markers shaded and numbered by rank.",
        )
        for feature in study.selected[: MOST_FIGURES["close-up"]]:
            yield "close-up", partial(spectrum_figures.close_up, study, means, feature), ""
    for feature in study.selected[: MOST_FIGURES["marker"]]:
        yield "marker", partial(marker_figures.marker_values, study, feature), ""
    for found in study.interactions[: MOST_FIGURES["interaction"]]:
        caption = f"{' × '.join(found.features)}: found in {found.frequency:.0%} of the folds."
        yield "interaction", partial(marker_figures.interaction, study, found), caption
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
        for section, plot, caption in _figures(study):
            name = f"{section}-{len(pictures.get(section, [])) + 1}"
            svg = StringIO()
            pdf = BytesIO()
            try:
                if (figure := plot()) is None:
                    continue
                figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
                figure.set_layout_engine("none")
                figure.savefig(pdf, format="pdf", dpi=400, metadata={"CreationDate": None})
            except Exception as error:
                picture = Picture(None, failure(f"The figure {name} could not be drawn", error))
            else:
                (folder / f"{name}.svg").write_text(svg.getvalue(), encoding="utf-8")
                (folder / f"{name}.pdf").write_bytes(pdf.getvalue())
                picture = Picture(_inline(svg.getvalue(), name), caption)
            pictures.setdefault(section, []).append(picture)
    return pictures
