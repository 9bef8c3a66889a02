"""What one cell's text means: a number in some locale's spelling, a missing or censored value, or text."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from math import nan
from typing import NamedTuple

from markersift.io.names import folded


class Kind(IntEnum):
    """`BOUND` is a value censored at a stated limit, and `UNDETECTED` one censored without a number."""

    NUMBER = 0
    BOUND = 1
    MISSING = 2
    UNDETECTED = 3
    AMBIGUOUS = 4
    TEXT = 5


NO_LABEL = {"", "na", "n/a", "n.a.", "n.a", "nan", "<na>", "null", "missing", "?", "."}
NO_LABEL |= {"#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!"}
_MISSING = NO_LABEL | {"none", "nil", "-", "--", "–", "—", "filtered", "not available", "not measured"}
_UNDETECTED = re.compile(
    r"([<>]=? ?|below |above |b)?([lu]?lo[dq]|mdl|dl|ql|oor)( ?[<>])?"
    r"|blq|n[./]?[dqf]\.?|not (detected|quantified|found)|undetect.*"
)
_CENSORED = re.compile(r"(?:[<>≤≥]=?|\*+) ?(.+)|(.+?)\*+")
_DIGITS = re.compile(r"([-+]?)([\d.,]*\d[.,]?)(e[-+]?\d+)? ?%?")
_ACCOUNTANTS_NEGATIVE = re.compile(r"\((\d[\d., ]*)\)|(\d[\d., ]*)-")
_SPACED = re.compile(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER = {".": ",", ",": "."}


class Style(NamedTuple):
    """A table's decimal mark, and whether a lone other mark before three digits is known to group thousands."""

    decimal: str = "."
    groups_thousands: bool = False


def _decimal_marks(digits: str) -> str:
    """The decimal marks under which these digits are a well-formed number."""
    marks = ""
    for mark, other in _OTHER.items():
        whole, _, fraction = digits.partition(mark)
        if (not whole or whole.isdigit() or _GROUPED[other].fullmatch(whole)) and (not fraction or fraction.isdigit()):
            marks += mark
    return marks


def _plainly(text: str) -> str:
    text = text.replace("−", "-").replace("–", "-")
    if negative := _ACCOUNTANTS_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    return re.sub("[ '’]", "", text) if _SPACED.fullmatch(text) else text


def sniff_style(cells: Iterable[str], separator: str, decimal: str | None) -> Style:
    """Tell the style from the cells that can be read only one way, unless `decimal` is given."""
    if decimal:
        return Style(decimal, True)
    votes, grouped = Counter[str](), set()
    for cell in cells:
        if match := _DIGITS.fullmatch(_plainly(folded(cell)).lstrip("<>*")):
            marks = _decimal_marks(match[2])
            votes[marks] += 1
            if len(marks) == 1 and _OTHER[marks] in match[2]:
                grouped.add(marks)
            elif len(marks) == 2 and "," in match[2]:
                votes["either"] += 1
    mark = "," if votes[","] > votes["."] or (separator == ";" and votes["either"] and not votes["."]) else "."
    known = votes[mark] > 0 or separator == {".": ",", ",": ";"}[mark]
    return Style(mark, mark in grouped or (known and not votes[_OTHER[mark]]))


def parse(text: str, style: Style) -> tuple[float, Kind]:
    """The value and kind of a cell. A censored value is read as its limit."""
    text, kind = folded(text), Kind.NUMBER
    if text in _MISSING:
        return nan, Kind.MISSING
    if text[0].isalpha() and text[-1].isdigit():  # Most names, at little cost.
        return nan, Kind.TEXT
    if text.lstrip("+-") in ("inf", "infinity"):
        return float(text), kind
    if _UNDETECTED.fullmatch(text):
        return nan, Kind.UNDETECTED
    if censored := _CENSORED.fullmatch(text):
        text, kind = censored[1] or censored[2], Kind.BOUND
    match = _DIGITS.fullmatch(_plainly(text))
    if not match or not (marks := _decimal_marks(match[2])):
        return nan, Kind.TEXT
    mark = style.decimal if style.decimal in marks else marks
    if len(marks) == 2 and _OTHER[mark] in match[2] and not style.groups_thousands:
        return nan, Kind.AMBIGUOUS
    return float(match[1] + match[2].replace(_OTHER[mark], "").replace(mark, ".") + (match[3] or "")), kind
