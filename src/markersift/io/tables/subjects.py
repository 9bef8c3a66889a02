"""Each sample's subject, from the column that the user named."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.names import find, folded
from markersift.io.options import require_pattern
from markersift.io.table import TextColumns
from markersift.io.tables.labels import named_column
from markersift.prose import examples

NO_GROUPS = "none"


def says_no_groups(groups: pd.Series | None) -> bool:
    """Whether the groups only count the samples from 0, which is how a cohort says that it has no repeats."""
    return groups is not None and groups.dtype.kind in "iu" and np.array_equal(groups, np.arange(len(groups)))


def subjects_of(groups: str, metadata: TextColumns, samples: Sequence[str], features: Sequence[str]) -> pd.Series:
    """A column, or with 'NAME:PATTERN' the part of it that a regular expression finds, or 'none'."""
    headings = list(metadata)
    if folded(groups) == NO_GROUPS and find(groups, headings) is None:
        return pd.Series(range(len(samples)))
    name = groups
    pattern = ""
    if find(groups, headings) is None:
        name, _, pattern = groups.partition(":")
    if find(name, headings) is None and folded(name) == "sample":
        cells = list(samples)
    else:
        name, cells = named_column(name, metadata, features, "groups")
    if pattern:
        cells = _parts_found(pattern, cells, name)
    if absent := [sample for sample, cell in zip(samples, cells, strict=True) if not cell]:
        raise InputError(f"'{name}' is empty for {examples(absent)}, so their subject is unknown.", option="groups")

    first_spelling: dict[str, str] = {}
    subjects = [first_spelling.setdefault(folded(cell), cell) for cell in cells]
    return pd.Series(subjects, name=name, dtype=object)


def _parts_found(pattern: str, cells: list[str], name: str) -> list[str]:
    """What the pattern's brackets find in each cell, or without brackets what all of it finds."""
    require_pattern(pattern, "groups")
    parts = []
    failures = []
    for cell in cells:
        if match := re.search(pattern, cell):
            parts.append("_".join(filter(None, match.groups())) or match[0])
        else:
            failures.append(cell)
    if failures:
        raise InputError(
            f"The pattern '{pattern}' finds nothing in these values of '{name}': {examples(failures)}.", option="groups"
        )
    return parts
