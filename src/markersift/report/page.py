"""The report: one HTML file that loads nothing."""

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from markersift.report import wording
from markersift.report.gallery import Picture
from markersift.study.result import Study

_MOST_ROWS, _NEAR_MISSES = 50, 5
_SHOWN_ANNOTATIONS = ("gene", "compound", "description", "mz", "rt", "Assay", "UniProt", "Label")


def _annotations(markers: pd.DataFrame) -> dict[str, pd.Series]:
    """The annotations that are shown, as text with empty gaps, whatever their type."""
    shown = {name.casefold() for name in _SHOWN_ANNOTATIONS}
    annotations = {}
    for name, column in markers.items():
        if str(name).casefold() in shown:
            text = column.astype(object).map(str).where(column.notna(), "")
            if text.ne("").any():
                annotations[name] = text
    return annotations


def _environment() -> Environment:
    return Environment(loader=PackageLoader("markersift.report", "."), autoescape=True, undefined=StrictUndefined)


def render_fallback(study: Study, answer: list[str], failure: str) -> str:
    """What stands in for a page that could not be made. The answer is never shown without its warnings."""
    warnings = [finding.text for finding in study.findings if finding.warning]
    return _environment().get_template("fallback.html").render(answer=answer, warnings=warnings, failure=failure)


def render(study: Study, answer: list[str], pictures: dict[str, list[Picture]]) -> str:
    """The page's text. Everything that came from the user is escaped."""
    environment = _environment()
    environment.filters |= {
        "ranged": wording.ranged,
        "number": wording.number,
        "judgement": wording.judgement,
        "listed": wording.listed,
        "q_value": wording.q_value,
    }
    markers = study.markers.head(min(len(study.selected), _MOST_ROWS) + _NEAR_MISSES).dropna(subset="effect")
    annotations = _annotations(markers)
    return environment.get_template("report.html").render(
        study=study,
        pictures=pictures,
        answer=answer,
        methods=wording.methods(study),
        markers=markers.assign(**annotations).to_dict("records"),
        annotations=list(annotations),
        has_q=markers["q_value"].notna().any(),
        discoveries=int((study.markers["q_value"] <= getattr(study.selector, "fdr", -1)).sum()),
    )
