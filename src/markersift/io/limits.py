"""How much is read at most. Sizes are checked before room is made, so a small file cannot fill the memory."""

from pathlib import Path

import numpy as np

from markersift.errors import InputError

GIGABYTE = 1 << 30
MOST_BYTES = 2 * GIGABYTE
MOST_CELLS = 400_000_000
"""As numbers, these take about 3 GB."""
_BYTES_A_CELL = 16
"""The least that reading holds at once: each number as it was read, and again in the table that is made of them."""
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_bytes(size: int) -> None:
    """Refuse content past the limit."""
    if size > MOST_BYTES:
        raise InputError(f"It holds more than the limit of {MOST_BYTES / GIGABYTE:g} GB, once unpacked.")


def require_cells(rows: int, columns: int) -> None:
    """Refuse a table past the limit."""
    if rows * columns > MOST_CELLS:
        raise InputError(f"Its {rows:,} × {columns:,} cells are more than the limit of {MOST_CELLS:,}.")


def require_room(rows: int, columns: int) -> None:
    """Refuse a table that is yet to be read, if it is past the limit or the memory."""
    require_cells(rows, columns)
    require_memory(rows * columns * _BYTES_A_CELL)


def require_memory(size: int) -> None:
    """Fail at once where so many bytes cannot be had. Later it would be slow, and some libraries would abort."""
    try:
        np.empty(size, dtype=np.uint8)  # Never written to, so the system only says whether it would grant them.
    except MemoryError:
        fits = False
    else:
        fits = size <= _container_limit()
    if not fits:
        raise MemoryError(f"It needs about {size / GIGABYTE:.2g} GB or more.")


def _container_limit() -> float:
    """In a container the system grants any request, and ends the process once it uses too much."""
    try:
        return int(_CONTAINER_LIMIT.read_text())
    except (OSError, ValueError):  # There is no such file, or it says 'max'.
        return np.inf
