"""Which of two classes is the case."""

import re

from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.notices import Notice
from markersift.prose import examples

# A word counts wherever it stands in a name, and an abbreviation only as the whole name, perhaps numbered.
_CONTROL_WORDS = re.compile(
    r"\b(healthy|normal|control|ctrl|benign|(?<!triple.)negative|neg|false|well|wt|wild|wildtype|untreated|sham|placebo"
    r"|vehicle|mock|survivor|survived|alive|living|unaffected|uninfected|baseline|before|adjacent|remission)s?\b"
    r"|\bfree$"
)
# "No" and "non" do not say which side is ill: think of non-smoker, and then of non-survivor.
_CONTROL_ABBREVIATIONS = re.compile(r"(hc|he|hv|hs|nc|cn|nl|ctl|ctr|con|cont|nor|norm|nat|ref|pre|no|none)s? ?\d*")
_ILLNESS = re.compile(
    r"\b(disease|cancer|tumou?r|malignan|diabet|infect|relaps|recurr|metasta|affected|case|severe|patient|ill\b|sick"
    r"|dead|died|death|deceased|positive|pos\b|yes\b|true\b|treated|mutant|knockout|ko\b|after|post\b|high\b)|omas?\b"
)
_NEGATION = re.compile(r"(?:non|not|no|without)\W*(.+)")
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z\d])(?=[A-Z])")


def _named(names: list[str], positive: str) -> int:
    for spelling in str, str.casefold:
        spelt = [spelling(name) for name in names]
        if spelt.count(spelling(positive)) == 1:
            return spelt.index(spelling(positive))
    raise InputError(
        f"There is no class '{positive}'. The classes are {examples(names)}.", option="positive", choices=names
    )


def _leaning(name: str, other: str) -> tuple[int, str]:
    """Below zero if a name reads like a control's beside the other, and above if like a case's, with the reason."""
    if negated := _NEGATION.fullmatch(name):
        if _CONTROL_WORDS.search(negated[1]):
            return 1, "reads like a case"
        if negated[1] == other or _ILLNESS.search(negated[1]):
            return -2, "reads like its absence"
    if _CONTROL_WORDS.search(name):
        return -2, "reads like a control"
    if _CONTROL_ABBREVIATIONS.fullmatch(name) or (name == "n" and other in ("t", "y")):
        return -1, "reads like a control"
    return (1, "reads like a case") if _ILLNESS.search(name) else (0, "")


def _guessed(classes: NDArray, shares: NDArray) -> tuple[int, str]:
    """The case's position, and why it was taken."""
    if classes.dtype.kind != "U":
        return 1, "it is the higher"
    first, second = (_WORD_BOUNDARY.sub(" ", name).casefold().strip() for name in classes)
    readings = [_leaning(first, second), _leaning(second, first)]
    leanings = [leaning for leaning, _ in readings]
    if leanings[0] != leanings[1]:
        case = int(leanings[1] > leanings[0])
        telling = 1 - case if leanings[1 - case] < 0 else case
        return case, f"'{classes[telling]}' {readings[telling][1]}"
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
