"""Which files in a folder are markersift's own, from the record that summary.json keeps of them."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from markersift.report.contents import FIRST_RELEASE_FILES, NO_LONGER_WRITTEN, RESULT_FILES, SUMMARY

_HASHES = "files"
_OWN_HASH = "checksum"
# A summary without a record was written after the other files, so one that is newer was edited. Copying a folder
# spreads its times a little, which must not count. An edit within this time goes unseen.
_COPYING_SECONDS = 60


class Survey(NamedTuple):
    """What stands under the results' names: files as they were written, files changed since, and anything else."""

    unchanged: list[str]
    edited: list[str]
    foreign: list[str]


def present_in(folder: Path) -> list[str]:
    """The results' names that are in use, even by a broken link."""
    return [name for name in RESULT_FILES if os.path.lexists(folder / name)]


def write_summary(folder: Path, facts: dict[str, Any]) -> None:
    """Write summary.json, with a hash of each result that lies beside it and one of its own content."""
    summary = facts | {_HASHES: {name: _hash_file(folder / name) for name in present_in(folder)}}
    summary[_OWN_HASH] = _hash_summary(summary)
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def survey(folder: Path, summary_path: Path) -> Survey:
    """Sort what is in `folder` by the record in a summary. The record is only looked up: it never gives a path."""
    summary = _read_summary(summary_path)
    found = Survey([], [], [])
    for name in present_in(folder):
        path = folder / name
        if summary is None or not _is_plain_file(path) or not _is_listed(name, summary):
            if name not in NO_LONGER_WRITTEN:
                found.foreign.append(name)
        elif _is_unchanged(name, path, summary, summary_path):
            found.unchanged.append(name)
        else:
            found.edited.append(name)
    return found


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _read_summary(path: Path) -> dict[str, Any] | None:
    """A summary that markersift wrote, or None for any other file."""
    if not _is_plain_file(path):
        return None
    try:
        summary = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    match summary:
        case {"answer": list(), "selected": list(), "score": dict() | None, "versions": {"markersift": str()}}:
            return summary
    return None


def _is_listed(name: str, summary: dict[str, Any]) -> bool:
    if _HASHES not in summary:  # Release 0.1.0 kept no record.
        return name in FIRST_RELEASE_FILES
    return name == SUMMARY or (isinstance(summary[_HASHES], dict) and name in summary[_HASHES])


def _is_unchanged(name: str, path: Path, summary: dict[str, Any], summary_path: Path) -> bool:
    if _HASHES not in summary:
        return path.stat().st_mtime <= summary_path.stat().st_mtime + _COPYING_SECONDS
    if name == SUMMARY:
        return _hash_summary(summary) == summary.get(_OWN_HASH)
    try:
        return _hash_file(path) == summary[_HASHES][name]
    except OSError:  # What cannot be read may hold someone's work.
        return False


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_summary(summary: dict[str, Any]) -> str:
    content = {key: value for key, value in summary.items() if key != _OWN_HASH}
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
