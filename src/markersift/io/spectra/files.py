"""Telling the files of a folder or archive apart: spectra, other tables, and the rest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.failures import naming_file
from markersift.io.formats.sources import Source, unpacked
from markersift.io.spectra.bruker import read_bruker
from markersift.io.spectra.containers import TEXT_EXTENSIONS, Entry, entries
from markersift.io.spectra.spectrum import Spectrum
from markersift.io.spectra.text import read_text
from markersift.io.spectra.xml_formats import read_mzml, read_mzxml
from markersift.prose import counted, examples

_READABLE = re.compile(rf".*\.(?P<extension>mzml|mzxml|xlsx|{TEXT_EXTENSIONS})(\.gz)?", re.I)
_XML_READERS = {"mzml": read_mzml, "mzxml": read_mzxml}
_BRUKER_PAIR = {"fid", "acqu"}
_BRUKER_PROCESSED = "/pdata/"


class SpectrumFile(NamedTuple):
    """A file, or Bruker's folder. Its scans may be parsed only as they are asked for."""

    name: str
    scans: Iterable[Spectrum]
    is_bruker: bool = False


class OtherTable(NamedTuple):
    """A table among the spectra, which may be a sample sheet."""

    name: str
    source: Source


def files_in(path: Path, context: ReadContext) -> Iterator[SpectrumFile | OtherTable]:
    """The spectra and tables under a path, without the sample sheets that the user gave."""
    given_sheets = {sheet.name for sheet in context.options.samples if isinstance(sheet, Path)}
    bruker_parts: dict[str, dict[str, bytes]] = defaultdict(dict)
    skipped = []
    for entry in entries(path):
        folder, _, file_name = entry.name.rpartition("/")
        readable = _READABLE.fullmatch(file_name)
        if file_name in _BRUKER_PAIR:
            with naming_file(f"{path}/{entry.name}"):
                bruker_parts[folder][file_name] = entry.read()
            if bruker_parts[folder].keys() == _BRUKER_PAIR:
                with naming_file(f"{path}/{folder}/fid"):
                    spectrum = read_bruker(**bruker_parts.pop(folder))
                context.agree(decimal=".")
                yield SpectrumFile(folder or path.resolve().name, [spectrum], is_bruker=True)
        elif file_name in given_sheets:
            continue
        elif readable and _BRUKER_PROCESSED not in entry.name:
            with naming_file(f"{path}/{entry.name}"):
                file = _open_file(entry, readable["extension"].lower(), context)
            yield file
        elif "." in file_name:
            skipped.append(entry.name)

    for folder, parts in bruker_parts.items():
        raise InputError(f"{path}/{folder} has a Bruker {next(iter(parts))} file, but not both fid and acqu.")
    if skipped:
        context.note(f"Skipped {counted(len(skipped), 'file')} of other kinds: {examples(skipped, 3)}.")


def _open_file(entry: Entry, extension: str, context: ReadContext) -> SpectrumFile | OtherTable:
    if not entry.size:
        return SpectrumFile(entry.name, [])
    source = unpacked(partial(BytesIO, entry.read()))
    if extension in _XML_READERS:
        context.agree(decimal=".")
        return SpectrumFile(entry.name, _XML_READERS[extension](source.content()))
    spectrum = None if extension == "xlsx" else read_text(source.content(), context)
    if spectrum is None:
        return OtherTable(entry.name, source)
    return SpectrumFile(entry.name, [spectrum])
