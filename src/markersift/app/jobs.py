"""Work in a process of its own, which outlives the page and the server. All that is known of it is in its folder."""

import subprocess
import sys
import threading
import time
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from markersift.app import records

_PROBING = threading.Lock()
"""Otherwise one of the server's threads could take another for a worker."""
_LONGEST_START = 30
"""In seconds. A process that has not taken its lock by then never will."""
_SHARE_FOR_AN_ESTIMATE = 0.03
"""Before so much is done, the time left would mostly reflect the loading of libraries."""


class Status(StrEnum):
    """`STOPPED` is by the user's wish, or because the process was killed or the computer shut down."""

    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


class Job:
    """The server writes `request` and `cancellation`. The worker holds `lock` while it lives, and writes `state`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.request = folder / "request.json"
        self.state = folder / "state.json"
        self.cancellation = folder / "cancel"
        self.log = folder / "log.txt"
        self.lock = FileLock(folder / "lock")

    def start(self, kind: str, **request: Any) -> None:
        """Start a worker, with the keywords for its kind of work."""
        self.folder.mkdir(parents=True)
        records.store(self.request, {"kind": kind, "keywords": request})
        command = [sys.executable, "-P", "-m", "markersift.app.worker", str(self.folder)]
        detached = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # What `start_new_session` does, on Windows.
        with self.log.open("wb") as log:
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=detached,
            )

    def cancel(self) -> None:
        """Ask the worker to stop, as Ctrl+C would."""
        self.cancellation.touch()

    def read(self) -> dict[str, Any]:
        """The request's keywords and the worker's news, with its `status` and any `seconds_left`."""
        try:
            with _PROBING, self.lock.acquire(blocking=False):
                is_alive = False
        except Timeout:
            is_alive = True
        state = records.load(self.state)
        is_starting = not state and time.time() - self.request.stat().st_mtime < _LONGEST_START
        status = Status.RUNNING if is_alive or is_starting else Status(state.get("status", Status.STOPPED))
        gained = state.get("share", 0) - state.get("first_share", 0)
        if gained > _SHARE_FOR_AN_ESTIMATE:
            state["seconds_left"] = (state["reported"] - state["first_reported"]) * (1 - state["share"]) / gained
        is_stopping = status == Status.RUNNING and self.cancellation.exists()
        return records.load(self.request).get("keywords", {}) | state | {"status": status, "is_stopping": is_stopping}
