"""A linear panel's model, written out so that it can be worked by hand."""

from typing import NamedTuple

import numpy as np

from markersift.model.predictor import Predictor
from markersift.preprocess.steps.scaling import LIMIT
from markersift.report.formatting import with_minus
from markersift.report.kinds import kind_of
from markersift.report.labels import Labels
from markersift.study.result import Study


class Equation(NamedTuple):
    """`lines` are sums of standard scores, each a left side and its terms. `scores` define those, within ±`limit`."""

    lines: list[tuple[str, list[str]]]
    scores: list[str]
    limit: float
    note: str


def _digits(value: float, count: int = 4) -> str:
    return np.format_float_positional(abs(value), count, fractional=False, trim="-")


def _term(value: float, count: int = 4) -> str:
    return f"{'−' if value < 0 else '+'} {_digits(value, count)}"


def _subscripted(number: int) -> str:
    return "z" + str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def equation_of(study: Study, names: Labels) -> Equation | None:
    """None unless the model is linear."""
    predictor = study.model.predictor
    if not isinstance(predictor, Predictor) or predictor.kind != "linear":
        return None
    kind = kind_of(study)
    lines = []
    for name, intercept, weights in kind.lines(predictor.weights, predictor.intercepts):
        terms = [f"{_term(weight)} {_subscripted(number)}" for number, weight in enumerate(weights, 1)]
        lines.append((name, [with_minus("-" * bool(intercept < 0) + _digits(intercept)), *terms]))
    scores = []
    for number, (feature, scale) in enumerate(study.scaling.iterrows(), 1):
        value = f"log₂ {names[feature]}" if scale["log2"] else names[feature]
        # A centre may be far larger than its spread, and so needs more digits.
        scores.append(f"{_subscripted(number)} = ({value} {_term(-scale['centre'], 6)}) ÷ {_digits(scale['spread'])}")
    return Equation(lines, scores, min(predictor.limit, LIMIT), kind.equation_note(study))
