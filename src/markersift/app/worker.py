"""A job's process: python -m markersift.app.worker FOLDER."""

import _thread
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

from markersift.app import records
from markersift.app.jobs import Job, Status
from markersift.errors import LACK_OF_MEMORY, InputError

_SECONDS_BETWEEN_CHECKS = 0.2
_SECONDS_TO_STOP = 10
_NICENESS = 5  # So that the page and the browser come first on a busy computer.


def _interrupt_when_cancelled(job: Job) -> None:
    while not job.cancellation.exists():
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    while True:  # A library may swallow an interruption, as some do while they are imported.
        _thread.interrupt_main()
        time.sleep(_SECONDS_TO_STOP)


def work(job: Job) -> None:
    """Do what the job's request says, and record how that ended."""
    state: dict[str, Any] = {"has_started": True}

    def tell(**news: Any) -> None:
        state.update(news)
        records.store(job.state, state)

    def fail(text: str, option: str | None = None, choices: tuple[str, ...] = ()) -> None:
        tell(status=Status.FAILED, error={"text": text, "option": option, "choices": choices})

    with job.lock:
        try:
            tell()
            threading.Thread(target=_interrupt_when_cancelled, args=[job], daemon=True).start()
            from markersift.app.tasks import TASKS  # Late, so that the lock is taken at once.

            request = records.load(job.request)
            TASKS[request["kind"]](tell, **request["keywords"])
            tell(status=Status.DONE)
        except InputError as error:
            fail(str(error), error.option, error.choices)
        except KeyboardInterrupt:
            tell(status=Status.STOPPED)
        except MemoryError:
            fail(LACK_OF_MEMORY)
        except OSError as error:  # Such as a full disk.
            fail(str(error))
        except Exception:
            traceback.print_exc()
            fail(f"This is a fault in markersift, and not in your data. The details are in {job.log}.")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A server in the background would pass on deafness to it.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    work(Job(Path(sys.argv[1])))
