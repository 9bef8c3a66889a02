"""The block of measurements in a table, and the rows around its header that describe the block's columns.

                            batch   1    1    2        <- a description, with its label in the corner
                            group   ill       well     <- one that spans columns, as merged cells leave it
    name    PubChem   ...           s1   s2   s3       <- the header
    urea    1176                    4.1  7.9  5.2

The columns may be samples, as here, or features.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from markersift.io.context import ReadContext
from markersift.io.names import SAMPLE_NAME, find, folded, repeated, unique, variety_of
from markersift.io.roles import is_control_name
from markersift.io.table import TextColumns
from markersift.io.tables.cells import Kind
from markersift.io.tables.grid import Grid, has_value
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.headings import NUMERIC_DESCRIPTION, is_quantity, most_wanted
from markersift.prose import examples

# A row describes the columns if it fills this share of them. Titles and notes fill fewer.
_LEAST_FILL = 0.8
_LEAST_FILL_UNDER_A_LABEL = 0.5
# A row can name the columns if this share of its cells differ.
_LEAST_VARIETY = 0.9
# Only saves time: a preamble may be long, and only its last rows can belong to the table.
_MOST_ROWS = 60
_UNLABELLED = "group"
_STANDARD = re.compile(r"\(ISTD\)")  # As MassHunter marks an internal standard.
_RESULTS = re.compile(r" (results|method)$", re.I)


@dataclass(frozen=True)
class Block:
    """A table whose surroundings have been read.

    Attributes
    ----------
    headed : HeadedGrid
    descriptions : dict
        By label, a cell for each of the columns.
    start : int
        The first column that they describe, or 0.
    has_corner : bool
        Whether labels stand just before that column, which shows that nothing before it is a measurement.
    quantity : str or None
        What was chosen, where each measurement had several columns.
    """

    headed: HeadedGrid
    descriptions: TextColumns
    start: int = 0
    has_corner: bool = False
    quantity: str | None = None

    def take_columns(self, positions: list[int]) -> "Block":
        """Some of the columns, in any order that keeps those before `start` before it."""
        headed = self.headed
        names = [headed.names[position] for position in positions]
        taken = HeadedGrid(names, headed.body.take(columns=positions), headed.above.take(columns=positions))
        start = sum(position < self.start for position in positions)
        return replace(self, headed=taken, descriptions=self.at(positions), start=start)

    def at(self, positions: list[int]) -> TextColumns:
        """The descriptions of some columns."""
        return {label: [cells[position] for position in positions] for label, cells in self.descriptions.items()}


def filled_sideways(cells: list[str]) -> list[str]:
    """Each empty cell as the last filled one before it."""
    filled: list[str] = []
    for cell in cells:
        filled.append(cell or (filled[-1] if filled else ""))
    return filled


def _rows_under_header(headed: HeadedGrid) -> int:
    """How many of the body's first rows are indented past its columns of names, as rows of units or limits may be."""
    is_filled = headed.body.kinds[:_MOST_ROWS] != Kind.MISSING
    indents = is_filled.argmax(axis=1)
    corner = int(indents[0])
    count = int(np.argmin(np.append(indents == corner, False)))
    cells = headed.body.take(slice(_MOST_ROWS)).column(corner)
    # A word that recurs further down is a sample's, such as its group.
    has_labels = (headed.body.kinds[:count, corner] == Kind.TEXT).all() and set(cells[:count]).isdisjoint(cells[count:])
    names_before = np.count_nonzero(headed.is_worded[:corner] & is_filled[count:, :corner].all(axis=0))
    stands_at_the_block = not headed.is_worded[corner + 1 : corner + 2].any()
    return count if names_before > 1 and has_labels and stands_at_the_block and count < len(indents) else 0


def _are_spans(cells: list[str], lengths: NDArray) -> bool:
    """Whether a row's filled cells each stand for the empty ones after them, rather than among gaps.

    `lengths` counts the columns from each to the next. Only under wider spans does a label return, and then evenly.
    """
    has_neighbours_alike = any(cell == following for cell, following in pairwise(cells))
    is_even = len(set(lengths.tolist())) == 1
    return bool((lengths > 1).mean() > 1 / 2) and not has_neighbours_alike and (is_even or not repeated(cells))


def _described(
    row: Grid, is_measured: NDArray, headings: list[str], context: ReadContext
) -> tuple[int, int, list[str]] | None:
    """Where a row's label is, or −1, where its cells start, and all its cells. None if it is only a title or a note."""
    filled = np.flatnonzero(row.kinds[0] != Kind.MISSING)
    over_block = filled[is_measured[filled]]
    if len(over_block) < 2:
        return None
    start = int(over_block[0])
    label = int(filled[filled < start].max(initial=-1))
    cells = HeadedGrid([""], row.transposed(), row).text(0)
    is_named = label >= 0 and folded(cells[label]) in map(folded, context.options.named_columns)
    cells[:start] = [""] * start
    block = np.flatnonzero(is_measured)
    block = block[block >= start]
    spanning = [cells[position] for position in over_block]
    if _are_spans(spanning, np.diff(np.searchsorted(block, over_block), append=len(block))):
        context.note(f"In row {row.lines[0]}, {examples(spanning, 3)} each cover the empty cells to their right.")
        # QC samples and blanks that follow a group without a label of their own are not in it.
        covered = zip(cells, filled_sideways(cells), headings, strict=True)
        return label, start, [own if is_control_name(heading) else cell for own, cell, heading in covered]
    is_in_the_corner = label > 0 and len(filled) == len(over_block) + 1
    is_full = len(over_block) >= (_LEAST_FILL if label < 0 else _LEAST_FILL_UNDER_A_LABEL) * len(block)
    return (label, start, cells) if is_full or is_in_the_corner or is_named else None


def _surroundings(headed: HeadedGrid, context: ReadContext) -> Block:
    under = _rows_under_header(headed)
    rows = [headed.above.take([row]) for row in range(headed.above.shape[0])[-_MOST_ROWS:]]
    rows += [headed.body.take([row]) for row in range(under)]
    if not rows:
        return Block(headed, {})
    headed = headed.take_rows(slice(under, None))
    is_measured = _measured(headed)
    labels = []
    columns = []
    places = []
    for row in rows:
        if found := _described(row, is_measured, headed.names, context):
            label, start, cells = found
            labels.append(row.row(0)[label] if label >= 0 else _UNLABELLED)
            columns.append(cells)
            places.append((label, start))
    if not places:
        return Block(headed, {})
    # A row with gaps may start late, so a label in the corner shows the start better.
    corners = [label + 1 for label, _ in places if label > 0 and is_measured[label + 1]]
    start = min(*corners, *(start for _, start in places), len(is_measured))
    return Block(headed, dict(zip(unique(labels), columns, strict=True)), start, has_corner=bool(corners))


def _measured(headed: HeadedGrid) -> NDArray:
    """Which columns hold numbers that could be measurements."""
    is_named = np.array(list(map(bool, headed.names)))
    is_measured = ~headed.is_worded & (is_named | has_value(headed.body.kinds).any(axis=0))
    recurring = set(repeated(headed.names))
    for position in np.flatnonzero(is_measured).tolist():
        name = headed.names[position]
        is_empty = not has_value(headed.body.kinds[:, position]).any()
        if name in recurring or not (is_empty or NUMERIC_DESCRIPTION.fullmatch(folded(name))):
            break
        is_measured[position] = False
    return is_measured


def _named_by_a_description(block: Block) -> Block | None:
    """Where the header leaves the block's columns blank or gives their groups, and another row tells them apart."""
    own = block.headed.names[block.start :]
    varieties = {label: variety_of(cells[block.start :]) for label, cells in block.descriptions.items()}
    naming = [label for label, variety in varieties.items() if variety > _LEAST_VARIETY]
    if not naming:
        return None
    label = max(naming, key=lambda label: bool(SAMPLE_NAME.search(folded(label))))
    descriptions = dict(block.descriptions)
    if any(own):
        corner = block.headed.names[block.start - 1]
        # Metabolon puts two headings in that cell, such as 'Group HMDB': the row's and then the column's.
        heading = corner.split()[0] if folded(corner).startswith(_UNLABELLED) else _UNLABELLED
        descriptions.setdefault(heading, [""] * block.start + own)
    measured = list(range(block.start, len(block.headed.names)))
    return _renamed(replace(block, descriptions=descriptions), measured, descriptions[label])


def chosen_quantity(quantities: list[str], format: str | None, context: ReadContext) -> str:
    """Of what a file reports of each measurement, what the user named, or else what is usually wanted."""
    context.use("quantity")
    wanted = context.wanted_quantity(format)
    position = None if wanted is None else find(wanted, quantities)
    usual = most_wanted(list(map(folded, quantities)))
    if position is None and (wanted is not None or len(usual) != 1):
        complaint = f"For each measurement it gives {examples(quantities, 12)}. Choose one with --quantity."
        raise context.absent_quantity(format, complaint, quantities)
    chosen = quantities[usual[0] if position is None else position]
    context.note(f"The measurements are '{chosen}', out of {examples(quantities, 8)}.", "quantity", chosen)
    return chosen


def _with_one_header(block: Block, context: ReadContext) -> Block:
    """Where the header's names recur under those of a row above, take one quantity, or else join the two names."""
    names = block.headed.names
    recurring = set(repeated(names[block.start :]))
    tiered = [position for position, name in enumerate(names) if position >= block.start and name in recurring]
    if 2 * len(tiered) <= len(names) - block.start:  # Such as a column of means after each group.
        return block
    for label, upper in block.descriptions.items():
        upper = filled_sideways(upper)
        if len({(upper[position], names[position]) for position in tiered}) < len(tiered):
            continue
        for quantities, subjects in (names, [_RESULTS.sub("", cell) for cell in upper]), (upper, names):
            kinds = list(dict.fromkeys(quantities[position] for position in tiered))
            if 2 * sum(is_quantity(folded(kind)) for kind in kinds) > len(kinds):
                chosen = chosen_quantity(kinds, None, context)
                without_label = {name: cells for name, cells in block.descriptions.items() if name != label}
                block = replace(block, descriptions=without_label, has_corner=True, quantity=chosen)
                unwanted = {at for at in tiered if quantities[at] != chosen or _STANDARD.search(subjects[at])}
                kept = [position for position in range(len(names)) if position not in unwanted]
                return _renamed(block, tiered, subjects).take_columns(kept)
        return _renamed(block, tiered, [f"{above} {name}".strip() for above, name in zip(upper, names, strict=True)])
    return block


def _renamed(block: Block, positions: list[int], others: list[str]) -> Block:
    """The columns at some positions go by other names, which have a cell for every column."""
    names = list(block.headed.names)
    for position in positions:
        names[position] = others[position]
    return replace(block, headed=HeadedGrid(names, block.headed.body, block.headed.above))


def find_block(headed: HeadedGrid, context: ReadContext) -> Block:
    """Read what surrounds a table's measurements, and give their columns one row of names."""
    block = _surroundings(headed, context)
    if not block.descriptions or variety_of(block.headed.names[block.start :]) > _LEAST_VARIETY:
        return block
    if all(is_quantity(folded(name)) for name in set(block.headed.names[block.start :])):
        return _with_one_header(block, context)
    return _named_by_a_description(block) or _with_one_header(block, context)
