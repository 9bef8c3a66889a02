"""Figures and phrases for classes that have an order."""

from markersift.report.kinds.base import Kind
from markersift.report.kinds.classes import ClassesKind


class OrderedKind(ClassesKind):
    """The classes are drawn as any others are, from the lowest to the highest."""

    effect_size = "correlation with a class's place in the order"

    def differ(self) -> str:
        return "follow the order of the classes"

    def sides(self) -> tuple[str, str] | None:
        return Kind.sides(self)

    def test_name(self) -> str:
        return "a moderated t test for a trend across the classes in a linear model (Smyth 2004)"

    def output_name(self) -> str:
        return "log-odds of the next class up"

    def effect_of(self, correlation: float) -> float:
        return correlation

    def _per(self) -> str:
        return " per step up the classes"

    def score_note(self) -> str:
        in_order = "The C-index is the share of pairs from different classes that were put in the right order."
        return f"{in_order} {super().score_note()}"
