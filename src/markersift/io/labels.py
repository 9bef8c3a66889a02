"""The target and the subjects, from columns of text."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from markersift.errors import InputError, counted, examples
from markersift.io.cells import NO_LABEL, Kind, Style, parse
from markersift.io.names import find, folded, suggestion
from markersift.io.options import Options
from markersift.io.spellings import class_keys, loose_label, require_clear_spellings
from markersift.outcome import MOST_NUMBERED_CLASSES

_NOT_A_SPECIMEN = re.compile(
    r"(.*[\W_])?([spt]?qcs?|blanks?|quality[\W_]?control|pool(ed)?|ltr|sst|(plate|sample|negative)_control)([\W_\d].*)?"
)
_SAMPLE_TYPE = re.compile(r"(attribute_)?(sample|file|injection)[\W_]?type")
Columns = Mapping[str, list[str]]


def _likely_targets(metadata: Columns) -> list[str]:
    return [name for name, cells in metadata.items() if 2 <= len(set(cells) - {""}) <= min(20, len(cells) / 2)]


def column(name: str, metadata: Columns, others: Sequence[str] = ()) -> tuple[str, list[str]]:
    """A column that the user named, under its own spelling."""
    names = list(metadata)
    position = find(name, names)
    if position is None:
        offer = suggestion(name, [*names, *others[:5000]], _likely_targets(metadata))
        raise InputError(f"There is no column '{name}'. {offer or 'Give a sample sheet with --samples.'}")
    return names[position], metadata[names[position]]


def _labelled(cells: list[str], metadata: Columns, samples: Sequence[str], options: Options) -> np.ndarray:
    """Which samples are specimens with a label."""
    keys = class_keys(cells, options.classes)
    wanted, present = {keys[name] for name in options.classes}, {keys[cell] for cell in cells}
    if unknown := [name for name in options.classes if keys[name] not in present]:
        raise InputError(f"'{options.target}' has no class '{unknown[0]}'. It has {examples(sorted(set(cells)), 12)}.")
    named = set(map(loose_label, options.classes))
    dashes = set() if "+" in cells else {"-", "–", "—"}
    absent = np.array([folded(cell) in NO_LABEL or cell in dashes for cell in cells])
    control = np.zeros(len(cells), dtype=bool)
    for described in [cells, *(values for name, values in metadata.items() if _SAMPLE_TYPE.fullmatch(folded(name)))]:
        control |= [
            bool(_NOT_A_SPECIMEN.fullmatch(folded(cell))) and loose_label(cell) not in named for cell in described
        ]
    chosen = np.array([keys[cell] in wanted for cell in cells]) if wanted else ~absent
    reasons = {"QC or blank (--classes)": control, f"without a '{options.target}'": absent & ~chosen & ~control}
    reasons["in other classes"] = ~chosen & ~absent & ~control
    for reason, mask in reasons.items():
        if mask.any():
            options.note(f"Left out {counted(mask.sum(), 'sample')} {reason}: {examples(np.array(samples)[mask], 3)}.")
    return chosen & ~control


def target_of(metadata: Columns, samples: Sequence[str], features: Sequence[str], options: Options) -> pd.Series:
    """The target, indexed by the positions of the samples that have one."""
    name, cells = column(str(options.target), metadata, features)
    kept = np.flatnonzero(_labelled(cells, metadata, samples, options))
    if not len(kept):
        raise InputError(f"No sample has a '{name}'.")
    labels = [cells[position] for position in kept]
    if not options.classes:
        require_clear_spellings(name, labels)
    key_of = class_keys(labels, options.classes)
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(key_of[label], []).append(label)
    values = np.array([parse(label, Style()) for label in labels])
    is_number = values[:, 1] == Kind.NUMBER
    if is_number.all():
        numbers = values[:, 0]
        return pd.Series(
            numbers.astype(int) if np.all((np.abs(numbers) < 1e15) & (numbers == numbers.round())) else numbers,
            kept,
            name=name,
        )
    strays = Counter(label for label, fits in zip(labels, is_number, strict=True) if not fits)
    if is_number.mean() > 0.5 and (len(spellings) > MOST_NUMBERED_CLASSES or max(strays.values()) == 1):
        raise InputError(f"'{name}' holds numbers, but also {examples(strays)}. Correct or empty those cells.")
    if len(spellings) > max(len(labels) / 2, 3):
        raise InputError(
            f"'{name}' has {len(spellings):,} different values in {len(labels):,} samples, "
            "so it is not a set of classes. " + suggestion("", [], _likely_targets(metadata))
        )
    keys = [key_of[label] for label in labels]
    sizes = Counter(keys)
    for key, size in sizes.items():
        common = [other for other in sizes if sizes[other] > 4 and len(other) > 3]
        if size == 1 and not options.classes and (near := get_close_matches(key, common, 1, 0.8)):
            raise InputError(
                f"One sample's '{name}' is '{spellings[key][0]}'. Is that a slip for '{spellings[near[0]][0]}'? "
                "Correct it, or choose the classes with --classes."
            )
    for variants in spellings.values():
        if len(variants) > 1:
            options.note(f"Read {examples(variants)} as one class.")
    return pd.Series([spellings[key][0] for key in keys], kept, name=name, dtype=object)


def subjects_of(metadata: Columns, samples: Sequence[str], features: Sequence[str], options: Options) -> pd.Series:
    """Each sample's subject: a column, or with 'NAME:PATTERN' the part of it that a regular expression finds."""
    wanted, pattern = str(options.groups), ""
    if find(wanted, list(metadata)) is None and ":" in wanted:
        wanted, _, pattern = wanted.partition(":")
    by_name = find(wanted, list(metadata)) is None and folded(wanted) == "sample"
    name, cells = (wanted, list(samples)) if by_name else column(wanted, metadata, features)
    if pattern:
        matches = [re.search(pattern, cell) for cell in cells]
        if failures := [cell for cell, match in zip(cells, matches, strict=True) if not match]:
            raise InputError(
                f"The pattern '{pattern}' finds nothing in these values of '{name}': {examples(failures)}."
            )
        cells = ["_".join(filter(None, match.groups())) or match[0] for match in matches if match]
    if absent := [sample for sample, cell in zip(samples, cells, strict=True) if not cell]:
        raise InputError(f"'{name}' is empty for {examples(absent)}, so their subject is unknown.")
    spelling: dict[str, str] = {}
    return pd.Series([spelling.setdefault(folded(cell), cell) for cell in cells], name=name, dtype=object)
