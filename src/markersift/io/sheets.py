"""Finding the table in a grid: its header, and its body without titles, units, notes and totals."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from markersift.errors import InputError, counted, examples
from markersift.io.cells import Kind
from markersift.io.grid import Grid, Selection
from markersift.io.names import IDENTIFIER, find, folded
from markersift.io.options import Options

_TOP = 60
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|mean|average|median|sd|stdev|std|min|max|count)\W*")
_UNIT = re.compile(
    r"[\[(].*[\])]|.{0,6}/.{1,6}|%|units?|a\.?u\.?|years?|days?|k?g|[cm]?m|[mµμunp]m(ol)?|mmhg|ppm|°c|min|s"
)


@dataclass(frozen=True)
class Sheet:
    """Named columns. `above` holds the rows over the header."""

    names: list[str]
    body: Grid
    above: Grid

    def position(self, *spellings: str) -> int | None:
        """The first column that goes by one of these names."""
        return next((self._positions[key] for key in map(folded, spellings) if key in self._positions), None)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {folded(name): position for position, name in reversed(list(enumerate(self.names)))}

    def described(self, position: int) -> list[str]:
        """A column as text, with numbers respelt only where a locale's spelling would hide their value."""
        column = self.body.take(columns=[position])
        cells = zip(column.column(0), column.numbers()[:, 0].tolist(), column.kinds[:, 0].tolist(), strict=True)
        return [
            text if kind != Kind.NUMBER or _is_plain(text, value) else f"{value:.15g}" for text, value, kind in cells
        ]

    def rows(self, rows: Selection) -> "Sheet":
        return Sheet(self.names, self.body.take(rows), self.above)


def _is_plain(text: str, value: float) -> bool:
    try:
        return float(text) == value
    except ValueError:
        return False


def is_text(kinds: NDArray) -> NDArray:
    """Which columns of kinds (rows, columns) have more words than values."""
    return (kinds == Kind.TEXT).sum(0) > ((kinds != Kind.TEXT) & (kinds != Kind.MISSING)).sum(0)


def _header_row(grid: Grid, options: Options) -> tuple[int, bool]:
    """The table's first row, and whether it names the columns."""
    top, later = grid.kinds[:_TOP], grid.kinds[min(grid.shape[0] // 2, _TOP) :][:500]
    numeric = (later <= Kind.BOUND).sum(0) > (later == Kind.TEXT).sum(0)
    filled = (top != Kind.MISSING).sum(1)
    first_full = int(np.argmax(filled >= max(0.6 * np.median((later != Kind.MISSING).sum(1)), min(filled.max(), 2))))
    worded = (top[:, numeric] == Kind.TEXT).sum(1) > numeric.sum() / 2
    last = first_full
    if worded.any():  # Words over the numeric columns: group names, column names, units or labels.
        last = int(np.argmax(worded & (filled >= 0.5 * filled[worded].max())))
        while last + 1 < len(top) and worded[last + 1]:
            last += 1
    elif not numeric.any():
        last = int(np.argmax(filled >= filled.max()))
    wanted = set(map(folded, (*options.named, *options.expected)))
    narrow = grid.take(columns=slice(3000))

    def merit(index: int) -> tuple[bool, int]:
        cells = [folded(cell) for cell in narrow.row(index) if cell]
        distinct = len(set(cells))
        # In the first cell, a wanted name may be a label row's. A header's own first cell may be blank.
        names_wanted = not wanted.isdisjoint(cells[1:]) and distinct > len(cells) / 2
        return names_wanted, distinct + (len(cells) == narrow.shape[1] - 1)

    candidates = range(last + 1 if worded.any() or not wanted else min(len(top), 12))
    row = max(candidates, key=lambda index: (merit(index)[0], index <= last and merit(index)[1]))
    is_plainly_names = worded[row] or merit(row)[0] or not numeric.any() or row + 1 == grid.shape[0]
    return row, bool(is_plainly_names or _numbers_are_names(grid, row, numeric, wanted))


def _numbers_are_names(grid: Grid, row: int, numeric: NDArray, wanted: set[str]) -> bool:
    """Whether a first row with numbers in the `numeric` columns is a header, as of m/z values, or a sample."""
    narrow = grid.take(columns=slice(3000))
    cells, below = narrow.row(row), narrow.row(row + 1)
    values = grid.take([row], np.flatnonzero(numeric)).numbers()[0]
    steps = np.diff(values[~np.isnan(values)])
    is_axis = len(steps) >= 10 and bool(np.all(steps > 0) or np.all(steps < 0))
    words = [
        (re.sub(r"\d+", "0", cell), re.sub(r"\d+", "0", other))
        for cell, other, kind in zip(cells, below, grid.kinds[row], strict=False)
        if kind == Kind.TEXT
    ]
    is_short = grid.lengths[grid.rows[row]] == grid.lengths[grid.rows[row + 1]] - 1
    has_corner = bool(IDENTIFIER.fullmatch(folded(cells[0]))) or folded(cells[0]) in wanted
    return bool(is_axis or is_short or has_corner or (words and all(word != other for word, other in words)))


def _require_even_rows(body: Grid, width: int, options: Options) -> None:
    """A row with a field too few or too many may have every later value under the wrong name."""
    lengths, lines = body.lengths[body.rows], body.lines[body.rows]
    beyond = (body.take(columns=slice(width, None)).kinds != Kind.MISSING).any(1)
    if beyond.any():
        raise InputError(
            f"Row {lines[beyond][0]} has {lengths[beyond][0]} fields, but the header has {width}. "
            "Is there a stray separator, or a decimal comma in a comma-separated file?"
        )
    short = lengths < min(width, np.median(lengths))
    # Some programs leave out the empty fields at the end of every row that has them.
    if short.any() and short.sum() < 3:
        raise InputError(
            f"Row {lines[short][0]} has {counted(lengths[short][0], 'field')}, but the header has {width}. "
            "Is the file truncated, or a quotation mark left open?"
        )
    if short.any():
        options.note(
            f"{counted(short.sum(), 'row')} end early, such as row {lines[short][0]}. The rest of each is missing."
        )


def _without_extras(body: Grid, names: list[str], options: Options) -> Grid:
    """Drop notes, a row of units, repeats of the header, and totals."""
    kinds, count = body.kinds, body.shape[0]
    numeric, filled = ~is_text(kinds) & (kinds <= Kind.BOUND).any(0), (kinds != Kind.MISSING).sum(1)
    valued, words = (kinds <= Kind.BOUND).sum(1) > 0, (kinds == Kind.TEXT).sum(1)
    extras = {}
    for row in np.flatnonzero(~valued).tolist():
        cells = body.row(row)
        present = [folded(cell) for cell in cells if cell]
        is_last = numeric.any() and not valued[row:].any()
        if (
            len(present) == 1 and len(names) > 1 and (len(names) > 2 or is_last or body.lengths[body.rows[row]] == 1)
        ) or (is_last and len(present) == 2 and len(names) > 4 and body.lengths[body.rows[row]] == 2):
            extras[row] = "a note"
        elif cells == names:
            extras[row] = "the header again"
        elif (
            row == 0
            and numeric.any()
            and words[0]
            and sum(bool(_UNIT.fullmatch(c)) for c in present) > len(present) / 2
        ):
            extras[row] = "units"
    for row in [row for row in range(count) if row not in extras][:-7:-1]:
        labels = (
            [folded(cell) for cell, kind in zip(body.row(row), kinds[row], strict=True) if kind == Kind.TEXT]
            if words[row] == 1
            else []
        )
        # A sample may be called Max, but then it has its other descriptions too, or there are none.
        if not (labels and _SUMMARY.fullmatch(labels[0]) and (labels[0] != "max" or filled[row] < filled.max())):
            break
        extras[row] = labels[0]
    if extras:
        listed = [f"{body.lines[body.rows[row]]} ({reason})" for row, reason in sorted(extras.items())[:8]]
        options.note(f"Left out {counted(len(extras), 'row')} without data: {', '.join(listed)}.")
    return body.take(np.setdiff1d(np.arange(count), list(extras)))


def find_sheet(grid: Grid, options: Options) -> Sheet:
    """Find the header and the data under it."""
    if grid.shape[0] < 2:
        raise InputError("It has no rows of data.")
    options.used.add("header")
    if options.header is None:
        row, has_header = _header_row(grid, options)
        found = (
            f"The header is row {grid.lines[grid.rows[row]]}"
            if has_header
            else "Found no header, so columns go by number"
        )
        options.note(f"{found} (--header).")
    else:
        row, has_header = int(np.searchsorted(grid.lines[grid.rows], options.header)), options.header > 0
    body = grid.take(slice(row + has_header, None))
    if not body.shape[0]:
        raise InputError("It has no rows of data under its header.")
    usual = int(np.median(body.lengths[body.rows]))
    width = int(grid.lengths[grid.rows[row]]) if has_header else usual
    names = grid.row(row) if has_header else [f"column_{index + 1}" for index in range(grid.shape[1])]
    if has_header and usual == width + 1 and (body.kinds[:, width] != Kind.MISSING).any():
        names, width = ["", *names[:-1]], usual  # R writes no name over its row names.
    body = _without_extras(body, names, options)
    if not body.shape[0]:
        raise InputError("It has no rows of data under its header.")
    _require_even_rows(body, width, options)
    used = np.flatnonzero(np.array([bool(name) for name in names]) | (body.kinds != Kind.MISSING).any(0))
    if not has_header:
        used = np.flatnonzero((body.kinds != Kind.MISSING).any(0))
    return Sheet([names[index] for index in used.tolist()], body.take(columns=used), grid.take(slice(row), used))


def measurements(body: Grid, names: list[str], options: Options) -> NDArray:
    """The values of cells (samples, features), with notices of those that were not plain numbers."""
    kinds = body.kinds
    if not kinds.size:
        raise InputError("It has no columns of numbers to use as features. Are --separator and --header right?")

    def first(kind: Kind) -> str:
        row, column = np.unravel_index(np.argmax(kinds == kind), kinds.shape)
        return body.where(int(row), int(column))

    counts = {
        kind: int(np.count_nonzero(kinds == kind)) for kind in (Kind.AMBIGUOUS, Kind.BOUND, Kind.UNDETECTED, Kind.TEXT)
    }
    if counts[Kind.AMBIGUOUS]:
        raise InputError(
            f"{first(Kind.AMBIGUOUS)} could have a decimal or a thousands mark. Give --decimal . or --decimal ,"
        )
    if count := counts[Kind.BOUND]:
        options.note(f"Read {counted(count, 'censored value')} as the limit stated, such as {first(Kind.BOUND)}.")
    if count := counts[Kind.UNDETECTED]:
        options.note(f"Read {counted(count, 'undetected value')} as missing, such as {first(Kind.UNDETECTED)}.")
    if count := counts[Kind.TEXT]:
        affected = [names[index] for index in np.flatnonzero((kinds == Kind.TEXT).any(0))]
        options.note(
            f"Read {counted(count, 'stray word')} in {examples(affected)} as missing, such as {first(Kind.TEXT)}."
        )
    return body.numbers()


def require_column(sheet: Sheet, name: str) -> int:
    """The position of a column that the user named."""
    position = find(name, sheet.names)
    if position is None:
        raise InputError(f"It has no column '{name}'. Its columns are {examples(sheet.names, 12)}.")
    return position
