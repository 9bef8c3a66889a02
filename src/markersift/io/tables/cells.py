"""What one cell's text means: a number in some locale's spelling, a missing or censored value, or text."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from math import nan
from typing import NamedTuple

from markersift.io.names import folded
from markersift.io.tables.range_words import WITH_LIMIT, WITHOUT_NUMBER


class Kind(IntEnum):
    """What a cell holds.

    `BOUND` is a value censored at a stated limit. `BELOW_RANGE` and `ABOVE_RANGE` are censored without a number, and
    `UNQUANTIFIED` does not say on which side. `AMBIGUOUS` is a number such as 1,234, whose mark could be a decimal or
    a thousands mark.
    """

    NUMBER = 0
    BOUND = 1
    MISSING = 2
    UNQUANTIFIED = 3
    AMBIGUOUS = 4
    TEXT = 5
    BELOW_RANGE = 6
    ABOVE_RANGE = 7


NO_LABEL = {"", "na", "n/a", "n.a.", "n.a", "nan", "<na>", "null", "missing", "?", "."}
NO_LABEL |= {"#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!"}
_MISSING = NO_LABEL | {"none", "nil", "-", "--", "–", "—", "filtered", "not available", "not measured"}
_INFINITIES = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
_KIND_BY_SIDE = {"below": Kind.BELOW_RANGE, "above": Kind.ABOVE_RANGE, None: Kind.UNQUANTIFIED}
_COMPARISONS = frozenset("<>≤≥")
_CENSORED = re.compile(r"(?:[<>≤≥]=?|\*+) ?(.+)|(.+?)\*+")
_DIGITS = re.compile(r"([-+]?)([\d.,]*\d[.,]?)(e[-+]?\d+)? ?%?")
_ACCOUNTANTS_NEGATIVE = re.compile(r"\((\d[\d., ]*)\)|(\d[\d., ]*)-")
_SPACED = re.compile(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER_MARK = {".": ",", ",": "."}
_USUAL_SEPARATOR = {".": ",", ",": ";"}
"""By decimal mark: where commas are decimal marks, spreadsheets separate fields by semicolons."""


class Style(NamedTuple):
    """A table's decimal mark, and whether a lone other mark before three digits is known to group thousands."""

    decimal: str = "."
    groups_thousands: bool = False


def _decimal_marks(digits: str) -> str:
    """The decimal marks under which these digits are a well-formed number: none, one or both."""
    marks = ""
    for mark, other in _OTHER_MARK.items():
        whole, _, fraction = digits.partition(mark)
        whole_fits = not whole or whole.isdigit() or _GROUPED[other].fullmatch(whole)
        fraction_fits = not fraction or fraction.isdigit()
        if whole_fits and fraction_fits:
            marks += mark
    return marks


def _with_plain_sign_and_spacing(text: str) -> str:
    text = text.replace("−", "-").replace("–", "-")
    if negative := _ACCOUNTANTS_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    return re.sub("[ '’]", "", text) if _SPACED.fullmatch(text) else text


def sniff_style(cells: Iterable[str], separator: str, decimal: str | None) -> Style:
    """Tell the style from the cells that can be read only one way, unless `decimal` is given."""
    if decimal:
        return Style(decimal, groups_thousands=True)
    votes = Counter[str]()
    seen_with_thousands = set()
    has_doubtful_comma = False
    for cell in cells:
        match = _DIGITS.fullmatch(_with_plain_sign_and_spacing(folded(cell)).lstrip("<>*"))
        if match is None:
            continue
        digits = match[2]
        marks = _decimal_marks(digits)
        if len(marks) == 1:
            votes[marks] += 1
            if _OTHER_MARK[marks] in digits:
                seen_with_thousands.add(marks)
        elif marks and "," in digits:
            has_doubtful_comma = True

    separator_suggests_comma = separator == _USUAL_SEPARATOR[","] and has_doubtful_comma and not votes["."]
    mark = "," if votes[","] > votes["."] or separator_suggests_comma else "."
    has_evidence = votes[mark] > 0 or separator == _USUAL_SEPARATOR[mark]
    is_uncontested = has_evidence and not votes[_OTHER_MARK[mark]]
    return Style(mark, groups_thousands=mark in seen_with_thousands or is_uncontested)


def parse(text: str, style: Style) -> tuple[float, Kind]:
    """The value and kind of a cell. A censored value is read as its limit."""
    text = folded(text)
    if text in _MISSING:
        return nan, Kind.MISSING
    if not _COMPARISONS.isdisjoint(text) and (worded := WITH_LIMIT.fullmatch(text)):
        text = worded["limit"]
    if text[0].isalpha() and text[-1].isdigit():  # Most names, at little cost.
        return nan, Kind.TEXT
    if text in _INFINITIES:
        return float(text), Kind.NUMBER
    if words := WITHOUT_NUMBER.fullmatch(text):
        return nan, _KIND_BY_SIDE[words.lastgroup]

    kind = Kind.NUMBER
    if censored := _CENSORED.fullmatch(text):
        text = censored[1] or censored[2]
        kind = Kind.BOUND
    match = _DIGITS.fullmatch(_with_plain_sign_and_spacing(text))
    if match is None:
        return nan, Kind.TEXT
    sign, digits, exponent = match.groups(default="")
    marks = _decimal_marks(digits)
    if not marks:
        return nan, Kind.TEXT

    mark = style.decimal if style.decimal in marks else marks
    thousands_mark = _OTHER_MARK[mark]
    if len(marks) > 1 and thousands_mark in digits and not style.groups_thousands:
        return nan, Kind.AMBIGUOUS
    return float(sign + digits.replace(thousands_mark, "").replace(mark, ".") + exponent), kind
