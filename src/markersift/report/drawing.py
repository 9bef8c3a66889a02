"""Drawing a study's figures, as SVG for the page and as files for publication."""

import re
import threading
import warnings
from io import BytesIO, StringIO
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup
from matplotlib import style

from markersift.report.gallery import PlannedFigure
from markersift.report.wording import failure

# Text stays text, and the file is the same on every run.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "markersift",
    "pdf.fonttype": 42,  # TrueType.
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}
# matplotlib keeps one style for the whole process.
_STYLE_LOCK = threading.Lock()
# Only clouds of points that are stored as a picture have a resolution: one for screens, and one for print.
_SVG_DPI = 200
_PDF_DPI = 400

_HEADERS = re.compile(r"<metadata>.*?</metadata>|<style.*?</style>", re.DOTALL)
_TAG = re.compile(r"<[^>]+>")
_BEFORE_IDENTIFIER = re.compile(r'( id="|href="#|url\(#)')


class Picture(NamedTuple):
    """A figure on the page. If it could not be drawn, `svg` is None and the caption says why."""

    svg: Markup | None
    caption: str


def draw_figures(figures: list[PlannedFigure], folder: Path) -> dict[str, list[Picture]]:
    """Save each figure in `folder` as SVG and PDF, and give them by section."""
    pictures: dict[str, list[Picture]] = {}
    with _STYLE_LOCK, style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has fonts that matplotlib lacks.
        for planned in figures:
            number = len(pictures.get(planned.section, [])) + 1
            picture = _draw(planned, folder, f"{planned.section}-{number}")
            if picture is not None:
                pictures.setdefault(planned.section, []).append(picture)
    return pictures


def _draw(planned: PlannedFigure, folder: Path, name: str) -> Picture | None:
    svg = StringIO()
    pdf = BytesIO()
    try:
        figure = planned.draw()
        if figure is None:
            return None
        figure.savefig(svg, format="svg", dpi=_SVG_DPI, metadata={"Date": None})
        figure.set_layout_engine("none")  # The layout is slow to find, and is found already.
        figure.savefig(pdf, format="pdf", dpi=_PDF_DPI, metadata={"CreationDate": None})
    except Exception as error:  # One figure must not cost the others.
        return Picture(None, failure(f"The figure {name} could not be drawn", error))
    (folder / f"{name}.svg").write_text(svg.getvalue(), encoding="utf-8")
    (folder / f"{name}.pdf").write_bytes(pdf.getvalue())
    return Picture(_inline(svg.getvalue(), name), planned.caption)


def _inline(svg: str, prefix: str) -> Markup:
    """Give a figure identifiers of its own, since all share one page. Only tags are touched, never their text."""

    def with_prefix(tag: re.Match[str]) -> str:
        return _BEFORE_IDENTIFIER.sub(rf"\1{prefix}-", tag[0])

    element = _HEADERS.sub("", svg[svg.index("<svg") :])
    return Markup(_TAG.sub(with_prefix, element))
