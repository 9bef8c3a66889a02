"""The figures and phrases that differ by the kind of outcome. A new kind is one file and one line of the table."""

from markersift.report.kinds.base import Kind
from markersift.report.kinds.classes import ClassesKind
from markersift.report.kinds.number import NumberKind
from markersift.report.kinds.ordered import OrderedKind
from markersift.report.kinds.survival import SurvivalKind
from markersift.study.result import Ranking

KINDS: dict[str, type[Kind]] = {
    "classification": ClassesKind,
    "regression": NumberKind,
    "ordinal": OrderedKind,
    "survival": SurvivalKind,
}
"""By the outcome's `task`."""


def kind_of(study: Ranking) -> Kind:
    """The figures and phrases for a study's outcome."""
    return KINDS[study.outcome.task](study)
