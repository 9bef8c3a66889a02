"""From a table to a cohort: its samples, features, target and subjects, as the options ask."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.design import Role
from markersift.errors import InputError
from markersift.io.censoring import sides_as_attrs
from markersift.io.cohort import Cohort, ReferenceSamples
from markersift.io.context import ReadContext
from markersift.io.identities import identities_of
from markersift.io.names import DATE_LIKE, find, repeated, suggestion, unique
from markersift.io.options import ReadOptions
from markersift.io.provenance import Provenance
from markersift.io.table import Table, TextColumns
from markersift.io.tables.labels import named_column, target_of
from markersift.io.tables.subjects import subjects_of
from markersift.prose import counted, examples

_LARGEST_LOGARITHM = 64
"""No instrument reports 2⁶⁴, so larger values are not logarithms to any usual base."""


def cohort_of(table: Table, context: ReadContext) -> Cohort:
    """Pick the samples, features, target and subjects that the options ask for."""
    options = context.options
    if options.classes and not options.target:
        raise InputError("--classes needs --target.", option="target")
    zeros = meaning_of_zeros(table, context)
    values = without_zeros(table.values, context) if zeros == "missing" else table.values
    _note_doubtful_names(table, context)

    features = unique(table.features)
    samples = _sample_names(table)
    everyone = pd.Index(unique(samples), name="sample", dtype=object)
    roles = np.array(table.roles or [Role.SPECIMEN.value] * len(samples))
    rows = np.flatnonzero(roles == Role.SPECIMEN.value)
    y = None
    if options.target:
        y, roles = target_of(table.metadata, samples, features, roles, context)
        rows = y.index.to_numpy()
    elif controls := [name for name, role in zip(samples, roles, strict=True) if role != Role.SPECIMEN.value]:
        context.note(f"Set aside {counted(len(controls), 'control sample')}: {examples(controls, 3)}.")

    index = everyone[rows]
    names = [samples[row] for row in rows]
    metadata = _metadata_at(table.metadata, rows)
    groups = subjects_of(options.groups, metadata, names, features) if options.groups else None
    for name in options.set_aside:
        named_column(name, metadata, features, option=None)

    wanted = _wanted_features(table, features, options)
    columns = pd.Index(features, dtype=object)[wanted]
    provenance = _provenance(table, features, wanted, zeros)
    # Specimens and references carry the same text, since `pd.concat` keeps only `attrs` that are equal.
    censoring = sides_as_attrs(table.sides, everyone.tolist(), features)

    def measurements_at(positions: NDArray) -> pd.DataFrame:
        is_everything = len(positions) == len(values) and wanted.all()
        part = values if is_everything else values[np.ix_(positions, wanted)]
        frame = pd.DataFrame(part, everyone[positions], columns, copy=False)
        provenance.attach(frame)
        frame.attrs.update(censoring)
        return frame

    references = None
    reference_rows = np.flatnonzero(roles != Role.SPECIMEN.value)
    if len(reference_rows):
        references = ReferenceSamples(
            X=measurements_at(reference_rows),
            roles=pd.Series(roles[reference_rows].tolist(), everyone[reference_rows], dtype=object, name="role"),
            metadata=pd.DataFrame(_metadata_at(table.metadata, reference_rows), everyone[reference_rows], dtype=object),
        )
    return Cohort(
        X=measurements_at(rows),
        y=None if y is None else y.set_axis(index),
        groups=None if groups is None else groups.set_axis(index),
        notices=list(context.notices),
        metadata=pd.DataFrame(metadata, index, dtype=object),
        annotations=table.annotations.reindex(range(len(features)))[wanted].set_axis(columns),
        names=None if table.samples is None else pd.Series(names, index, dtype=object),
        zeros_are_missing=zeros == "missing",
        bins=table.bins,
        references=references,
    )


def _sample_names(table: Table) -> list[str]:
    """The file's names, with the row number from 1 for a sample that has none."""
    names = table.samples or [""] * len(table.values)
    return [name or str(number) for number, name in enumerate(names, start=1)]


def _metadata_at(metadata: TextColumns, rows: NDArray) -> TextColumns:
    return {name: [cells[row] for row in rows] for name, cells in metadata.items()}


def meaning_of_zeros(table: Table, context: ReadContext) -> str | None:
    """As `Provenance.zeros`. The user decides, or else the training data, or else the tool that wrote the file."""
    if context.options.zeros:
        return context.options.zeros
    if context.expected is not None and context.expected.provenance.zeros:
        return context.expected.provenance.zeros
    if not table.zero_is_missing:
        return None
    if _look_like_logarithms(table.values):
        context.note("The values look like logarithms, so zeros stay zeros.", "zeros", "keep")
        return None
    return "missing"


def _look_like_logarithms(values: NDArray) -> bool:
    """Whether values are small or negative, and not all whole as counts are."""
    are_small = np.nanmin(values, initial=0) < 0 or np.nanmax(values, initial=0) < _LARGEST_LOGARITHM
    return bool(are_small and np.nansum(values % 1))


def without_zeros(values: NDArray, context: ReadContext) -> NDArray:
    is_zero = values == 0
    if not is_zero.any():
        return values
    context.note(f"Read {counted(is_zero.sum(), 'zero')} as not quantified, that is missing.", "zeros", "missing")
    return np.where(is_zero, np.nan, values)


def _note_doubtful_names(table: Table, context: ReadContext) -> None:
    for kind, names in ("features", table.features), ("samples", table.samples or []):
        if twice := repeated(names):
            context.note(f"Several {kind} share a name, and are kept apart by a number: {examples(twice)}.")
    possible_genes = list(table.features)
    for heading, cells in table.annotations.items():
        if "gene" in str(heading).lower():
            possible_genes.extend(cells)
    if dates := [name for name in possible_genes if isinstance(name, str) and DATE_LIKE.fullmatch(name)]:
        context.note(f"These names look like genes, such as SEPT2 or MARCH1, that Excel made dates: {examples(dates)}.")


def _wanted_features(table: Table, features: Sequence[str], options: ReadOptions) -> NDArray:
    """A mask of shape (features,)."""
    wanted = np.ones(len(features), dtype=bool)
    if options.features:
        wanted &= np.array([bool(re.search(options.features, name)) for name in features], dtype=bool)
    for name in options.exclude:
        position = find(name, features)
        if position is not None:
            wanted[position] = False
        elif find(name, list(table.metadata)) is None:
            offer = suggestion(name, [*table.metadata, *features])
            raise InputError(f"There is no column '{name}' to exclude. {offer}", option="exclude")
    # A sheet's target may stand among the data's numbers too.
    for name in options.named_columns:
        position = find(name, features)
        if position is not None:
            wanted[position] = False

    culprit = "features" if options.features else "exclude"
    if table.bins is not None and not wanted.all():
        raise InputError("--features and --exclude do not apply to the bins of spectra.", option=culprit)
    if not wanted.any():
        raise InputError("No feature is left after --features and --exclude.", option=culprit)
    return wanted


def _provenance(table: Table, features: Sequence[str], wanted: NDArray, zeros: str | None) -> Provenance:
    known = identities_of(table)
    identities = {}
    for position, identity in enumerate(known):
        if identity is not None and wanted[position]:
            identities[features[position]] = identity
    kept = set(compress(features, wanted))
    parts = [part | {"features": [name for name in part["features"] if name in kept]} for part in table.parts]
    return Provenance(table.format, table.quantity, zeros, identities, parts)
