"""Whether a plain table has its samples in rows or in columns."""

import re
from collections.abc import Callable, Collection, Iterable

import numpy as np

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.identities import NUMBERED_FEATURE, peak_headings
from markersift.io.names import RAW_EXTENSION, SAMPLE_NAME, SUBJECT_NAME, folded, numbered_column, repeated, shape_of
from markersift.io.tables.block import Block
from markersift.io.tables.cells import Kind
from markersift.io.tables.grid import mostly_words
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.headings import FEATURE_HEADING, NUMERIC_ANNOTATION
from markersift.io.tables.joining import loosest_key

_LABEL = re.compile(r"class(es)?|labels?|groups?|condition|phenotype|status|diagnosis|treatment|batch")
_TITLE = re.compile(r"samples?([\W_]+(info\w*|details|data|metadata|description))?")
_FEATURE_NAME = re.compile(r"FT?\d+|M\d+T\d+\w*|ENS[A-Z]+\d+|HMDB\d+|[OPQ]\d[A-Z0-9]{3}\d([;-].*)?")
_TOP_ROWS = 3
"""Labels stand right under the header. Further down, a row called 'group' may be a feature."""
_FEWEST_KNOWN_SAMPLES = 3
"""An identifier may stand in any column, so fewer hits among the headings could be chance."""
_AS_MANY = 0.5
"""Past this share of the shorter side, as where rows and columns are both numbered, a tie is no chance."""
_HEADINGS_TO_JUDGE = 30
"""Columns that describe features stand before the samples."""
_FEWEST_SAMPLES_UNDER_LABELS = 4
"""With fewer columns of numbers, a row of words may be one sample's stray remarks."""


def label_rows(headed: HeadedGrid, context: ReadContext) -> dict[int, str]:
    """The rows that would describe the samples, if those are in columns, with their names."""
    wanted = set(map(folded, context.options.named_columns))
    is_worded_row = mostly_words(headed.body.kinds[:, ~headed.is_worded].T)
    beside_block = headed.body.take(columns=np.flatnonzero(headed.is_worded))
    rows = {}
    for row, name in enumerate(headed.body.column(0)):
        if not name and (is_worded_row[row] or row < _TOP_ROWS):  # It may stand in another column of words.
            name = next(filter(None, beside_block.row(row)), "")
        is_called_a_label = row < _TOP_ROWS and _LABEL.fullmatch(folded(name))
        if name and (is_worded_row[row] or folded(name) in wanted or is_called_a_label):
            rows[row] = name
    return rows


def side_of_samples(block: Block, context: ReadContext, known_samples: Collection[str]) -> str:
    """Give "rows" or "columns", by weighing the cues from the surest down. The first column must hold the names."""
    headed = block.headed
    first_column = headed.body.column(0)
    return (
        _side_by_numbering(headed.names, first_column, context)
        or _side_by_wanted_columns(headed.names, [*block.descriptions, *first_column], context)
        or _side_by_known_samples(headed.names, first_column, known_samples)
        or _side_by_surroundings(block)
        or _side_by_look(headed, first_column, context)
    )


def _side_by_numbering(headings: list[str], first_column: list[str], context: ReadContext) -> str | None:
    """Features that are known by m/z may have been renumbered, so only the look of their names is a guide."""
    identities = {} if context.expected is None else context.expected.provenance.identities
    numbered = [name for name in context.expected_features if name in identities and NUMBERED_FEATURE.fullmatch(name)]
    if not numbered:
        return None
    if peak_headings(headings):
        return "columns"
    shapes = set(map(shape_of, numbered))

    def are_numbered(names: list[str]) -> bool:
        return sum(shape_of(name) in shapes for name in names) > len(names) / 2

    if are_numbered(headings) == are_numbered(first_column):
        return None
    return "rows" if are_numbered(headings) else "columns"


def _hits(wanted: Iterable[str], names: list[str], key: Callable[[str], str]) -> int:
    keys = set(map(key, wanted))
    return len(keys.intersection(map(key, names))) if keys else 0


def _side_by_wanted_columns(headings: list[str], first_column: list[str], context: ReadContext) -> str | None:
    """The target and the features are headings when samples are rows. A column's number says nothing."""
    target = [name for name in context.options.named_columns[:1] if not name.isdecimal()]
    wanted = [*target, *context.expected_features]
    across = _hits(wanted, headings, folded)
    down = _hits(wanted, first_column, folded)
    if across == down:
        return None
    return "rows" if across > down else "columns"


def _side_by_known_samples(headings: list[str], first_column: list[str], known: Collection[str]) -> str | None:
    across = _hits(known, headings, loosest_key)
    down = _hits(known, first_column, loosest_key)
    if max(across, down) < _FEWEST_KNOWN_SAMPLES:
        return None
    if min(across, down) > _AS_MANY * min(len(headings) - 1, len(first_column)) and across == down:
        raise InputError(
            "The sample sheet's names fit its rows as well as its columns. Give --samples-in rows or columns.",
            option="samples_in",
            choices=("rows", "columns"),
        )
    return None if across == down else "columns" if across > down else "rows"


def _side_by_surroundings(block: Block) -> str | None:
    """Rows above the header describe samples if their labels say so, and features if the header names samples."""
    for label, cells in block.descriptions.items():
        # 'Sample information' over other spans is the title of the columns that name the samples.
        names_each = all(cells[block.start :]) and not repeated(cells[block.start :])
        is_a_title = _TITLE.fullmatch(folded(label)) and not (names_each or block.has_corner)
        if SAMPLE_NAME.search(folded(label)) and not is_a_title:
            return "columns"
    if block.has_corner and any(SAMPLE_NAME.fullmatch(folded(name)) for name in block.headed.names[: block.start]):
        return "rows"
    return (
        "columns" if block.has_corner and any(_LABEL.fullmatch(folded(label)) for label in block.descriptions) else None
    )


def _side_by_look(headed: HeadedGrid, first_column: list[str], context: ReadContext) -> str:
    headings = headed.names
    if numbered_column(0) in headings[:2]:  # It has no header.
        return "rows"
    has_labels_on_top = any(row < _TOP_ROWS for row in label_rows(headed, context))
    if has_labels_on_top and headed.body.kinds[-1, 0] == Kind.TEXT:
        return "columns" if (~headed.is_worded).sum() >= _FEWEST_SAMPLES_UNDER_LABELS else "rows"
    first_headings = [folded(name) for name in headings[:_HEADINGS_TO_JUDGE]]
    if FEATURE_HEADING.fullmatch(first_headings[0]):
        return "columns"
    # One such heading may be a feature's own name, as 'Mass' is among a patient's.
    annotations = sum(bool(NUMERIC_ANNOTATION.fullmatch(name)) for name in first_headings)
    if annotations > 1 and not any(
        SAMPLE_NAME.fullmatch(name) or SUBJECT_NAME.fullmatch(name) for name in first_headings
    ):
        return "columns"
    if sum(bool(RAW_EXTENSION.search(name)) for name in headings) > len(headings) / 2:
        return "columns"
    has_labels = headed.is_worded[1:].any()
    if not has_labels and all(_FEATURE_NAME.fullmatch(name) for name in first_column):
        return "columns"
    return "rows"
