"""A lock between processes and threads that leaves nothing behind. The system releases it if its holder is killed."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout


class FolderLock:
    """The lock on a folder of unfinished work, which is made with it and goes with it unless it holds something."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / "lock"
        self._lock = FileLock(self._file, timeout=0, thread_local=False)

    def acquire(self) -> bool:
        """Take the lock without waiting, and say whether that succeeded."""
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._folder.mkdir(exist_ok=True)
            self._lock.acquire()
        except Timeout:
            return False
        except (FileExistsError, FileNotFoundError):  # Another holder removed the folder between two steps.
            return False
        return True

    def release(self) -> None:
        """Give the lock up, and remove its file."""
        try:
            # Were it removed after its release, the next run might already hold it, and a third could lock a new one.
            self._file.unlink(missing_ok=True)
        except OSError:  # Windows removes no file that is open, which also makes it safe to do so afterwards.
            self._lock.release()
            with suppress(OSError):
                self._file.unlink()
        else:
            self._lock.release()
        with suppress(OSError):
            self._folder.rmdir()
