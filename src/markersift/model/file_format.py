"""The model file: safetensors for the arrays, with JSON in its metadata for the rest. Opening one runs no code.

docs/architecture.md describes what the JSON holds.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from markersift import __version__
from markersift.errors import InputError
from markersift.io.writing import replacing
from markersift.model.migrations import DamageError, from_format_1

FORMAT_VERSION = 2
_METADATA_KEY = "markersift"
_ARRAY = "$array"


def _checksum(facts: dict[str, Any], arrays: dict[str, NDArray]) -> str:
    """SHA-256 of everything but the checksum itself. safetensors has none, so it would not notice a changed weight."""
    digest = hashlib.sha256(json.dumps(facts | {"checksum": None}, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def write_state(state: dict[str, Any], path: Path) -> None:
    """Write nested dicts and lists that hold arrays."""
    arrays: dict[str, NDArray] = {}

    def set_aside(value: NDArray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)  # safetensors writes wrong values for any other order.
        return {_ARRAY: name}

    model = json.loads(json.dumps(state, default=set_aside))
    facts = {"format": FORMAT_VERSION, "written_by": __version__, "model": model}
    facts["checksum"] = _checksum(facts, arrays)
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, {_METADATA_KEY: json.dumps(facts)}))


def _with_arrays(value: Any, arrays: dict[str, NDArray]) -> Any:
    if isinstance(value, list):
        return [_with_arrays(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get(_ARRAY), str):
        return arrays[value[_ARRAY]]
    return {name: _with_arrays(item, arrays) for name, item in value.items()}


def _contents(path: Path) -> tuple[dict[str, Any], dict[str, NDArray]]:
    try:
        path.open("rb").close()  # The library's own errors do not say why a file cannot be opened.
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from None
    try:
        with safe_open(path, "np") as file:
            text = (file.metadata() or {}).get(_METADATA_KEY)
            if text is None:
                raise InputError(f"{path} is not a markersift model.")
            facts = json.loads(text)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118, since it is no dict
    except (SafetensorError, json.JSONDecodeError, TypeError) as error:
        raise DamageError(str(error)) from None
    if not isinstance(facts, dict) or not isinstance(facts.get("format"), int) or "written_by" not in facts:
        raise DamageError("it does not state its format")
    return facts, arrays


def read_state(path: Path) -> tuple[dict[str, Any], str]:
    """What `write_state` wrote, migrated to the present format, and the release that wrote it."""
    try:
        facts, arrays = _contents(path)
        if facts["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {facts['format']}, from markersift {facts['written_by']}. Upgrade to open it."
            )
        if facts["format"] == 1:
            return from_format_1(facts, arrays), facts["written_by"]
        if facts.get("checksum") != _checksum(facts, arrays):
            raise DamageError("its content does not match its checksum")
        return _with_arrays(facts["model"], arrays), facts["written_by"]
    except DamageError as error:
        raise InputError(f"{path} is damaged: truncated, corrupt or not a model ({error}). Copy it again.") from None
