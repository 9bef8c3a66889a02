"""Joining a sheet to samples by identifier, never by position."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from markersift.errors import InputError, counted, examples
from markersift.io.names import IDENTIFIER, RAW_EXTENSION, SAMPLE_NAME, folded
from markersift.io.options import Options

_DECORATION = re.compile(
    r"^(lfq[ .]intensity|intensity|ibaq|abundance|area|datafile)[ .:]+"
    r"|[ .:]((filtered )?peak[ .](area|height)|(maxlfq[ .])?intensity|area|height|\(f\d+\))$"
)
Columns = Mapping[str, list[str]]


def _bare_path(name: str) -> str:
    return RAW_EXTENSION.sub("", _DECORATION.sub("", folded(name)).replace("\\", "/").rstrip("/"))


def loose_key(name: str) -> str:
    """A name without its folder, extension or decoration, and as R or a spreadsheet may have respelt it."""
    name = re.sub(r"^x(?=\d)", "", _bare_path(name).rpartition("/")[2])
    return (name.lstrip("0") or "0") if name.isdecimal() else re.sub(r"[\W_]", "_", name)


def _tail(parts: int) -> Callable[[str], str]:
    return lambda name: "/".join(_bare_path(name).split("/")[-parts:])


_KEYS = (str, folded, _bare_path, _tail(3), _tail(2), _tail(1), loose_key)


def _matches(samples: Sequence[str], cells: Sequence[str]) -> dict[str, list[int]]:
    """Each sample's rows, under the strictest spelling that gives it any."""
    found: dict[str, list[int]] = {}
    for key in _KEYS:
        if not (waiting := [name for name in samples if name and name not in found]):
            break
        rows = defaultdict(list)
        for row, cell in enumerate(cells):
            rows[key(cell)].append(row)
        found |= {name: rows[key(name)] for name in waiting if key(name) in rows}
    return found


def _key_column(samples: Sequence[str], sheet: Columns) -> tuple[str, dict[str, list[int]]]:
    matches = {name: _matches(samples, cells) for name, cells in sheet.items()}

    def merit(name: str) -> tuple[int, bool, bool]:
        key, rows = folded(name), {rows[0] for rows in matches[name].values()}
        return len(rows), bool(SAMPLE_NAME.fullmatch(key)), bool(IDENTIFIER.fullmatch(key)) or name == next(iter(sheet))

    best = max(sheet, key=merit)
    if rivals := [name for name in sheet if merit(name) == merit(best) and matches[name] != matches[best]]:
        raise InputError(
            f"The samples ({examples(samples, 3)}) match both '{best}' and '{rivals[0]}', in different ways. "
            "Call the right column 'sample'."
        )
    return best, matches[best]


def join(
    samples: Sequence[str] | None, known: Columns, sheet: Columns, source: str, options: Options
) -> dict[str, list[str]]:
    """A sheet's columns in the order of the samples, empty for those it lacks.

    A sheet that names no sample can still join through a column that it shares with `known`, such as the patient,
    or through the folders that spectra lie in.
    """
    key, matches = _key_column(samples, sheet) if samples else ("", {})
    for name in (name for name in sheet if name in known and len(set(sheet[name])) == len(sheet[name])):
        through = _matches(known[name], sheet[name])
        if sum(cell in through for cell in known[name]) > sum(one in matches for one in samples or ()):
            key, samples, matches = name, known[name], through
    for name in filter(known.__contains__, () if matches else ("spot", "folder")):
        if not matches and (through_folder := _key_column(known[name], sheet))[1]:
            (key, matches), samples = through_folder, known[name]
    if samples is None:
        raise InputError("The data has no sample identifiers to join it by, and rows are never joined by position.")
    if not matches:
        likely = max(sheet.values(), key=lambda cells: len(set(cells)))
        raise InputError(
            f"It names none of the samples. The data has {examples(samples, 3)}, "
            f"and the sheet has {examples(likely, 3)}. "
            "Add a column that spells the samples as the data does."
        )
    claimants = defaultdict(list)
    for name, rows in matches.items():
        claimants[rows[0]].append(name)
        if len({tuple(cells[row] for cells in sheet.values()) for row in rows}) > 1:
            rivals = examples(sheet[key][row] for row in rows)
            raise InputError(f"The match is ambiguous: the sample '{name}' fits rows that differ, {rivals}.")
    for row, names in claimants.items():
        if len(set(map(folded, names))) > 1:
            raise InputError(f"The match is ambiguous: the samples {examples(names)} all fit its '{sheet[key][row]}'.")
    options.note(f"Joined {source} by its column '{key}'.")
    if absent := [name for name in samples if name not in matches]:
        options.note(f"{source} lacks {counted(len(absent), 'sample')}: {examples(absent, 20)}.")
    used = {row for rows in matches.values() for row in rows}
    if spare := [cell for row, cell in enumerate(sheet[key]) if row not in used and cell]:
        options.note(f"The data lacks {counted(len(spare), 'sample')} of {source}: {examples(spare, 20)}.")
    return {
        name: [cells[matches[one][0]] if one in matches else "" for one in samples] for name, cells in sheet.items()
    }
