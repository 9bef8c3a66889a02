"""Figures and phrases for classes that have an order."""

from markersift.report.kinds.classes import ClassesKind
from markersift.report.kinds.number import NumberKind


class OrderedKind(ClassesKind):
    """The classes are drawn as any others are, from the lowest to the highest."""

    effect = "the correlation with a class's place in the order"
    slight_effect = NumberKind.slight_effect

    def score_note(self) -> str:
        in_order = "The C-index is the share of pairs from different classes that were put in the right order."
        return f"{in_order} {super().score_note()}"
