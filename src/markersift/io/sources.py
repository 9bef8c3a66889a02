"""Opening a file: compression, size limits, and errors that name it."""

import gzip
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from io import BytesIO
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import IO, Any

from charset_normalizer import from_bytes

from markersift.errors import InputError, examples

MOST_BYTES = 2 << 30
MOST_CELLS = 400_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, struct.error, zipfile.BadZipFile, RuntimeError)


def extra(module: str, name: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as of optional parts of its own that are absent.
            return import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module.partition(".")[0]}. In the markersift folder, run: pip install ".[{name}]"'
        ) from error


@contextmanager
def reading(name: object, *damage: type[BaseException]) -> Iterator[None]:
    """Turn what a damaged file makes a library raise into an error that names the file."""
    try:
        yield
    except InputError as error:
        raise (error if str(name) in str(error) else InputError(f"{name}: {error}")) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot open {name}: {error.strerror}.") from None
    except _DAMAGE + damage as error:
        raise InputError(f"{name} is truncated, corrupt or not in a known format ({str(error)[:200]}).") from error


class _DamagedFileError(InputError):
    """A library could not make sense of a file."""


class _OutOfMemoryError(InputError, MemoryError):
    """The file may be sound, but this computer cannot hold it."""


@contextmanager
def library_errors() -> Iterator[None]:
    """Put round a library's call, and none of our own logic: whatever it raises is taken for damage to the file."""
    try:
        yield
    except (InputError, MemoryError, FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:
        raise _DamagedFileError(f"is truncated, corrupt or not in a known format ({str(error)[:200]}).") from error


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Put a file's name into the errors that reading it gives."""
    try:
        yield
    except _DamagedFileError as error:
        raise InputError(f"{name} {error}") from error.__cause__
    except InputError as error:
        raise (error if str(name) in str(error) else InputError(f"{name}: {error}")) from None
    except MemoryError:
        raise _OutOfMemoryError(f"There is not enough memory to read {name}.") from None
    except OSError as error:
        raise InputError(f"Cannot open {name}: {error.strerror or error}.") from None


def require_bytes(size: int) -> None:
    """Refuse content past the limit."""
    if size > MOST_BYTES:
        raise InputError(f"It holds more than the limit of {MOST_BYTES / 2**30:g} GB, once unpacked.")


def require_cells(rows: int, columns: int) -> None:
    """Refuse a table past the limit, before room is made for it."""
    if rows * columns > MOST_CELLS:
        raise InputError(f"Its {rows:,} × {columns:,} cells are more than the limit of {MOST_CELLS:,}.")


def encoding_of(content: bytes) -> str:
    """The encoding of text, out of those that spreadsheets write."""
    # The order decides, since on a short table the library's own ranking can prefer garbled cp1252 to valid UTF-8.
    fitting = [match.encoding for match in from_bytes(content, cp_isolation=_ENCODINGS, threshold=100)]
    if not fitting:
        raise InputError("It is not text in UTF-8, UTF-16 or Windows-1252, nor any other known format.")
    return min(fitting, key=_ENCODINGS.index)


def is_clutter(name: str) -> bool:
    """Whether an archive's or folder's entry is hidden, or a note on the data."""
    path = PurePosixPath(name)
    hidden = any(part.startswith((".", "__MACOSX")) and part not in (".", "..") for part in path.parts)
    return hidden or any(
        word in path.name.lower() for word in ("readme", "checksum", "license", "licence", "thumbs.db")
    )


@dataclass(frozen=True)
class Source:
    """A file's content, decompressed. `members` lists a zip container's entries, such as a workbook's."""

    open: Callable[[], IO[Any]]
    start: bytes
    members: tuple[str, ...] = ()

    def content(self) -> bytes:
        """All of it."""
        with self.open() as stream:
            return bytes(stream.read())


def open_source(path: Path) -> Source:
    """A file, unpacked if need be."""
    require_bytes(path.stat().st_size)
    return unpacked(partial(path.open, "rb"))


def unpacked(opener: Callable[[], Any]) -> Source:
    """Look through gzip, and through a zip file that holds one table."""
    for _ in range(3):
        with opener() as stream:
            start = stream.read(512)
        if start.startswith(b"\x1f\x8b"):
            # Gzip states its size only modulo 4 GB, so count it, keeping nothing until it is known to fit.
            with library_errors(), opener() as packed, gzip.open(packed) as stream:
                require_bytes(stream.seek(MOST_BYTES + 1))
                stream.seek(0)
                opener = partial(BytesIO, stream.read())
        elif start.startswith(b"PK\x03\x04"):
            with library_errors(), opener() as packed, zipfile.ZipFile(packed) as archive:
                require_bytes(sum(member.file_size for member in archive.infolist()))
                names = [name for name in archive.namelist() if not name.endswith("/") and not is_clutter(name)]
                if any(name.endswith(".npy") or name in ("[Content_Types].xml", "content.xml") for name in names):
                    return Source(opener, start, tuple(names))
                if len(names) != 1:
                    raise InputError(f"It holds {len(names)} files ({examples(names)}). Unpack it and name the table.")
                opener = partial(BytesIO, archive.read(names[0]))
        elif not start:
            raise InputError("The file is empty.")
        else:
            return Source(opener, start)
    raise InputError("It is packed more than twice over. Unpack it first.")
