"""The parts of samples' names that might name a subject, as the patterns that --groups takes."""

import re
from collections.abc import Iterator, Sequence

# These only save time: so many fields and numbers are tried from each end of a name, and so many first characters.
_MOST_FIELDS = 7
_MOST_NUMBERS = 4
_LONGEST_PREFIX = 12
# A replicate's mark without a separator is this short.
_LONGEST_MARK = 2
# A number is cut in two only where the digit after the cut takes as few values as replicates do. With more it is a
# serial number, whose first digits make groups of ten.
_MOST_DIGITS_AFTER_A_CUT = 5


def _times(pattern: str, count: int) -> str:
    return pattern * count if count < 2 else f"(?:{pattern}){{{count}}}"


def _field_patterns(names: Sequence[str]) -> Iterator[str]:
    """Runs of the fields that separators mark off, as in T1_P00 or ctrl_03_b."""
    marks = re.escape("".join(mark for mark in sorted(set("".join(names))) if not mark.isalnum()))
    if not marks:
        return
    field = f"[^{marks}]+"
    gap = "_+" if marks == "_" else f"[{marks}]+"
    counts = {len(fields) for fields in map(re.compile(field).findall, names)}
    most = min(max(counts), _MOST_FIELDS)
    has_one_layout = counts == {most}
    for skipped in range(most):
        before = _times(field + gap, skipped)
        after = _times(gap + field, skipped)
        for length in range(1, most - skipped + 1):
            run = field + _times(gap + field, length - 1)
            yield f"^{before}({run})"
            if not has_one_layout:
                yield f"(?<!{field[:-1]})({run}){after}$"
        if skipped:
            yield f"^({before}){field}{gap}(.+)"
        if skipped and not has_one_layout:
            yield f"^(.+){after}$"
            yield f"^{before}(.+)"


def _number_patterns(names: Sequence[str]) -> Iterator[str]:
    """Parts that begin or end with a number, as in P00a, T1P00 or N07."""
    most = min(max(map(len, map(re.compile(r"\d+").findall, names))), _MOST_NUMBERS)
    for skipped in range(most):
        before = r"\D*" + _times(r"\d+\D+", skipped)
        yield rf"^({before}\d+)"
        yield rf"^{before}(\d+)"
        yield rf"^{before}\d+(\D.*)"
    if most:
        yield r"^(.*\D)\d+$"
    # Where names have no one layout, the word before a number still finds it.
    for word in re.findall(r"([A-Za-z]+)\d", names[0])[:_MOST_NUMBERS]:
        yield rf"({word}\d+)"


def _cuts_serial_numbers(names: Sequence[str], place: int) -> bool:
    following = [name[place] for name in names if len(name) > abs(place) and (name[place - 1] + name[place]).isdigit()]
    return len(set(following)) > _MOST_DIGITS_AFTER_A_CUT


def _character_patterns(names: Sequence[str]) -> Iterator[str]:
    """Parts that only their place marks off, as in 1011 and 1012, or 38U4VA and 38U4VN."""
    longest = max(map(len, names))
    for length in range(1, min(_LONGEST_MARK + 1, longest)):
        if not _cuts_serial_numbers(names, -length):
            yield f"^(.+){'.' * length}$"
        if not _cuts_serial_numbers(names, length):
            yield f"^{'.' * length}(.+)"
    for length in range(1, min(_LONGEST_PREFIX + 1, longest)):
        if not _cuts_serial_numbers(names, length):
            yield f"^(.{{{length}}})"


def name_parts(names: Sequence[str]) -> Iterator[tuple[str, list[str | None]]]:
    """Each pattern, the plainest first, with what it finds in each name. None where it finds nothing."""
    for pattern in dict.fromkeys([*_field_patterns(names), *_number_patterns(names), *_character_patterns(names)]):
        matches = map(re.compile(pattern).search, names)
        yield pattern, [match and "_".join(match.groups()) for match in matches]
