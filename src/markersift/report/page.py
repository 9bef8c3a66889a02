"""The report: one HTML file that loads nothing. Everything that came from the user is escaped."""

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from markersift.report import formatting, wording
from markersift.report.drawing import Picture
from markersift.report.kinds import kind_of
from markersift.report.methods_paragraph import methods_paragraph
from markersift.study.result import Study

# The page's table is for reading, and markers.csv has the rest.
_MOST_ROWS = 50
_NEAR_MISSES = 5
_SHOWN_ANNOTATIONS = {"table", "gene", "compound", "description", "mz", "rt", "assay", "uniprot", "label"}
_LOW_STABILITY = 0.4  # Below it, the page adds a caution. It changes no result.


def render(study: Study, answer: list[str], pictures: dict[str, list[Picture]]) -> str:
    """The page's text."""
    n_rows = min(len({*study.selected, *(study.discoveries or ())}), _MOST_ROWS) + _NEAR_MISSES
    markers = study.markers.head(n_rows).dropna(subset="effect")  # Features that the filter dropped have none.
    annotations = _annotations(markers)
    return _template("report.html").render(
        study=study,
        is_adjusted=bool(wording.fixed_terms(study)),
        kind=kind_of(study),
        answer=answer,
        warnings=_warnings(study),
        pictures=pictures,
        markers=markers.assign(**annotations).to_dict("records"),
        annotations=list(annotations),
        has_q=markers["q_value"].notna().any(),
        validated_another_model=wording.validated_another_model(study),
        across_tables=_across_tables(study),
        low_stability=_LOW_STABILITY,
        methods=methods_paragraph(study),
    )


def render_fallback(study: Study, answer: list[str], failure: str) -> str:
    """What stands in for a page that could not be made. The answer is never shown without its warnings."""
    return _template("fallback.html").render(answer=answer, warnings=_warnings(study), failure=failure)


def _template(name: str) -> Template:
    loader = PackageLoader("markersift.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {
        "judgement": wording.judgement,
        "listed": formatting.listed,
        "number": formatting.number,
        "q_value": formatting.q_value,
        "ranged": formatting.ranged,
        "with_minus": formatting.with_minus,
    }
    return environment.get_template(name)


def _warnings(study: Study) -> list[str]:
    return [finding.text for finding in study.findings if finding.warning]


def _across_tables(study: Study) -> list[str]:
    """The interactions whose features come from different tables."""
    if not study.tables:
        return []
    table_of = study.markers.set_index("feature")["table"]
    return [" × ".join(one.features) for one in study.interactions if table_of[list(one.features)].nunique() > 1]


def _annotations(markers: pd.DataFrame) -> dict[str, pd.Series]:
    """The annotations that are shown, as text with empty gaps, whatever their type."""
    annotations = {}
    for name, column in markers.items():
        if name.casefold() in _SHOWN_ANNOTATIONS:
            text = column.astype(object).map(str).where(column.notna(), "")
            if text.ne("").any():
                annotations[name] = text
    return annotations
