"""Drawing a study's figures, as SVG for the page and as files for publication."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, StringIO
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup
from matplotlib import style

from markersift.report.figures.fonts import Fonts
from markersift.report.figures.style import TICK_FONT, TITLE_FONT
from markersift.report.gallery import PlannedFigure
from markersift.report.wording import failure

# Text stays text, and the file is the same on every run.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "markersift",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": TITLE_FONT,
    "legend.fontsize": TICK_FONT,
    "xtick.labelsize": TICK_FONT,
    "ytick.labelsize": TICK_FONT,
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
    """A figure on the page, with its width in inches. If it could not be drawn, the caption says why."""

    svg: Markup | None
    caption: str
    width: float = 0


@contextmanager
def styled(fonts: Fonts) -> Iterator[None]:
    """Draw in the report's style, whatever the user's own is."""
    # Journals ask for TrueType, but matplotlib cannot embed every system font in that form.
    lettering = {"font.family": ["sans-serif", *fonts.families], "pdf.fonttype": 3 if fonts.families else 42}
    with _STYLE_LOCK, style.context(["default", _STYLE | lettering]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|.*does not support")  # `fonts` knows what is lacking.
        yield


def draw_figures(figures: list[PlannedFigure], fonts: Fonts, folder: Path | None) -> dict[str, Picture]:
    """Give each figure by name and, if there is a `folder`, save it there as SVG and PDF."""
    with styled(fonts):
        pictures = {planned.name: _draw(planned, folder) for planned in figures}
    return {name: picture for name, picture in pictures.items() if picture is not None}


def _draw(planned: PlannedFigure, folder: Path | None) -> Picture | None:
    name = planned.name
    svg = StringIO()
    pdf = BytesIO()
    try:
        figure = planned.draw()
        if figure is None:
            return None
        figure.savefig(svg, format="svg", dpi=_SVG_DPI, metadata={"Date": None})
        figure.set_layout_engine("none")  # The layout is slow to find, and is found already.
        if folder is not None:
            figure.savefig(pdf, format="pdf", dpi=_PDF_DPI, metadata={"CreationDate": None})
    except Exception as error:  # One figure must not cost the others.
        return Picture(None, failure(f"The figure {name} could not be drawn", error))
    if folder is not None:
        (folder / f"{name}.svg").write_text(svg.getvalue(), encoding="utf-8", errors="backslashreplace")
        (folder / f"{name}.pdf").write_bytes(pdf.getvalue())
    return Picture(_inline(svg.getvalue(), name), planned.caption, figure.get_figwidth())


def _inline(svg: str, prefix: str) -> Markup:
    """Give a figure identifiers of its own, since all share one page. Only tags are touched, never their text."""

    def with_prefix(tag: re.Match[str]) -> str:
        return _BEFORE_IDENTIFIER.sub(rf"\1{prefix}-", tag[0])

    element = _HEADERS.sub("", svg[svg.index("<svg") :])
    return Markup(_TAG.sub(with_prefix, element))
