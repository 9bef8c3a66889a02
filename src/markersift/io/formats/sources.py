"""Opening a file, and looking through its compression."""

import gzip
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import SEEK_END, BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from markersift.errors import InputError
from markersift.io import limits
from markersift.io.failures import library_errors
from markersift.prose import examples

Opener = Callable[[], IO[Any]]

_GZIP_SIGNATURE = b"\x1f\x8b"
_ZIP_SIGNATURE = b"PK\x03\x04"
_OTHER_PACKING = re.compile(rb"(?P<bzip2>BZh\d1AY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<RAR>Rar!\x1a)")
_SIGNATURE_BYTES = 512
_MOST_PACKINGS = 2
"""Enough for a gzipped table in a zip file. Without a limit, an archive that holds itself would never end."""
_WORKBOOK_MEMBERS = ("[Content_Types].xml", "content.xml")
_NOTES_ON_DATA = ("readme", "checksum", "license", "licence", "thumbs.db")


@dataclass(frozen=True)
class Source:
    """A file's content, decompressed.

    Attributes
    ----------
    open : callable
        Gives a new stream of bytes.
    start : bytes
        The first bytes, which tell the format.
    members : tuple of str
        The entries of a format that is itself a zip file, such as a workbook.
    """

    open: Opener
    start: bytes
    members: tuple[str, ...] = ()

    def content(self) -> bytes:
        """All of it."""
        with self.open() as stream:
            return bytes(stream.read())

    def size(self) -> int:
        """In bytes."""
        with self.open() as stream:
            return stream.seek(0, SEEK_END)


def is_clutter(name: str) -> bool:
    """Whether an archive's or folder's entry is hidden, or a note on the data."""
    path = PurePosixPath(name)
    is_hidden = any(part.startswith((".", "__MACOSX")) and part not in (".", "..") for part in path.parts)
    return is_hidden or any(word in path.name.lower() for word in _NOTES_ON_DATA)


def data_members(archive: zipfile.ZipFile) -> list[str]:
    """The names of a zip file's entries, without folders and clutter."""
    return [name for name in archive.namelist() if not name.endswith("/") and not is_clutter(name)]


def open_source(path: Path) -> Source:
    """A file, unpacked if need be."""
    limits.require_bytes(path.stat().st_size)
    return unpacked(partial(path.open, "rb"))


def unpacked(opener: Opener) -> Source:
    """Look through gzip, and through a zip file that holds one table."""
    for _ in range(_MOST_PACKINGS + 1):
        with opener() as stream:
            start = stream.read(_SIGNATURE_BYTES)
        if not start:
            raise InputError("The file is empty.")
        if start.startswith(_GZIP_SIGNATURE):
            opener = partial(BytesIO, _gunzipped(opener))
        elif start.startswith(_ZIP_SIGNATURE):
            names = _checked_members(opener)
            if any(name.endswith(".npy") or name in _WORKBOOK_MEMBERS for name in names):
                return Source(opener, start, tuple(names))
            opener = partial(BytesIO, _only_member(opener, names))
        elif other := _OTHER_PACKING.match(start):
            raise InputError(f"It is packed with {other.lastgroup}, which is not read. Unpack it first.")
        else:
            return Source(opener, start)
    raise InputError("It is packed more than twice over. Unpack it first.")


def _gunzipped(opener: Opener) -> bytes:
    with opener() as packed, library_errors(), gzip.open(packed) as stream:
        # Gzip states its size only modulo 4 GB, so count it, keeping nothing until it is known to fit.
        size = stream.seek(limits.MOST_BYTES + 1)
        limits.require_bytes(size)
        limits.require_memory(size)
        stream.seek(0)
        return stream.read()


def _checked_members(opener: Opener) -> list[str]:
    with opener() as packed:
        with library_errors():
            archive = zipfile.ZipFile(packed)
        limits.require_bytes(sum(member.file_size for member in archive.infolist()))
        return data_members(archive)


def _only_member(opener: Opener, names: list[str]) -> bytes:
    if len(names) != 1:
        raise InputError(f"It holds {len(names)} files ({examples(names)}). Unpack it and name the table.")
    with opener() as packed, library_errors(), zipfile.ZipFile(packed) as archive:
        limits.require_memory(archive.getinfo(names[0]).file_size)
        return archive.read(names[0])
