"""Telling the files of a folder or archive apart: spectra, other tables, and the rest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from posixpath import join
from typing import NamedTuple

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.failures import naming_file
from markersift.io.formats.sources import Source, unpacked
from markersift.io.spectra.bruker import read_bruker
from markersift.io.spectra.containers import TEXT_EXTENSIONS, Entry, entries, location
from markersift.io.spectra.spectrum import Scan
from markersift.io.spectra.text import read_text
from markersift.io.spectra.xml_formats import read_mzml, read_mzxml
from markersift.prose import counted, examples

_READABLE = re.compile(rf".*\.(?P<extension>mzml|mzxml|xlsx|{TEXT_EXTENSIONS})(\.gz)?", re.I)
_XML_READERS = {"mzml": read_mzml, "mzxml": read_mzxml}
_BRUKER_FILES = {"fid", "acqu", "acqus"}
_BRUKER_PROCESSED = "/pdata/"


class SpectrumFile(NamedTuple):
    """A file, or Bruker's folder. Its scans may be parsed only as they are asked for."""

    name: str
    scans: Iterable[Scan]
    is_bruker: bool = False


class OtherTable(NamedTuple):
    """A table among the spectra, which may be a sample sheet."""

    name: str
    source: Source


class _BrukerFolders:
    """Gathers each fid and its parameters, which an archive may hold in any order."""

    def __init__(self, path: Path, context: ReadContext) -> None:
        self._path = path
        self._context = context
        self._parts: dict[str, dict[str, bytes]] = defaultdict(dict)
        self._whole: set[str] = set()
        self._done: set[str] = set()

    def add(self, entry: Entry) -> None:
        folder, _, file_name = entry.name.rpartition("/")
        if folder in self._done:
            return
        parts = self._parts[folder]
        with naming_file(location(self._path, entry.name)):
            parts[file_name] = entry.read()
        if "fid" in parts and len(parts) > 1:
            self._whole.add(folder)

    def finished(self, current: str | None) -> Iterator[SpectrumFile]:
        """The spectra of whole folders but the current one, whose acqu may yet follow its acqus."""
        for folder in self._whole - {current}:
            self._whole.remove(folder)
            self._done.add(folder)
            parts = self._parts.pop(folder)
            with naming_file(location(self._path, join(folder, "fid"))):
                scan = read_bruker(parts["fid"], parts.get("acqu") or parts.get("acqus", b""))
            self._context.agree(decimal=".")
            yield SpectrumFile(folder or self._path.resolve().name, [scan], is_bruker=True)

    def left_over(self) -> list[str]:
        """The acqus files that have no spectrum. Any other half of a pair is an error."""
        for folder, parts in self._parts.items():
            if halves := parts.keys() - {"acqus"}:
                where = location(self._path, folder)
                raise InputError(f"{where} has a Bruker {min(halves)} file, but not both fid and acqu (or acqus).")
        return [join(folder, "acqus") for folder in self._parts]


def files_in(path: Path, context: ReadContext) -> Iterator[SpectrumFile | OtherTable]:
    """The spectra and tables under a path, without the sample sheets that the user gave."""
    given_sheets = {sheet.name for sheet in context.options.samples if isinstance(sheet, Path)}
    bruker = _BrukerFolders(path, context)
    skipped = []
    for entry in entries(path):
        folder, _, file_name = entry.name.rpartition("/")
        yield from bruker.finished(current=folder)
        readable = _READABLE.fullmatch(file_name)
        if file_name in _BRUKER_FILES:
            bruker.add(entry)
        elif file_name in given_sheets:
            continue
        elif readable and _BRUKER_PROCESSED not in entry.name:
            with naming_file(location(path, entry.name)):
                file = _open_file(entry, readable["extension"].lower(), context)
            yield file
        elif "." in file_name:
            skipped.append(entry.name)

    yield from bruker.finished(current=None)
    skipped += bruker.left_over()
    if skipped:
        context.note(f"Skipped {counted(len(skipped), 'file')} of other kinds: {examples(skipped, 3)}.")


def _open_file(entry: Entry, extension: str, context: ReadContext) -> SpectrumFile | OtherTable:
    if not entry.size:
        return SpectrumFile(entry.name, [])
    source = unpacked(partial(BytesIO, entry.read()))
    if extension in _XML_READERS:
        context.agree(decimal=".")
        return SpectrumFile(entry.name, _XML_READERS[extension](source.content()))
    spectrum = None if extension == "xlsx" else read_text(source, context)
    if spectrum is None:
        return OtherTable(entry.name, source)
    return SpectrumFile(entry.name, [spectrum])
