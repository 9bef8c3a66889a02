"""How much is read at most. Sizes are checked before room is made, so a small file cannot fill the memory."""

from markersift.errors import InputError

GIGABYTE = 1 << 30
MOST_BYTES = 2 * GIGABYTE
MOST_CELLS = 400_000_000
"""As numbers, these take about 3 GB."""


def require_bytes(size: int) -> None:
    """Refuse content past the limit."""
    if size > MOST_BYTES:
        raise InputError(f"It holds more than the limit of {MOST_BYTES / GIGABYTE:g} GB, once unpacked.")


def require_cells(rows: int, columns: int) -> None:
    """Refuse a table past the limit."""
    if rows * columns > MOST_CELLS:
        raise InputError(f"Its {rows:,} × {columns:,} cells are more than the limit of {MOST_CELLS:,}.")
