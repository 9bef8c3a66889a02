"""Errors that say which file could not be read, and blame the file only where it is at fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from markersift.errors import InputError

_LONGEST_QUOTED_CAUSE = 200


class _DamagedFileError(InputError):
    """A library could not make sense of a file."""


class _OutOfMemoryError(InputError, MemoryError):
    """The file may be sound, but this computer cannot hold it."""


@contextmanager
def library_errors() -> Iterator[None]:
    """Take whatever is raised for damage to the file. Put it round a library's call, and none of our own logic."""
    try:
        yield
    except (InputError, MemoryError, FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError):
        raise
    except Exception as error:
        cause = str(error)[:_LONGEST_QUOTED_CAUSE]
        raise _DamagedFileError(f"It is truncated, corrupt or not in a known format ({cause}).") from error


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Put a file's name into the errors that reading it gives."""
    try:
        yield
    except _DamagedFileError as error:
        raise InputError(f"{name}{str(error).removeprefix('It')}") from error.__cause__
    except InputError as error:
        if str(name) in str(error):
            raise
        raise InputError(f"{name}: {error}", option=error.option, choices=error.choices) from None
    except MemoryError:
        raise _OutOfMemoryError(f"There is not enough memory to read {name}.") from None
    except OSError as error:
        raise InputError(f"Cannot open {name}: {error.strerror or error}.") from None
