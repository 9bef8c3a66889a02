"""Plain tables with a row a sample: which columns are features, and which one names the samples."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.names import IDENTIFIER, SAMPLE_NAME, find, folded, numbered_column, unique, variety_of
from markersift.io.table import Table
from markersift.io.tables.block import Block
from markersift.io.tables.cells import NO_LABEL
from markersift.io.tables.headed import HeadedGrid, measurements
from markersift.prose import examples

_ONES = {"yes", "y", "true", "present", "male", "m"}
_ZEROS = {"no", "n", "false", "absent", "female", "f"}
_DATE_HEADING = re.compile(r"(.*[\W_])?date([\W_].*)?", re.I)
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}$|\d\d? \w{3,9} \d{4}|\d{4}-\d\d-\d\d")
_CELLS_TO_CHECK_FOR_DATES = 20
_LONGEST_BOOKKEEPING_NAME = 23
"""A longer name is a feature's even if it ends in 'id' or holds 'date'."""
_MOST_TEXT_COLUMNS = 1000
"""Past this, and past half of all columns, the numbers were probably not understood."""
# The share of distinct values that an identifier needs. A column called 'sample' may repeat itself for replicates.
_LEAST_VARIETY = 0.9
_LEAST_VARIETY_OF_SAMPLE_NAMES = 0.3


def is_bookkeeping(name: str) -> bool:
    """Whether a heading is that of an identifier, a row number or a date."""
    if len(name) > _LONGEST_BOOKKEEPING_NAME:
        return False
    return bool(IDENTIFIER.fullmatch(name.casefold()) or _DATE_HEADING.fullmatch(name))


def table_of_sample_rows(block: Block, context: ReadContext) -> Table:
    """Columns of numbers are features, as are those of yes and no. The others describe the samples."""
    headed = block.headed
    options = context.options
    titles = [name or numbered_column(position) for position, name in enumerate(headed.names)]
    found = (find(name, headed.names) for name in options.named_columns)
    named = [position for position in found if position is not None]
    target = find(options.target, headed.names) if options.target else None
    is_description = _description_columns(headed, named, options.features)
    if block.has_corner:
        is_description[: block.start] = True
    descriptions = {position: headed.text(position) for position in np.flatnonzero(is_description).tolist()}

    if context.use("identifier"):
        identifier: int | None = headed.require_column(str(options.identifier), "identifier")
    else:
        identifier = _guess_identifier(headed, descriptions, target)
        if identifier is None:
            context.note("Found no sample identifiers, so samples go by row number.", "identifier")
        else:
            context.note(f"Samples are named by '{titles[identifier]}'.", "identifier", titles[identifier])

    in_block = {at: cells for at, cells in descriptions.items() if at >= block.start or not block.has_corner}
    binary = _binary_columns(in_block, named, None if target is None else descriptions[target])
    if binary:
        listed = examples(titles[position] for position in binary)
        context.note(f"Read as 1 for yes or male, and 0 for no or female: {listed}.", "exclude")
    accounted_for = {identifier, *named, *binary}
    if others := [titles[position] for position in descriptions if position not in accounted_for]:
        context.note(f"Not features, being text, dates or identifiers: {examples(others, 12)}.")

    positions = np.flatnonzero(~is_description).tolist()
    numeric = headed.body.take(columns=positions)
    values, sides = measurements(numeric, [titles[position] for position in positions], context)
    if binary:
        positions += binary
        order = np.argsort(positions)
        values = np.column_stack([values, *binary.values()])[:, order]
        if sides is not None:
            sides = np.pad(sides, [(0, 0), (0, len(binary))])[:, order]
        positions.sort()
    headings = unique([titles[position] for position in descriptions])
    return Table(
        values,
        samples=None if identifier is None else descriptions[identifier],
        features=[titles[position] for position in positions],
        metadata=dict(zip(headings, descriptions.values(), strict=True)),
        annotations=pd.DataFrame(block.at(positions)),
        sides=sides,
    )


def _description_columns(headed: HeadedGrid, named: list[int], feature_pattern: str | None) -> NDArray:
    """A mask of the columns that are text, bookkeeping, or `named` in an option."""
    is_description = headed.is_worded.copy()
    for position, name in enumerate(headed.names):
        if not is_bookkeeping(name):
            continue
        # A column called NO is a row number if it is whole, and nitric oxide if not.
        is_nitric_oxide = name == "NO" and np.nansum(headed.numbers(position) % 1)
        is_asked_for = feature_pattern and re.search(feature_pattern, name)
        if not is_nitric_oxide and not is_asked_for:
            is_description[position] = True
    is_description[named] = True
    if is_description.sum() > max(_MOST_TEXT_COLUMNS, len(is_description) / 2):
        raise InputError(
            "Nearly all of its columns hold text. Are --separator, --decimal and --samples-in right?",
            option="separator",
        )
    return is_description


def _guess_identifier(headed: HeadedGrid, descriptions: dict[int, list[str]], target: int | None) -> int | None:
    """Of the columns that tell the samples apart: one called 'sample', or one called like an identifier, or any."""
    merits = {}
    for position, cells in descriptions.items():
        name = folded(headed.names[position])
        is_called_sample = bool(SAMPLE_NAME.fullmatch(name))
        is_called_identifier = is_called_sample or bool(IDENTIFIER.fullmatch(name))
        holds_names = headed.is_worded[position] and not _are_dates(cells)
        variety = variety_of(cells)
        least_variety = _LEAST_VARIETY_OF_SAMPLE_NAMES if is_called_sample else _LEAST_VARIETY
        if position == target or variety <= least_variety or not (is_called_identifier or holds_names):
            continue
        if _only_counts_rows(cells):
            merits[position] = (is_called_sample, False, 0.0)
        else:
            merits[position] = (is_called_sample, is_called_identifier, variety)
    return max(merits, key=merits.__getitem__, default=None)


def _are_dates(cells: list[str]) -> bool:
    return sum(bool(_DATE.match(cell)) for cell in cells[:_CELLS_TO_CHECK_FOR_DATES]) > 1


def _only_counts_rows(cells: list[str]) -> bool:
    return any(all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1))


def _binary_columns(
    descriptions: dict[int, list[str]], named: list[int], target: list[str] | None
) -> dict[int, list[float]]:
    """The yes-or-no and sex columns as numbers, except any that only spells the target another way."""
    codes = dict.fromkeys(_ONES, 1.0) | dict.fromkeys(_ZEROS, 0.0)
    binary = {}
    for position, cells in descriptions.items():
        words = [folded(cell) for cell in cells]
        present = set(words) - NO_LABEL
        if position in named or not present or not present <= codes.keys():
            continue
        if target is None or not _say_the_same(words, target):
            binary[position] = [codes.get(word, np.nan) for word in words]
    return binary


def _say_the_same(first: list[str], second: list[str]) -> bool:
    """Whether each value of one column goes with just one value of the other."""
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))
