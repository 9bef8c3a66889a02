"""A folder or archive of spectra as one table of bins. Each file is binned as it is read, and then let go."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from posixpath import commonpath, dirname

import numpy as np
from numpy.typing import NDArray

from markersift.errors import InputError, counted, examples
from markersift.io.names import RAW_EXTENSION
from markersift.io.options import Options
from markersift.io.sources import Source, naming_file, require_cells, unpacked
from markersift.io.spectra.bruker import read_bruker
from markersift.io.spectra.containers import entries
from markersift.io.spectra.spectrum import USUAL_PPM, Binned, Bins, Spectrum, binned
from markersift.io.spectra.text import read_text
from markersift.io.spectra.xml_formats import read_mzml, read_mzxml
from markersift.io.table import Table

_KIND = re.compile(r".*\.(mzml|mzxml|csv|tsv|txt|xy|asc|dat|xlsx)(\.gz)?", re.I)
_BRUKER_MODE = re.compile(r"/\d*S?(Lin|Ref)$")


def _span(parts: Iterable[Bins]) -> Bins:
    ppms, firsts, stops = zip(*parts, strict=True)
    return Bins(ppms[0], min(firsts), max(stops))


def _mean(scans: Iterable[Spectrum], ppm: float) -> tuple[Binned | None, int]:
    """The mean of a file's scans, and how many had any signal."""
    total, count = None, 0
    for scan in filter(None, (binned(scan, ppm) for scan in scans)):
        if total is not None:
            span = _span([total.bins, scan.bins])
            values = total.bins.copy_into(total.values, span, 0) + scan.bins.copy_into(scan.values, span, 0)
            scan = Binned(span, values, total.is_centroided and scan.is_centroided)
        total, count = scan, count + 1
    return total and total._replace(values=total.values / count), count


def _files(path: Path, sheets: dict[str, Source], options: Options) -> Iterator[tuple[str, bool, Iterable[Spectrum]]]:
    """Each spectrum file's name, whether it is Bruker's, and its scans. Other tables go in `sheets`."""
    halves: dict[str, dict[str, bytes]] = {}
    skipped, given = [], {Path(sheet).name for sheet in options.samples if isinstance(sheet, str | Path)}
    for name, size, read in entries(path):
        folder, _, base = name.rpartition("/")
        kind = match[1].lower() if (match := _KIND.fullmatch(base)) else None
        with naming_file(f"{path}/{name}"):
            if base in ("fid", "acqu"):
                halves.setdefault(folder, {})[base] = read()
                if len(halves[folder]) == 2:
                    with naming_file(f"{path}/{folder}/fid"):
                        spectrum = read_bruker(**halves.pop(folder))
                    yield folder or path.resolve().name, True, [spectrum]
            elif kind and base not in given and "/pdata/" not in name:
                source = unpacked(partial(BytesIO, read())) if size else None
                if source is None:
                    yield name, False, []
                elif kind.startswith("mz"):
                    yield name, False, (read_mzml if kind == "mzml" else read_mzxml)(source.content())
                elif kind != "xlsx" and (scan := read_text(source.content())) is not None:
                    yield name, False, [scan]
                else:
                    sheets[name] = source
            elif base not in given and "." in base:
                skipped.append(name)
    for folder, half in halves.items():
        raise InputError(f"{path}/{folder} has a Bruker {next(iter(half))} file, but not both fid and acqu.")
    if skipped:
        options.note(f"Skipped {counted(len(skipped), 'file')} of other kinds: {examples(skipped, 3)}.")


def _outlying(values: NDArray) -> NDArray:
    """Which spectra resemble no other, by the correlation of their peaks in bins coarse enough to forgive drift."""
    step = max(1, values.shape[1] // 1500)
    coarse = np.sqrt(np.add.reduceat(np.nan_to_num(values).clip(0), np.arange(0, values.shape[1], step), axis=1))
    peaks = np.diff(np.lib.stride_tricks.sliding_window_view(coarse, 3, axis=1).mean(2)[:, ::3], axis=1)
    peaks /= np.linalg.norm(peaks, axis=1, keepdims=True).clip(1e-12)
    others = np.arange(0, len(peaks), len(peaks) // 2000 + 1)
    likeness = peaks @ peaks[others].T
    likeness[others, np.arange(len(others))] = -1
    nearest = likeness.max(1)
    return nearest < 0.5 * np.median(nearest)


def read_spectra(path: Path, options: Options) -> tuple[Table, dict[str, Source]]:
    """Read every spectrum, and also give the tables found among them, which may be sample sheets.

    The metadata columns are `file`, `folder` (the first folder in which the spectra differ) and, for Bruker's, `spot`.
    """
    ppm = options.bin_ppm or USUAL_PPM
    options.agree(bin_ppm=ppm, format="spectra", samples_in="rows", decimal=".")
    spectra, sheets, empty, averaged, spots = {}, dict[str, Source](), [], [], dict[str, str]()
    for name, is_bruker, scans in _files(path, sheets, options):
        with naming_file(f"{path}/{name}"):
            spectrum, count = _mean(scans, ppm)
        if spectrum is None:
            empty.append(name)
            continue
        if name in spectra:
            raise InputError(f"It holds two spectra called '{name}'.")
        spectra[name] = spectrum
        require_cells(len(spectra), len(spectrum.values))
        averaged += [f"{name}: {count}"] * (count > 1)
        spots |= {name: str(PurePosixPath(name).parent.parent)} if is_bruker else {}
    if not spectra:
        cause = (
            f"Its spectra are empty: {examples(empty)}."
            if empty
            else "It holds no mzML, mzXML, Bruker or two-column text spectra."
        )
        raise InputError(cause + (f" To read a table, name its file, such as {examples(sheets, 2)}." if sheets else ""))

    files = sorted(spectra)
    bins, centroided = _span(spectra[name].bins for name in files), sum(one.is_centroided for one in spectra.values())
    require_cells(len(files), bins.stop - bins.first)
    values = np.empty((len(files), bins.stop - bins.first), dtype=np.float32)
    for row, name in enumerate(files):
        own = spectra.pop(name)
        values[row] = own.bins.copy_into(own.values, bins, 0 if own.is_centroided else np.nan)
    low, high = bins.mz([0, values.shape[1]])
    options.note(
        f"Read {len(files):,} spectra, {centroided:,} of them centroided, "
        f"from m/z {low:,.0f} to {high:,.0f} in bins of {ppm:g} ppm (--bin-ppm)."
    )
    if averaged:
        options.note(
            f"A file's survey scans are averaged, which loses retention times (scans in {examples(averaged, 3)}). "
            "For LC-MS, give a feature table instead."
        )
    if empty:
        options.note(f"Left out empty spectra: {examples(empty, 20)}.")
    if len(files) > 4 and values.shape[1] > 20 and (odd := _outlying(values)).any():
        options.note(f"These spectra resemble no other, and were kept: {examples(np.array(files)[odd], 20)}.")
    return _table(files, spots, values, bins), sheets


def _table(files: list[str], spots: dict[str, str], values: NDArray, bins: Bins) -> Table:
    shared = len(PurePosixPath(commonpath([dirname(name) for name in files])).parts)
    below = [name.split("/")[shared:] for name in files]
    metadata = {"file": files, "folder": [parts[0] if len(parts) > 1 else "" for parts in below]}
    if spots:
        # In class/sample/spot, the spots are themselves replicates of the sample.
        own = [PurePosixPath(spots.get(name, name)) for name in files]
        metadata["spot"] = [str(spot.parent if len(spot.parts) - shared > 2 else spot) for spot in own]
    samples = [_BRUKER_MODE.sub("", RAW_EXTENSION.sub("", name)) for name in files]
    return Table(values, samples, bins.names(), metadata, bins=bins)
