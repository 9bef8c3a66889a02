"""Which of two classes is the case."""

import re

from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.notices import Notice
from markersift.prose import examples

_CONTROL = re.compile(
    r"(healthy|normal|control|ctrl|benign|negative|neg|false|well|wt|wild|untreated|sham|survivor|survived|alive)s?\b.*"
    # "No" and "non" do not say which side is ill: think of non-smoker, and then of non-survivor.
    r"|hc|no|none",
    re.I,
)
_NEGATION = re.compile(r"(?:non|not|no)\W*(.+)")
_ILLNESS = re.compile(r"disease|cancer|tumou?r|malignan|diabet|infect|relaps|recurr|metasta|affected|case|severe")


def _named(names: list[str], positive: str) -> int:
    for spelling in str, str.casefold:
        spelt = [spelling(name) for name in names]
        if spelt.count(spelling(positive)) == 1:
            return spelt.index(spelling(positive))
    raise InputError(
        f"There is no class '{positive}'. The classes are {examples(names)}.", option="positive", choices=names
    )


def _guessed(classes: NDArray, shares: NDArray) -> tuple[int, str]:
    """The case's position, and why it was taken."""
    if classes.dtype.kind != "U":
        return 1, "it is the higher"
    names = [name.replace("_", " ").casefold() for name in classes]
    are_controls = [bool(_CONTROL.fullmatch(name)) for name in names]
    if sum(are_controls) == 1:
        control = are_controls.index(True)
        return 1 - control, f"'{classes[control]}' reads like a control"
    negations = [_NEGATION.fullmatch(name) for name in names]
    for case, control in (0, 1), (1, 0):
        negated = negations[control]
        if negated and not negations[case] and (negated[1] == names[case] or _ILLNESS.match(negated[1])):
            return case, f"'{classes[control]}' reads like its absence"
    if shares[0] == shares[1]:
        return 1, "it comes later in the alphabet"
    return int(shares.argmin()), "it is the rarer"


def find_case(classes: NDArray, shares: NDArray, positive: object) -> tuple[int, list[Notice]]:
    """The position of the class that `positive` names or else of the likely case, with a notice of a guess."""
    names = [str(name) for name in classes]
    if positive is not None:
        return _named(names, str(positive).strip()), []
    case, reason = _guessed(classes, shares)
    return case, [Notice(f"Took '{names[case]}' as the case, because {reason}.", "positive", names[case])]
