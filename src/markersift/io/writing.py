"""Writing tables that a spreadsheet can open safely."""

import re
from pathlib import Path
from typing import IO

import pandas as pd

from markersift.errors import InputError

_FORMULA = re.compile(r"\s*(?![-+]\d+(\.\d+)?$)[=+\-@]|[\t\r]")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(table: pd.DataFrame, destination: Path | IO[str]) -> None:
    """Write a table without its index. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_as_text))
    try:
        safe.rename(columns=_as_text).to_csv(destination, index=False, lineterminator="\n")
    except OSError as error:
        raise InputError(f"Cannot write {destination}: {error.strerror or error}.") from None


def require_unused(path: Path | None, overwrite: bool) -> None:
    """Refuse to write over a file unasked."""
    if path is not None and path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another --out, or give --overwrite.")
