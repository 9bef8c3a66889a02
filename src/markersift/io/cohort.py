"""What `read` returns, and how a table becomes one."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from markersift.errors import InputError, counted, examples
from markersift.io.annotations import plain_annotations
from markersift.io.labels import column, subjects_of, target_of
from markersift.io.names import DATE_LIKE, find, repeated, suggestion, unique
from markersift.io.options import Options
from markersift.io.pairing import as_column, paired
from markersift.io.spectra.spectrum import Bins
from markersift.io.table import Table

_LARGEST_LOGARITHM = 64


@dataclass(frozen=True)
class Cohort:
    """Samples ready for a selector or a study.

    Attributes
    ----------
    X : DataFrame of shape (samples, features)
        Unique sample names and unique string columns. Missing values are NaN.
    y, groups : Series of shape (samples,) or None
        The target, and each sample's subject.
    notices : list of str
        Everything that was guessed, changed or left out.
    metadata : DataFrame
        Text about each sample: the columns that are not features, and those of the sample sheets.
    annotations : DataFrame
        A row a feature: gene, m/z, retention time and the like.
    names : Series or None
        Each sample's name as the file spells it, which may repeat. None where samples go by row number.
    zeros_are_missing : bool
        Whether the file's zeros were taken to mean "not quantified".
    bins : Bins or None
        Given where X holds raw spectra: a column a bin, named by its m/z, and NaN beyond a spectrum's range.
    """

    X: pd.DataFrame
    y: pd.Series | None = None
    groups: pd.Series | None = None
    notices: list[str] = field(default_factory=list)
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    names: pd.Series | None = None
    zeros_are_missing: bool = False
    bins: Bins | None = None

    def __post_init__(self) -> None:
        metadata = pd.DataFrame(self.metadata)
        parts = {
            "y": as_column(self.y, "y"),
            "groups": as_column(self.groups, "groups"),
            "names": as_column(self.names, "names"),
            "metadata": metadata if len(metadata.columns) else None,
        }
        X, aligned, notices = paired(self.X, parts)
        aligned.setdefault("metadata", pd.DataFrame(index=X.index))
        checked = {"X": X, **aligned, "notices": list(dict.fromkeys([*self.notices, *notices]))}
        checked["annotations"] = plain_annotations(pd.DataFrame(self.annotations))
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def _wanted_features(table: Table, features: list[str], options: Options) -> np.ndarray:
    wanted = np.ones(len(features), dtype=bool)
    if options.features:
        wanted &= [bool(re.search(options.features, name)) for name in features]
    for name in options.exclude:
        if (position := find(name, features)) is not None:
            wanted[position] = False
        elif find(name, list(table.metadata)) is None:
            raise InputError(
                f"There is no column '{name}' to exclude. {suggestion(name, [*table.metadata, *features])}"
            )
    # A sheet's target may stand among the data's numbers too.
    wanted[[position for name in options.named if (position := find(name, features)) is not None]] = False
    if table.bins is not None and not wanted.all():
        raise InputError("--features and --exclude do not apply to the bins of spectra.")
    if not wanted.any():
        raise InputError("No feature is left after --features and --exclude.")
    return wanted


def _with_zeros_as_meant(table: Table, options: Options) -> Table:
    values, are_missing = table.values, options.zeros == "missing"
    if table.zero_is_missing and not options.zeros:
        is_small = np.nanmin(values, initial=0) < 0 or np.nanmax(values, initial=0) < _LARGEST_LOGARITHM
        are_missing = not (is_small and np.nansum(values % 1))
        if not are_missing:
            options.note("The values look like logarithms, so zeros stay zeros (--zeros).")
    if are_missing and (zeros := values == 0).any():
        options.note(f"Read {counted(zeros.sum(), 'zero')} as not quantified, that is missing (--zeros).")
        values = np.where(zeros, np.nan, values)
    return replace(table, values=values, zero_is_missing=are_missing)


def _note_names(table: Table, options: Options) -> None:
    for kind, names in ("features", table.features), ("samples", table.samples or []):
        if twice := repeated(names):
            options.note(f"Several {kind} share a name, and are kept apart by a number: {examples(twice)}.")
    genes = [cell for name, cells in table.annotations.items() if "gene" in str(name).lower() for cell in cells]
    if dates := [name for name in (*table.features, *genes) if isinstance(name, str) and DATE_LIKE.fullmatch(name)]:
        options.note(f"These names look like genes, such as SEPT2 or MARCH1, that Excel made dates: {examples(dates)}.")


def cohort_of(table: Table, options: Options) -> Cohort:
    """Pick the samples, features, target and subjects that the options ask for."""
    table = _with_zeros_as_meant(table, options)
    _note_names(table, options)
    count, features = len(table.values), unique(table.features)
    samples = [name or str(row + 1) for row, name in enumerate(table.samples or [""] * count)]
    if options.classes and not options.target:
        raise InputError("--classes needs --target.")
    y = target_of(table.metadata, samples, features, options) if options.target else None
    rows = np.arange(count) if y is None else y.index.to_numpy()
    index = pd.Index(unique(samples), name="sample", dtype=object)[rows]
    samples = [samples[row] for row in rows]
    metadata = {name: [cells[row] for row in rows] for name, cells in table.metadata.items()}
    groups = subjects_of(metadata, samples, features, options).set_axis(index) if options.groups else None
    for name in options.set_aside:
        column(name, metadata, features)
    wanted = _wanted_features(table, features, options)
    values = table.values if len(rows) == count and wanted.all() else table.values[np.ix_(rows, wanted)]
    X = pd.DataFrame(values, index, pd.Index(features, dtype=object)[wanted], copy=False)
    annotations = table.annotations.reindex(range(len(features)))[wanted].set_axis(X.columns)
    names = None if table.samples is None else pd.Series(samples, index, dtype=object)
    y = None if y is None else y.set_axis(index)
    return Cohort(
        X,
        y,
        groups,
        options.notices,
        pd.DataFrame(metadata, index, dtype=object),
        annotations,
        names,
        table.zero_is_missing,
        table.bins,
    )
