"""Errors that say which file could not be read, and blame the file only where it is at fault."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from markersift.errors import InputError

_LONGEST_QUOTED_CAUSE = 200
_NOT_OF_THE_CONTENT = (
    InputError,
    MemoryError,
    FileNotFoundError,
    PermissionError,
    IsADirectoryError,
    NotADirectoryError,
    KeyboardInterrupt,
    SystemExit,
    GeneratorExit,
)
# Libraries written in C have no types for these, so only their words tell them from damage.
_LACK_OF_MEMORY = re.compile(r"out of memory|allocate memory|memory allocation|bad_alloc", re.I)
_LOCKED = re.compile(r"password", re.I)


class _DamagedFileError(InputError):
    """A library could not make sense of a file."""


class OutOfMemoryError(InputError, MemoryError):
    """The file may be sound, but this computer cannot hold it."""


@contextmanager
def library_errors() -> Iterator[None]:
    """Take what has no other cause for damage to the file. Put it round a library's call, and none of our own logic."""
    try:
        yield
    except _NOT_OF_THE_CONTENT:
        raise
    except BaseException as error:  # A panic in a library written in Rust is no Exception.
        if isinstance(error, OSError) and error.errno == errno.EIO:  # The disk's fault.
            raise
        raise _explained(error) from error


def _explained(error: BaseException) -> Exception:
    cause = str(error)[:_LONGEST_QUOTED_CAUSE]
    if _LACK_OF_MEMORY.search(cause):
        return MemoryError()
    if _LOCKED.search(cause):
        return InputError("It is protected by a password. Save a copy without one.")
    if isinstance(error, ImportError):
        return InputError(f"Reading it needs a library that is not installed ({cause}).")
    if isinstance(error, NotImplementedError):
        return InputError(f"It is saved in a way that is not supported ({cause}). Unpack it, or save it another way.")
    return _DamagedFileError(f"It is truncated, corrupt or not in a known format ({cause}).")


@contextmanager
def naming_memory(name: object) -> Iterator[None]:
    """Turn a lack of memory into an error that names what was being read."""
    try:
        yield
    except OutOfMemoryError:
        raise
    except MemoryError as error:
        # NumPy's own words speak of arrays, whereas ours say what the file needs.
        need = f" {error}" if type(error) is MemoryError and error.args else ""
        raise OutOfMemoryError(
            f"There is not enough memory to read {name}.{need} Use a computer with more memory, or a smaller file."
        ) from None


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Put a file's name into the errors that reading it gives."""
    try:
        with naming_memory(name):
            yield
    except _DamagedFileError as error:
        raise InputError(f"{name}{str(error).removeprefix('It')}") from error.__cause__
    except OutOfMemoryError:
        raise
    except InputError as error:
        if str(name) in str(error):
            raise
        raise InputError(f"{name}: {error}", option=error.option, choices=error.choices) from None
    except OSError as error:
        raise InputError(f"Cannot open {name}: {error.strerror or error}.") from None
