"""The small JSON files through which the server and its workers talk."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from markersift.errors import InputError
from markersift.io.writing import replacing

# Windows neither replaces a file that is being read, nor reads one that is being replaced. Either takes a moment.
_RETRIES = 20
_SECONDS_BETWEEN_TRIES = 0.05

Result = TypeVar("Result")


def _patiently(action: Callable[[], Result]) -> Result:
    for _ in range(_RETRIES):
        try:
            return action()
        except (PermissionError, InputError) as error:
            # `replacing` gives its OSError as an InputError. A full disk will not pass in a moment.
            if not isinstance(error, PermissionError) and not isinstance(error.__context__, PermissionError):
                raise
        time.sleep(_SECONDS_BETWEEN_TRIES)
    return action()


def load(path: Path) -> dict[str, Any]:
    """A record, which is empty until it has been written."""
    try:
        return json.loads(_patiently(path.read_bytes))
    except FileNotFoundError:
        return {}


def store(path: Path, record: dict[str, Any]) -> None:
    """Write a record, so that no reader sees half of it."""

    def write() -> None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(record, default=str), encoding="utf-8")

    _patiently(write)
