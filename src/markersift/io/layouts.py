"""Plain tables, with samples in rows or in columns."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from markersift.errors import InputError, examples
from markersift.io.cells import NO_LABEL, Kind
from markersift.io.joining import loose_key
from markersift.io.names import IDENTIFIER, RAW_EXTENSION, SAMPLE_NAME, find, folded, unique
from markersift.io.options import Options
from markersift.io.sheets import Sheet, is_text, measurements, require_column
from markersift.io.table import Table

_ONES, _ZEROS = {"yes", "y", "true", "present", "male", "m"}, {"no", "n", "false", "absent", "female", "f"}
_DATE_HEADING = re.compile(r"(.*[\W_])?date([\W_].*)?", re.I)
_LABEL = re.compile(r"class(es)?|labels?|groups?|condition|phenotype")
_FEATURE_HEADING = re.compile(
    r"(feature|protein|peptide|gene|metabolite|compound|analyte|lipid|probe|accession|uniprot)s?[\W_]*(id|name|symbol|group)?s?"
)
_FEATURE_NAME = re.compile(r"FT?\d+|M\d+T\d+\w*|ENS[A-Z]+\d+|HMDB\d+|[OPQ]\d[A-Z0-9]{3}\d([;-].*)?")
_ANNOTATION = re.compile(
    r"(row |average |calc\. )?(m/?z|mass|mw|molecular weight|rt|retention[ _.]time|ri|ccs|charge|id|idx|index|entrez.*)"
    r"[ _.]?(med|min|max|[\[(].*)?"
)


def _label_rows(sheet: Sheet, first: list[str], options: Options) -> list[int]:
    """Rows that would describe the samples, if those are in columns."""
    kinds, wanted = sheet.body.kinds, set(map(folded, options.named))
    worded = is_text(kinds[:, ~is_text(kinds)].T)
    return [
        row
        for row, name in enumerate(first)
        if name and (worded[row] or folded(name) in wanted or (row < 3 and _LABEL.fullmatch(folded(name))))
    ]


def _samples_are_in_columns(sheet: Sheet, options: Options, known_samples: Collection[str]) -> bool:
    """Weigh the cues from the surest down."""
    names, first = sheet.names, sheet.body.column(0)
    for wanted, key, are_samples in (
        ([*(name for name in options.named[:1] if not name.isdecimal()), *options.expected], folded, False),
        (known_samples, loose_key, True),
    ):
        if keys := set(map(key, wanted)):
            across, down = (len(keys.intersection(map(key, side))) for side in (names, first))
            # An identifier may stand in any column, so a few hits in the header are not enough.
            if across != down and (not are_samples or max(across, down) > 2):
                return (across > down) == are_samples
    if "column_1" in names[:2]:
        return False
    if any(row < 3 for row in _label_rows(sheet, first, options)) and sheet.body.kinds[-1, 0] == Kind.TEXT:
        worded = is_text(sheet.body.kinds)
        return bool((~worded).sum() > 3)
    if (
        _FEATURE_HEADING.fullmatch(folded(names[0]))
        or sum(bool(RAW_EXTENSION.search(name)) for name in names) > len(names) / 2
    ):
        return True
    unlabelled = not is_text(sheet.body.kinds)[1:].any()
    return unlabelled and all(_FEATURE_NAME.fullmatch(name) for name in first)


def _identifier(sheet: Sheet, described: Mapping[int, list[str]], options: Options) -> int | None:
    if options.identifier:
        options.used.add("identifier")
        return require_column(sheet, options.identifier)

    def merit(position: int) -> tuple[bool, bool, bool, float]:
        name, cells = folded(sheet.names[position]), described[position]
        variety = len(set(cells) - {""}) / len(cells)
        is_counter = cells in ([str(row + start) for row in range(len(cells))] for start in (0, 1))
        is_named = bool(SAMPLE_NAME.fullmatch(name) or IDENTIFIER.fullmatch(name))
        is_word = bool(is_text(sheet.body.kinds[:, [position]])[0]) and sum(map(_is_date, cells[:20])) < 2
        fits = (variety > 0.9 and (is_named or is_word)) or (bool(SAMPLE_NAME.fullmatch(name)) and variety > 0.3)
        return fits, bool(SAMPLE_NAME.fullmatch(name)), is_named and not is_counter, variety - is_counter

    target = find(options.target, sheet.names) if options.target else None
    best = max((position for position in described if position != target), key=merit, default=None)
    return best if best is not None and merit(best)[0] else None


def _is_date(text: str) -> bool:
    return bool(re.match(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}$|\d\d? \w{3,9} \d{4}|\d{4}-\d\d-\d\d", text))


def _zeros_and_ones(cells: list[str], target: list[str] | None) -> list[float] | None:
    """A yes-or-no or sex column as numbers, unless it only spells the target another way."""
    words = [folded(cell) for cell in cells]
    present = set(words) - NO_LABEL
    if not present or not present <= _ONES | _ZEROS:
        return None
    if target is not None and len(set(zip(words, target, strict=True))) == len(set(words)) == len(set(target)):
        return None
    return [1.0 if word in _ONES else 0.0 if word in _ZEROS else np.nan for word in words]


def _is_bookkeeping(name: str) -> bool:
    return len(name) < 24 and bool(IDENTIFIER.fullmatch(name.casefold()) or _DATE_HEADING.fullmatch(name))


def _by_rows(sheet: Sheet, options: Options) -> Table:
    worded = is_text(sheet.body.kinds)
    aside = worded.copy()
    for place, name in enumerate(sheet.names):
        # A column called NO is a row number if it is whole, and nitric oxide if not.
        if _is_bookkeeping(name):
            aside[place] |= name != "NO" or not np.nansum(sheet.body.take(columns=[place]).numbers() % 1)
    if options.features:
        aside &= worded | [not re.search(options.features, name) for name in sheet.names]
    named = [position for name in options.named if (position := find(name, sheet.names)) is not None]
    aside[named] = True
    if aside.sum() > max(1000, len(aside) / 2):
        raise InputError("Nearly all of its columns hold text. Are --separator, --decimal and --samples-in right?")
    described = {position: sheet.described(position) for position in np.flatnonzero(aside).tolist()}
    identifier = _identifier(sheet, described, options)
    titles = [name or f"column_{position + 1}" for position, name in enumerate(sheet.names)]
    if identifier is None:
        options.note("Found no sample identifiers, so samples go by row number (--identifier).")
    elif not options.identifier:
        options.note(f"Samples are named by '{titles[identifier]}' (--identifier).")
    target = described[named[0]] if options.target and find(options.target, sheet.names) is not None else None
    coded = {position: _zeros_and_ones(cells, target) for position, cells in described.items() if position not in named}
    binary = {position: values for position, values in coded.items() if values}
    if binary:
        listed = examples(titles[position] for position in binary)
        options.note(f"Read as 1 for yes or male, and 0 for no or female (--exclude): {listed}.")
    if others := [titles[position] for position in described if position not in (identifier, *named, *binary)]:
        options.note(f"Not features, being text, dates or identifiers: {examples(others, 12)}.")
    features = [titles[position] for position in np.flatnonzero(~aside).tolist()]
    values = measurements(sheet.body.take(columns=np.flatnonzero(~aside)), features, options)
    if binary:
        order = np.argsort([*np.flatnonzero(~aside), *binary])
        values = np.column_stack([values, *binary.values()])[:, order]
        features = np.array([*features, *(titles[position] for position in binary)], object)[order].tolist()
    metadata = dict(zip(unique([titles[position] for position in described]), described.values(), strict=True))
    return Table(values, None if identifier is None else described[identifier], features, metadata)


def by_features(
    sheet: Sheet,
    features: list[str],
    samples: Mapping[int, str],
    annotations: Mapping[str, int | None],
    options: Options,
    zero_is_missing: bool = False,
) -> Table:
    """A table with a row a feature. `samples` names the columns of measurements, and `annotations` those to carry."""
    options.agree(samples_in="columns")
    features = [name or f"row_{row + 1}" for row, name in enumerate(features)]
    values = measurements(sheet.body.take(columns=list(samples)).transposed(), features, options)
    carried = {name: sheet.described(position) for name, position in annotations.items() if position is not None}
    return Table(values, list(samples.values()), features, {}, pd.DataFrame(carried), zero_is_missing)


def _by_columns(sheet: Sheet, options: Options) -> Table:
    first = sheet.body.column(0)
    labels = _label_rows(sheet, first, options)
    rest = sheet.rows(np.setdiff1d(np.arange(len(first)), labels))
    aside = is_text(rest.body.kinds) | [bool(_ANNOTATION.fullmatch(folded(name))) for name in sheet.names]
    aside[0] = True
    samples = {
        position: sheet.names[position] or f"column_{position + 1}" for position in np.flatnonzero(~aside).tolist()
    }
    annotations = {sheet.names[position]: position for position in np.flatnonzero(aside)[1:].tolist()}
    if annotations:
        options.note(f"Not samples, but descriptions of the features: {examples(annotations, 12)}.")
    table = by_features(rest, rest.body.column(0), samples, annotations, options)
    described = Sheet([first[row] for row in labels], sheet.body.take(labels, list(samples)).transposed(), sheet.above)
    table.metadata.update({name: described.described(row) for row, name in enumerate(unique(described.names))})
    if labels:
        options.note(f"These rows describe the samples: {examples(described.names)}.")
    return table


def plain_table(sheet: Sheet, options: Options, known_samples: Collection[str]) -> Table:
    """Read a table that no tool's reader claimed. `known_samples` holds the cells of the sample sheets."""
    worded, order = is_text(sheet.body.kinds), np.arange(len(sheet.names))
    if worded.any() and not _is_bookkeeping(sheet.names[0]):  # Features' names need not stand first.
        order = np.argsort(order != worded.argmax(), kind="stable")
    names_first = Sheet([sheet.names[position] for position in order], sheet.body.take(columns=order), sheet.above)
    side = options.samples_in or ("columns" if _samples_are_in_columns(names_first, options, known_samples) else "rows")
    options.used.add("samples_in")
    options.note(f"Samples are in {side} (--samples-in).")
    return _by_columns(names_first, options) if side == "columns" else _by_rows(sheet, options)
