"""`read`: from a path, through the reader that its content calls for, to a cohort."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from markersift.errors import InputError, counted, examples
from markersift.io.arrays import read_h5ad, read_mat, read_npz
from markersift.io.cohort import Cohort, cohort_of
from markersift.io.delimited import read_delimited
from markersift.io.exports import FORMATS, read_export
from markersift.io.grid import Grid
from markersift.io.joining import join
from markersift.io.layouts import plain_table
from markersift.io.names import repeated, unique
from markersift.io.options import Options
from markersift.io.parquet import read_frame, read_parquet
from markersift.io.sheets import find_sheet
from markersift.io.sources import Source, naming_file, open_source
from markersift.io.spectra.collection import read_spectra
from markersift.io.spectra.containers import holds_spectra
from markersift.io.table import Table
from markersift.io.workbooks import read_workbook

Paths = str | Path | Sequence[str | Path]
_CHOICES = {
    "format": (*FORMATS, "spectra"),
    "samples_in": ("rows", "columns"),
    "decimal": (".", ","),
    "zeros": ("missing", "keep"),
}


def _grid(source: Source, options: Options) -> Grid:
    if source.members or source.start.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(source, options)
    return (read_parquet if source.start.startswith(b"PAR1") else read_delimited)(source, options)


def _name(source: object, role: str) -> Path:
    return Path(f"the {role} DataFrame" if isinstance(source, pd.DataFrame) else str(source))


def _columns(path: str | Path | pd.DataFrame, options: Options, source: Source | None = None) -> dict[str, list[str]]:
    """A sheet of descriptions, as text by column."""
    own = Options(target=options.target, groups=options.groups, set_aside=options.set_aside)
    with naming_file(_name(path, "sheet's")):
        if isinstance(path, pd.DataFrame):
            sheet = find_sheet(read_frame(path, own), own)
        else:
            sheet = find_sheet(_grid(source or open_source(Path(path).expanduser()), own), own)
    return {name: sheet.described(position) for position, name in enumerate(unique(sheet.names))}


def _table(path: Path, options: Options, known_samples: set[str]) -> Table:
    if isinstance(path, pd.DataFrame):
        export = read_export(read_frame(path, options), options)
        return export if isinstance(export, Table) else plain_table(export, options, known_samples)
    source = open_source(path)
    for fits, reader in (
        (source.start.startswith(b"MATLAB"), read_mat),
        (source.start.startswith(b"\x89HDF"), read_h5ad),
        (any(name.endswith(".npy") for name in source.members), read_npz),
    ):
        if fits:
            options.used.add("quantity")
            options.agree(format="table", decimal=".", samples_in="rows")
            return reader(source, options)
    export = read_export(_grid(source, options), options)
    return export if isinstance(export, Table) else plain_table(export, options, known_samples)


def _annotated(table: Table, path: str | Path, options: Options) -> Table:
    frame = pd.DataFrame(_columns(path, Options()))
    path = _name(path, "annotations'")
    key = max(frame, key=lambda name: frame[name].isin(table.features).sum())
    if not (matched := int(pd.Index(table.features).isin(frame[key]).sum())):
        raise InputError(f"{path} names none of the features, such as {examples(table.features, 3)}.")
    options.note(f"Annotated {counted(matched, 'feature')} from {Path(path).name}.")
    added = frame.drop_duplicates(key).set_index(key).reindex(table.features).reset_index(drop=True)
    own = table.annotations.drop(columns=added.columns, errors="ignore")
    return replace(table, annotations=pd.concat([own, added], axis=1))


def _several(values: object) -> tuple:
    return () if values is None else tuple(values) if pd.api.types.is_list_like(values) else (values,)  # type: ignore[arg-type]


def _check(options: Options) -> None:
    for name, allowed in _CHOICES.items():
        if (value := getattr(options, name)) is not None and value not in allowed:
            raise InputError(f"--{name.replace('_', '-')} must be one of {examples(allowed, 20)}, not '{value}'.")
    if options.bin_ppm is not None and not 5 <= options.bin_ppm <= 10_000:
        raise InputError("--bin-ppm must be from 5 to 10,000.")
    if len(options.long) not in (0, 3):
        raise InputError("--long takes three columns: the sample, the feature and the value.")


def read(
    path: str | Path,
    *,
    target: str | None = None,
    samples: Paths | None = None,
    groups: str | None = None,
    classes: Sequence[object] | None = None,
    exclude: str | Sequence[str] | None = None,
    features: str | None = None,
    set_aside: str | Sequence[str] | None = None,
    annotations: str | Path | None = None,
    sheet: str | int | None = None,
    format: str | None = None,
    quantity: str | None = None,
    long: Sequence[str] | None = None,
    samples_in: str | None = None,
    identifier: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    zeros: str | None = None,
    bin_ppm: float | None = None,
    expected: Sequence[str] | None = None,
) -> Cohort:
    """Read a table, a tool's export or raw spectra. What is not given is guessed, and each guess is in `notices`.

    Parameters
    ----------
    path : str, Path or DataFrame
    target : str
        The column to explain. With it, QC, blank and unlabelled samples are left out.
    samples : path or sequence of paths
        Sample sheets, joined by identifier.
    groups : str
        The column that names each sample's subject, or "NAME:PATTERN" for the part that a regular expression finds.
        The name "sample" stands for the samples' own names.
    classes : sequence
        Keep only these classes.
    exclude : str or sequence of str
        Columns that are not to be features.
    features : str
        A regular expression that the features' names must contain.
    set_aside : str or sequence of str
        Columns to keep as `metadata` and not as features, such as covariates.
    annotations : path
        A table with a row a feature, joined by name.
    sheet : str or int
        A workbook's sheet, by name or by number from 1.
    format : str
        The tool that wrote the file, or "table".
    quantity : str
        Which measurements to take where there are several, such as "iBAQ" or an AnnData layer.
    long : sequence of three str
        The sample, feature and value columns of a table with one measurement a row.
    samples_in : {"rows", "columns"}
    identifier : str
        The column that names the samples.
    header : int
        The header's row, from 1, or 0 for none.
    separator, decimal : str
    zeros : {"missing", "keep"}
    bin_ppm : float
        The width of the bins of spectra, by default 200 parts per million of m/z.
    expected : sequence of str
        Features that the file should hold, which helps to find its layout.

    Returns
    -------
    Cohort

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way.
    """
    lists = {"classes": classes, "exclude": exclude, "set_aside": set_aside, "long": long, "expected": expected}
    options = Options(
        target=None if target is None else str(target),
        samples=(samples,) if isinstance(samples, pd.DataFrame) else _several(samples),
        groups=groups,
        features=features,
        annotations=annotations,
        sheet=None if sheet is None else str(sheet),
        format=format,
        quantity=quantity,
        samples_in=samples_in,
        identifier=identifier,
        header=header,
        separator=separator,
        decimal=decimal,
        zeros=zeros,
        bin_ppm=bin_ppm,
        **{name: tuple(map(str, _several(values))) for name, values in lists.items()},  # type: ignore[arg-type]
    )
    _check(options)
    try:
        return _read(path if isinstance(path, pd.DataFrame) else Path(path).expanduser(), options)
    except re.error as error:
        raise InputError(f"'{error.pattern!s}' is not a regular expression: {error}.") from None


def _sheets_among_spectra(found: dict[str, Source], table: Table, options: Options) -> Iterator[tuple[Path, dict]]:
    """The tables that lie beside the spectra and name them."""
    for name, source in found.items():
        try:
            sheet = _columns(name, options, source)
            join(table.samples, table.metadata, sheet, name, Options())
        except InputError:
            options.note(f"Skipped '{name}', which is neither a two-column spectrum nor a sheet that names them.")
        else:
            yield Path(name), sheet


def _refuse_unused(table: Table, options: Options) -> None:
    if table.samples and table.metadata.get(options.identifier or "") == table.samples:
        options.used.add("identifier")
    for name in [
        "sheet",
        "format",
        "quantity",
        "long",
        "samples_in",
        "identifier",
        "header",
        "separator",
        "decimal",
        "bin_ppm",
    ]:
        if getattr(options, name) not in (None, ()) and name not in options.used:
            raise InputError(f"--{name.replace('_', '-')} does not apply to this file. Leave it out.")


def _read(path: Path, options: Options) -> Cohort:
    sheets = [(_name(name, "sheet's"), _columns(name, options)) for name in options.samples]
    known = {
        cell for _, sheet in sheets for cells in sheet.values() if len(set(cells)) > len(cells) / 2 for cell in cells
    }
    with naming_file(_name(path, "data's")):
        is_file = isinstance(path, Path)
        if is_file and (options.format == "spectra" or (options.format is None and holds_spectra(path))):
            table, found = read_spectra(path, options)
            sheets = sheets or list(_sheets_among_spectra(found, table, options))
        else:
            table = _table(path, options, known)
        _refuse_unused(table, options)
    for name, sheet in sheets:
        with naming_file(name):
            joined = join(table.samples, table.metadata, sheet, name.name, options)
        for column, cells in joined.items():
            # A later sheet fills in and overrides, so that two cohorts' sheets can be given together.
            earlier = table.metadata.get(column, cells)
            table.metadata[column] = [cell or before for cell, before in zip(cells, earlier, strict=True)]
    if table.bins and not options.groups and not sheets and repeated(table.metadata.get("spot", [])):
        options = replace(options, groups="spot")
        options.note("Spectra of one spot count as one subject (--groups).")
    if options.annotations is not None:
        table = _annotated(table, options.annotations, options)
    folders = table.metadata.get("folder", [""])
    if table.bins and not options.target and all(folders) and len(set(folders)) < len(folders):
        by_folder = replace(options, target="folder", notices=list(options.notices))
        by_folder.note("Each spectrum's folder is its class (--target).")
        try:
            return cohort_of(table, by_folder)
        except InputError:
            if options.classes:
                raise
    return cohort_of(table, options)
