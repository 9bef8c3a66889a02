"""The files in a folder or archive. Archives are read in memory, one file at a time, and never unpacked to disk."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from markersift.errors import InputError
from markersift.io.failures import library_errors, naming_file
from markersift.io.formats.sources import data_members, is_clutter
from markersift.io.limits import GIGABYTE, require_bytes

# These bound the time that a small archive can take to unpack.
MOST_ARCHIVE_BYTES = 100 * GIGABYTE
MOST_FILES = 500_000

TEXT_EXTENSIONS = "csv|tsv|txt|xy|asc|dat"
_TEXT_FILE = re.compile(rf".*\.({TEXT_EXTENSIONS})(\.gz)?", re.I)
_INSTRUMENT_FILE = re.compile(r"(.*\.mzx?ml(\.gz)?|(.*/)?fid)", re.I)
_ARCHIVE_EXTENSION = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.I)


class Entry(NamedTuple):
    """A file's path within the data, its size, and a way to read it that works until the next entry is asked for."""

    name: str
    size: int
    read: Callable[[], bytes]


def holds_spectra(path: Path) -> bool:
    """Whether a path is a folder, an instrument's file, or an archive of anything but one table."""
    if path.is_dir() or _INSTRUMENT_FILE.fullmatch(path.name) or _is_tar(path):
        return True
    if not _is_zip(path):
        return False
    with _open_zip(path) as archive:
        names = data_members(archive)
    texts = [name for name in names if _TEXT_FILE.fullmatch(name)]
    return len(texts) > 1 or any(map(_INSTRUMENT_FILE.fullmatch, names))


def entries(path: Path) -> Iterator[Entry]:
    """The files of a folder, an archive or a folder of archives, without hidden ones."""
    for entry in _all_entries(path):
        with naming_file(location(path, entry.name)):
            require_bytes(entry.size)
        if not is_clutter(entry.name):
            parts = PurePosixPath(entry.name.replace("\\", "/")).parts
            yield entry._replace(name="/".join(part for part in parts if part not in ("/", "..")))


def location(path: Path, name: str) -> str:
    """Where an entry lies, for a message. A lone file is its own only entry."""
    if path.name == "fid":
        return str(path.parent / name)
    is_lone_file = name == path.name and not path.is_dir()
    return str(path if is_lone_file else path / name)


def _all_entries(path: Path) -> Iterator[Entry]:
    if path.name == "fid":  # It needs the acqu file beside it.
        path = path.parent
    if path.is_dir():
        yield from _folder_entries(path)
    elif _ARCHIVE_EXTENSION.search(path.name) or _is_zip(path) or _is_tar(path):
        yield from _archive_entries(path)
    else:
        yield Entry(path.name, path.stat().st_size, path.read_bytes)


def _folder_entries(folder: Path) -> Iterator[Entry]:
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    _require_total(0, len(files))
    for file in files:
        name = file.relative_to(folder).as_posix()
        if _ARCHIVE_EXTENSION.search(name) and not is_clutter(name):
            as_folder = _ARCHIVE_EXTENSION.sub("", name)
            for entry in _archive_entries(file):
                yield entry._replace(name=f"{as_folder}/{entry.name}")
        else:
            yield Entry(name, file.stat().st_size, file.read_bytes)


def _archive_entries(path: Path) -> Iterator[Entry]:
    with naming_file(path):
        yield from _zip_entries(path) if _is_zip(path) else _tar_entries(path)


def _zip_entries(path: Path) -> Iterator[Entry]:
    with _open_zip(path) as archive:
        members = archive.infolist()
        _require_total(sum(member.file_size for member in members), len(members))
        for member in members:
            if not member.filename.endswith("/"):
                yield Entry(member.filename, member.file_size, partial(_read_from_zip, archive, member))


def _tar_entries(path: Path) -> Iterator[Entry]:
    with library_errors(), tarfile.open(path) as archive:
        for count, member in enumerate(archive):
            _require_total(member.offset_data + member.size, count)
            if member.isfile():  # Links are never followed.
                yield Entry(member.name, member.size, partial(_read_from_tar, archive, member))
        # tarfile takes a file cut between two members for a whole one, but that lacks the closing zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise InputError("The archive is truncated or corrupt.")


def _require_total(size: int, files: int) -> None:
    if size > MOST_ARCHIVE_BYTES or files > MOST_FILES:
        raise InputError(
            f"It unpacks to more than the limit of {MOST_ARCHIVE_BYTES // GIGABYTE} GB or {MOST_FILES:,} files."
        )


@library_errors()
def _is_tar(path: Path) -> bool:
    return tarfile.is_tarfile(path)


@library_errors()
def _is_zip(path: Path) -> bool:
    return zipfile.is_zipfile(path)


@library_errors()
def _open_zip(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


@library_errors()
def _read_from_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    return archive.read(member)


@library_errors()
def _read_from_tar(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    stream = archive.extractfile(member)
    return b"" if stream is None else stream.read()
