"""Joining a sample sheet to samples by identifier, never by position."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import partial
from typing import NamedTuple

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.names import IDENTIFIER, RAW_EXTENSION, SAMPLE_NAME, folded
from markersift.io.table import TextColumns
from markersift.prose import counted, examples

# What tools write before and after a run's name.
_PREFIX = (
    r"\[\d+] ?|x\.\d+\.\."  # Spectronaut's numbers, also as R respells them.
    r"|(lfq[ .]intensity|intensity|ibaq|abundances?(\W+(normali[sz]ed|scaled)\)?)?|(norm\. )?area|datafile)[ .:]+"
)
_SUFFIX = (
    r"[ .:]((filtered )?peak[ .](area|height)|(maxlfq[ .])?intensity|(total[ .])?area|height"
    r"|\(f\d+\)|(pg|pep|eg|fg)\.\w+)"
    r"|([._]?aligned(\.sortedbycoord)?\.out|([._](sorted|sort|markdups?|dedup|filtered|aligned))+)\.bam"
)
_DECORATION = re.compile(rf"^({_PREFIX})|({_SUFFIX})$")
# A Proteome Discoverer column ends with its sample's type and factors: 'F12: Sample, ill' or 'F1: 127N, Control'.
_DISCOVERER = re.compile(r"(f\d+(\W+\d{3}\w{0,2})?)\W+(n/a\W+)?(sample|control)\b.*")
_SIGN = re.compile(r"\+|-(?!\w)")
_PATH = re.compile(rf"^/|\\|/.*/|{RAW_EXTENSION.pattern}", re.I)
# Other columns are no way to join, since numbers such as a run's order would match the sheet's by chance.
_OTHER_NAME = re.compile(r"spot|folder|title|(data |raw )?file( ?name)?|(client|sample)[\W_]*(name|identifier|id)")
# These only save time, in the search for the nearest misses.
_MOST_NAMES_TO_COMPARE = 5
_MOST_CELLS_TO_COMPARE = 2000


class _Link(NamedTuple):
    """A way to join: the sheet's `column`, what each sample is called there, and the sheet's `rows` for each name."""

    column: str
    names: Sequence[str]
    rows: dict[str, list[int]]

    @property
    def samples_matched(self) -> int:
        return sum(name in self.rows for name in self.names)


def _bare_path(name: str) -> str:
    path = _DECORATION.sub("", folded(name)).replace("\\", "/").rstrip("/")
    column = _DISCOVERER.fullmatch(path)
    return column[1] if column else RAW_EXTENSION.sub("", path)


def _end_of_path(name: str, parts: int) -> str:
    return "/".join(_bare_path(name).split("/")[-parts:])


def loose_key(name: str) -> str:
    """A name without its folder, extension or decoration, and as R or a spreadsheet may have respelt it."""
    name = re.sub(r"^x(?=\d)", "", _end_of_path(name, 1))
    if name.isdecimal():
        return name.lstrip("0") or "0"
    return re.sub(r"[\W_]", "_", name)


def loosest_key(name: str) -> str:
    """As `loose_key`, and without spaces. One between digits stays, so that '1 11' is not '11 1'."""
    return loose_key(re.sub(r"(?<!\d) | (?!\d)", "", _end_of_path(name, 1)))


def _channel(name: str) -> str:
    """A reporter ion, for a sheet that names no file."""
    return re.sub(r"^f\d+\W+(?=\d{3})", "", _bare_path(name))


_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    folded,
    _bare_path,
    *(partial(_end_of_path, parts=parts) for parts in (3, 2, 1)),
    loose_key,
    loosest_key,
    _channel,
)
"""From the strictest to the loosest."""


def join(
    samples: Sequence[str] | None,
    known: TextColumns,
    sheet: TextColumns,
    sheet_name: str,
    context: ReadContext,
    features: Sequence[str] = (),
) -> TextColumns:
    """A sheet's columns in the order of the samples, empty for those it lacks.

    A sheet that names no sample can still join through a column that it shares with `known`, such as the patient,
    or through another name, such as a title or a spectrum's folder. The `features` serve only to explain a failure.
    """
    link = _best_link(samples, known, sheet)
    if not link.rows and samples is None:
        raise InputError("The data has no sample identifiers to join it by, and rows are never joined by position.")
    if not link.rows:
        raise _no_match(link.names, features, sheet)
    _require_one_to_one(link, sheet)
    _note_unmatched(link, sheet, sheet_name, context)

    joined = {}
    for heading, cells in sheet.items():
        joined[heading] = [cells[link.rows[name][0]] if name in link.rows else "" for name in link.names]
    return joined


def _nearest_miss(names: Sequence[str], cells: Sequence[str]) -> tuple[float, str, str]:
    """The name and the cell that are most alike, after their likeness from 0 to 1."""
    distinct = list(dict.fromkeys(filter(None, cells)))[:_MOST_CELLS_TO_COMPARE]
    misses = [(0.0, "", "")]
    for name in names[:: len(names) // _MOST_NAMES_TO_COMPARE + 1]:
        for cell in get_close_matches(name, distinct, n=1):
            misses.append((SequenceMatcher(None, name, cell).ratio(), name, cell))
    return max(misses)


def _no_match(samples: Sequence[str], features: Sequence[str], sheet: TextColumns) -> InputError:
    """Show the names on both sides. The table may be the other way round, so its features are compared too."""
    varied = sorted(sheet.values(), key=lambda cells: -len(set(cells)))[:_MOST_NAMES_TO_COMPARE]
    ways = [(names, cells) for names in (samples, features) for cells in varied]
    misses = [_nearest_miss(*way) for way in ways]
    best = max(range(len(ways)), key=lambda way: misses[way][0])
    names, cells = ways[best]
    likeness, name, cell = misses[best]
    text = f"It names none of the samples. The data has {examples(names, 3)}, and the sheet has {examples(cells, 3)}."
    if likeness:
        text += f" The nearest miss is '{name}' for '{cell}'."
    if names is not samples:
        text += " Those were read as features, so the table may need --samples-in too."
    return InputError(f"{text} Add a column that spells the samples as the data does.")


def _best_link(samples: Sequence[str] | None, known: TextColumns, sheet: TextColumns) -> _Link:
    best = _link_by_any_column(samples, sheet) if samples else _Link("", [], {})
    for heading, cells in sheet.items():
        if heading in known and len(set(cells)) == len(cells):
            shared = _Link(heading, known[heading], _matching_rows(known[heading], cells))
            if shared.samples_matched > best.samples_matched:
                best = shared
    for heading in known:
        if not best.rows and _OTHER_NAME.fullmatch(folded(heading)):
            by_other_name = _link_by_any_column(known[heading], sheet)
            if by_other_name.rows:
                best = by_other_name
    return best


def _link_by_any_column(names: Sequence[str], sheet: TextColumns) -> _Link:
    """Through the column that matches most rows. In a tie the headings decide, and then being first."""
    matches = {heading: _matching_rows(names, cells) for heading, cells in sheet.items()}
    first_heading = next(iter(sheet))

    def merit(heading: str) -> tuple[int, bool, bool]:
        rows_matched = len({rows[0] for rows in matches[heading].values()})
        is_called_sample = bool(SAMPLE_NAME.fullmatch(folded(heading)))
        is_identifier = bool(IDENTIFIER.fullmatch(folded(heading))) or heading == first_heading
        return rows_matched, is_called_sample, is_identifier

    best = max(sheet, key=merit)
    for rival in sheet:
        if merit(rival) == merit(best) and matches[rival] != matches[best]:
            raise InputError(
                f"The samples ({examples(names, 3)}) match both '{best}' and '{rival}', in different ways. "
                "Call the right column 'sample'."
            )
    return _Link(best, names, matches[best])


def _contradict(name: str, cell: str) -> bool:
    """Whether two names differ in what a loose spelling drops but is no decoration: '108/23' and '555/23', or signs."""
    if name == cell:
        return False
    signs = [_SIGN.findall(one) for one in (name, cell)]
    if all(signs) and signs[0] != signs[1]:
        return True
    shorter, longer = sorted((_bare_path(one).split("/") for one in (name, cell)), key=len)
    return shorter[:-1] != longer[-len(shorter) : -1] and not any(map(_PATH.search, (name, cell)))


def _matching_rows(names: Sequence[str], cells: Sequence[str]) -> dict[str, list[int]]:
    """Each name's rows, under the strictest spelling that gives it any."""
    found: dict[str, list[int]] = {}
    for spelt in _SPELLINGS:
        waiting = [name for name in names if name and name not in found]
        if not waiting:
            break
        rows = defaultdict(list)
        for row, cell in enumerate(cells):
            rows[spelt(cell)].append(row)
        for name in waiting:
            if fitting := [row for row in rows.get(spelt(name), []) if not _contradict(name, cells[row])]:
                found[name] = fitting
    return found


def _require_one_to_one(link: _Link, sheet: TextColumns) -> None:
    keys = sheet[link.column]
    claimants = defaultdict(list)
    for name, rows in link.rows.items():
        claimants[rows[0]].append(name)
        contents = {tuple(cells[row] for cells in sheet.values()) for row in rows}
        if len(contents) > 1:
            rivals = examples(keys[row] for row in rows)
            raise InputError(f"The match is ambiguous: the sample '{name}' fits rows that differ, {rivals}.")
    for row, names in claimants.items():
        if len(set(map(folded, names))) > 1:
            raise InputError(f"The match is ambiguous: the samples {examples(names)} all fit its '{keys[row]}'.")


def _note_unmatched(link: _Link, sheet: TextColumns, sheet_name: str, context: ReadContext) -> None:
    context.note(f"Joined {sheet_name} by its column '{link.column}'.")
    if absent := [name for name in link.names if name not in link.rows]:
        context.note(f"{sheet_name} lacks {counted(len(absent), 'sample')}: {examples(absent, 20)}.")
    used = {row for rows in link.rows.values() for row in rows}
    if spare := [cell for row, cell in enumerate(sheet[link.column]) if row not in used and cell]:
        context.note(f"The data lacks {counted(len(spare), 'sample')} of {sheet_name}: {examples(spare, 20)}.")
