"""The report: one HTML file that loads nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from markersift.report import wording
from markersift.report.gallery import Picture
from markersift.study.result import Study

_MOST_ROWS, _NEAR_MISSES = 50, 5
_SHOWN_ANNOTATIONS = ("gene", "compound", "description", "mz", "rt", "Assay", "UniProt", "Label")


def render(study: Study, pictures: dict[str, list[Picture]]) -> str:
    """The page's text. Everything that came from the user is escaped."""
    environment = Environment(
        loader=PackageLoader("markersift.report", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters |= {
        "ranged": wording.ranged,
        "number": wording.number,
        "judgement": wording.judgement,
        "listed": wording.listed,
        "q_value": wording.q_value,
    }
    markers = study.markers.head(min(len(study.selected), _MOST_ROWS) + _NEAR_MISSES).dropna(subset="effect")
    shown = {name.casefold() for name in _SHOWN_ANNOTATIONS}
    annotations = [
        name for name in markers.columns if name.casefold() in shown and markers[name].fillna("").astype(bool).any()
    ]
    return environment.get_template("report.html").render(
        study=study,
        pictures=pictures,
        answer=wording.answer(study),
        methods=wording.methods(study),
        markers=markers.fillna(dict.fromkeys(annotations, "")).to_dict("records"),
        annotations=annotations,
        has_q=markers["q_value"].notna().any(),
        discoveries=int((study.markers["q_value"] <= getattr(study.selector, "fdr", -1)).sum()),
    )
