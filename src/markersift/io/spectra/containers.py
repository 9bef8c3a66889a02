"""The files in a folder or archive. Archives are read in memory, one file at a time, and never unpacked to disk."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from markersift.errors import InputError
from markersift.io.sources import is_clutter, library_errors, naming_file, require_bytes

MOST_ARCHIVE_BYTES = 100 << 30
MOST_FILES = 500_000
_INSTRUMENT_FILE = re.compile(r"(.*\.mzx?ml(\.gz)?|(.*/)?fid)", re.I)
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.I)


class Entry(NamedTuple):
    """A file's path within the data, its size, and a way to read it that works until the next entry is asked for."""

    name: str
    size: int
    read: Callable[[], bytes]


@library_errors()
def holds_spectra(path: Path) -> bool:
    """Whether a path is a folder, an instrument's file, or an archive of anything but one table."""
    if path.is_dir() or _INSTRUMENT_FILE.fullmatch(path.name) or tarfile.is_tarfile(path):
        return True
    if not zipfile.is_zipfile(path):
        return False
    with library_errors(), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not is_clutter(name)]
    texts = [name for name in names if re.search(r"\.(csv|tsv|txt|xy|asc|dat)(\.gz)?$", name, re.I)]
    return len(texts) > 1 or any(map(_INSTRUMENT_FILE.fullmatch, names))


@library_errors()
def _read(stream: IO[bytes] | None) -> bytes:
    return b"" if stream is None else stream.read()


def _archive(path: Path) -> Iterator[Entry]:
    with naming_file(path), library_errors():
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                _require_total(sum(member.file_size for member in packed.infolist()), len(packed.infolist()))
                for member in packed.infolist():
                    if not member.is_dir():
                        yield Entry(member.filename, member.file_size, library_errors()(partial(packed.read, member)))
            return
        with tarfile.open(path) as taped:
            for count, item in enumerate(taped):
                _require_total(item.offset_data + item.size, count)
                if item.isfile():  # Links are never followed.
                    yield Entry(item.name, item.size, partial(_read, taped.extractfile(item)))
            # tarfile takes a file cut between two members for a whole one, but that lacks the closing zeros.
            taped.fileobj.seek(taped.offset)
            if taped.fileobj.read(512) != bytes(512):
                raise InputError("The archive is truncated or corrupt.")


def _require_total(size: int, files: int) -> None:
    if size > MOST_ARCHIVE_BYTES or files > MOST_FILES:
        raise InputError(f"It unpacks to more than the limit of {MOST_ARCHIVE_BYTES >> 30} GB or {MOST_FILES:,} files.")


def _unchecked(path: Path) -> Iterator[Entry]:
    if path.name == "fid":
        path = path.parent
    if path.is_file() and (_ARCHIVE.search(path.name) or zipfile.is_zipfile(path) or tarfile.is_tarfile(path)):
        yield from _archive(path)
    elif path.is_file():
        yield Entry(path.name, path.stat().st_size, path.read_bytes)
    else:
        for count, file in enumerate(sorted(filter(Path.is_file, path.rglob("*")))):
            name = file.relative_to(path).as_posix()
            _require_total(0, count)
            if _ARCHIVE.search(name) and not is_clutter(name):
                yield from (one._replace(name=f"{_ARCHIVE.sub('', name)}/{one.name}") for one in _archive(file))
            else:
                yield Entry(name, file.stat().st_size, file.read_bytes)


def entries(path: Path) -> Iterator[Entry]:
    """The files of a folder, an archive or a folder of archives, without hidden ones."""
    for entry in _unchecked(path):
        parts = [part for part in PurePosixPath(entry.name.replace("\\", "/")).parts if part not in ("/", "..")]
        with naming_file(f"{path}/{entry.name}"):
            require_bytes(entry.size)
        if not is_clutter(entry.name):
            yield entry._replace(name="/".join(parts))
