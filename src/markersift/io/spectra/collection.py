"""A folder or archive of spectra as one table of bins. Each file is binned as it is read, and then let go."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from posixpath import commonpath, dirname

import numpy as np
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.failures import naming_file
from markersift.io.formats.sources import Source
from markersift.io.limits import require_cells
from markersift.io.names import RAW_EXTENSION
from markersift.io.spectra.containers import location
from markersift.io.spectra.files import OtherTable, files_in
from markersift.io.spectra.outliers import outlying_spectra
from markersift.io.spectra.selection import ScanSelection
from markersift.io.spectra.spectrum import Binned, Bins, mean_of_scans
from markersift.io.table import Table, TextColumns
from markersift.prose import examples

_BRUKER_MODE = re.compile(r"/\d*S?(Lin|Ref)$")


@dataclass
class _Contents:
    """What a folder or archive holds, by the names of its files."""

    spectra: dict[str, Binned] = field(default_factory=dict)
    tables: dict[str, Source] = field(default_factory=dict)
    bruker: set[str] = field(default_factory=set)
    empty: list[str] = field(default_factory=list)
    scans_averaged: dict[str, int] = field(default_factory=dict)


def read_spectra(path: Path, ppm: float, context: ReadContext) -> tuple[Table, dict[str, Source]]:
    """Read every spectrum, and also give the tables found among them, which may be sample sheets.

    The metadata columns are `file`, `folder` (the first folder in which the spectra differ) and, for Bruker's, `spot`.
    """
    selection = ScanSelection(context)
    contents = _read_contents(path, ppm, selection, context)
    if not contents.spectra:
        selection.refuse_left_out()
    _require_spectra(contents, context)
    files = sorted(contents.spectra)
    centroided = sum(spectrum.is_centroided for spectrum in contents.spectra.values())
    bins, values = _stacked(contents.spectra, files)

    lowest, highest = bins.mz([0, bins.size])
    context.note(
        f"Read {len(files):,} spectra, {centroided:,} of them centroided, "
        f"from m/z {lowest:,.0f} to {highest:,.0f} in bins of {ppm:g} ppm.",
        "bin_ppm",
        ppm,
    )
    selection.note()
    if contents.scans_averaged:
        counts = [f"{name}: {count}" for name, count in contents.scans_averaged.items()]
        context.note(
            f"A file's survey scans are averaged, which loses retention times (scans in {examples(counts, 3)}). "
            "For LC-MS, give a feature table instead."
        )
    if contents.empty:
        context.note(f"Left out empty spectra: {examples(contents.empty, 20)}.")
    is_outlying = outlying_spectra(values)
    if is_outlying.any():
        context.note(f"These spectra resemble no other, and were kept: {examples(np.array(files)[is_outlying], 20)}.")

    samples = [_BRUKER_MODE.sub("", RAW_EXTENSION.sub("", name)) for name in files]
    metadata = _metadata(files, contents.bruker)
    return Table(values, samples, bins.names(), metadata, bins=bins, quantity=selection.polarity), contents.tables


def _read_contents(path: Path, ppm: float, selection: ScanSelection, context: ReadContext) -> _Contents:
    contents = _Contents()
    for file in files_in(path, context):
        if isinstance(file, OtherTable):
            contents.tables[file.name] = file.source
            continue
        with naming_file(location(path, file.name)):
            spectrum, scans = mean_of_scans(selection.kept(file), ppm)
        if spectrum is None:
            if not selection.left_out_of(file.name):
                contents.empty.append(file.name)
            continue
        if file.name in contents.spectra:
            raise InputError(f"It holds two spectra called '{file.name}'.")
        contents.spectra[file.name] = spectrum
        require_cells(len(contents.spectra), len(spectrum.values))
        if scans > 1:
            contents.scans_averaged[file.name] = scans
        if file.is_bruker:
            contents.bruker.add(file.name)
    return contents


def _require_spectra(contents: _Contents, context: ReadContext) -> None:
    if contents.spectra:
        return
    message = "It holds no mzML, mzXML, Bruker or two-column text spectra."
    if contents.empty:
        message = f"Its spectra are empty: {examples(contents.empty)}."
    if context.expected is not None and context.expected.bin_ppm is not None:
        message += " The model was trained on raw spectra, and needs those."
    elif contents.tables:
        message += f" To read a table, name its file, such as {examples(contents.tables, 2)}."
    raise InputError(message)


def _stacked(spectra: dict[str, Binned], files: list[str]) -> tuple[Bins, NDArray]:
    """Common bins, and values of shape (files, bins). `spectra` is emptied on the way, so none is held twice."""
    bins = Bins.spanning(spectrum.bins for spectrum in spectra.values())
    require_cells(len(files), bins.size)
    values = np.empty((len(files), bins.size), dtype=np.float32)
    for row, name in enumerate(files):
        spectrum = spectra.pop(name)
        # Beyond its last centroid a spectrum has no peaks, whereas a profile was not measured there.
        beyond_range = 0 if spectrum.is_centroided else np.nan
        values[row] = spectrum.bins.copy_into(spectrum.values, bins, beyond_range)
    return bins, values


def _metadata(files: list[str], bruker: Collection[str]) -> TextColumns:
    shared_depth = len(PurePosixPath(commonpath([dirname(name) for name in files])).parts)
    own_folders = [name.split("/")[shared_depth:-1] for name in files]
    metadata = {"file": files, "folder": [folders[0] if folders else "" for folders in own_folders]}
    if bruker:
        metadata["spot"] = [_spot(name, name in bruker, shared_depth) for name in files]
    return metadata


def _spot(name: str, is_bruker: bool, shared_depth: int) -> str:
    """Bruker writes spot/run/mode. In class/sample/spot, the spots are themselves replicates of the sample."""
    spot = PurePosixPath(name).parent.parent if is_bruker else PurePosixPath(name)
    lies_in_a_sample = len(spot.parts[shared_depth:]) > len(("class", "spot"))
    return str(spot.parent if lies_in_a_sample else spot)
