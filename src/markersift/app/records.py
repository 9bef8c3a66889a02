"""The small JSON files through which the server and its workers talk."""

import json
from pathlib import Path
from typing import Any

from markersift.io.writing import replacing


def load(path: Path) -> dict[str, Any]:
    """A record, which is empty until it has been written."""
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}


def store(path: Path, record: dict[str, Any]) -> None:
    """Write a record, so that no reader sees half of it."""
    with replacing(path) as draft:
        draft.write_text(json.dumps(record, default=str), encoding="utf-8")
