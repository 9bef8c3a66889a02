"""mzTab-M 2: the small molecule summary, with its assays as samples. Each row's first cell names its section."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath
from urllib.parse import unquote

import numpy as np

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.identities import SECONDS_IN_A_MINUTE, peak_identities
from markersift.io.table import Identity, Table, TextColumns
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid

_ABUNDANCE = re.compile(r"abundance_(assay\[\d+])")
_ANNOTATIONS = {"compound": "chemical_name", "identifier": "database_identifier", "mass": "theoretical_neutral_mass"}
_ID_COLUMN = 1
_METADATA_COLUMNS = (0, 1, 2)
"""The section, a key and its value."""


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """The metadata columns are `study_variable` and `sample_ref`. The format writes null for missing, so zeros stay."""
    if grid.shape[1] < len(_METADATA_COLUMNS) or not grid.shape[0]:
        return None
    if grid.take(columns=[0]).row(0)[0] not in ("MTD", "COM"):
        return None
    sections, keys, values = map(grid.column, _METADATA_COLUMNS)
    facts = {key: value for section, key, value in zip(sections, keys, values, strict=True) if section == "MTD"}
    molecules = _section(grid, sections, "SMH", "SML")
    if facts.get("mzTab-version", "").startswith("1."):
        raise InputError("It is mzTab 1.0, which is not read. Give mzTab-M 2, or the tool's own table of quantities.")
    if molecules is None or not facts.get("mzTab-version", "").endswith("-M"):
        raise InputError("It is mzTab, but not mzTab-M with a small molecule table. Is it truncated?")
    context.agree(header=grid.lines[sections.index("SMH")])

    assays = {}
    for position, name in enumerate(molecules.names):
        if match := _ABUNDANCE.fullmatch(name):
            assays[position] = match[1]
    if assays and molecules.body.lengths.min() <= max(assays):
        raise InputError("A small molecule's row ends before its last assay. Is the file truncated?")
    samples = {position: _assay_name(assay, facts) for position, assay in assays.items()}
    annotations = {ours: molecules.position(theirs) for ours, theirs in _ANNOTATIONS.items()}
    table = by_features(molecules, molecules.body.column(_ID_COLUMN), samples, annotations, context)
    return replace(
        table,
        metadata=_assay_metadata(list(assays.values()), facts),
        annotations=table.annotations.replace("null", ""),
        identities=_identities(molecules, _section(grid, sections, "SFH", "SMF")),
    )


def _assay_name(assay: str, facts: dict[str, str]) -> str:
    """Its own name or, failing that, the name of its run's file."""
    if facts.get(assay, "null") not in ("", "null"):
        return facts[assay]
    run = facts.get(f"{assay}-ms_run_ref", "").partition("|")[0].strip()
    location = facts.get(f"{run}-location", "null")
    return assay if location == "null" else PureWindowsPath(unquote(location)).name


def _section(grid: Grid, sections: list[str], header: str, body: str) -> HeadedGrid | None:
    rows = [row for row, section in enumerate(sections) if section == body]
    if header not in sections or not rows:
        return None
    return HeadedGrid(grid.row(sections.index(header)), grid.take(rows), above=grid.take(slice(0)))


def _assay_metadata(assays: list[str], facts: dict[str, str]) -> TextColumns:
    assays_of_variable = {}
    for key, references in facts.items():
        if key.endswith("-assay_refs"):
            assays_of_variable[facts.get(key.removesuffix("-assay_refs"), key)] = references
    variables = []
    samples = []
    for assay in assays:
        variables.append(" & ".join(name for name, references in assays_of_variable.items() if assay in references))
        sample = facts.get(f"{assay}-sample_ref", "")
        samples.append(facts.get(sample, sample))
    return {"study_variable": variables, "sample_ref": samples}


def _identities(molecules: HeadedGrid, ions: HeadedGrid | None) -> list[Identity | None]:
    """Each molecule's ion of lowest m/z, a choice that no renumbering alters. Without ions, its theoretical mass."""
    masses = molecules.numbers(molecules.position("theoretical_neutral_mass"))
    identities = peak_identities(masses, np.full(len(masses), np.nan))
    references = molecules.position("SMF_ID_REFS")
    if ions is None or references is None:
        return identities

    mz = ions.numbers(ions.position("exp_mass_to_charge"))
    minutes = ions.numbers(ions.position("retention_time_in_seconds")) / SECONDS_IN_A_MINUTE
    ion_by_id = dict(zip(ions.body.column(_ID_COLUMN), peak_identities(mz, minutes), strict=True))
    for row, ids in enumerate(molecules.body.column(references)):
        own_ions = [ion for ion_id in ids.split("|") if (ion := ion_by_id.get(ion_id.strip()))]
        if own_ions:
            identities[row] = min(own_ions, key=lambda ion: (ion["mz"], ion["rt"] or 0))
    return identities
