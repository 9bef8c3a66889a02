"""A folder for results, which one run at a time may hold, and in which only markersift's own files are replaced."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from markersift.errors import InputError
from markersift.prose import examples
from markersift.report.contents import FIGURES, SUMMARY
from markersift.report.exchange import Exchange
from markersift.report.locking import FolderLock
from markersift.report.record import Survey, survey, write_summary

_UNFINISHED = ".unfinished"


class FolderTakenError(InputError):
    """Another run, earlier results or someone's own files are in the way. Another folder would do."""


class ResultsFolder:
    """A folder that this run holds. `claim_folder` gives one.

    Attributes
    ----------
    path : Path
    checkpoints : Path
        Where a study may keep its finished folds, as `*.npz` files. They go once the results are in.
    notices : list of str
        What the user should be told of their own files. It grows when results are replaced.
    """

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path = path
        self.checkpoints = path / _UNFINISHED
        self._overwrite = overwrite
        self._exchange = Exchange(path, self.checkpoints)
        self.notices = self._exchange.notices

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Lock the folder, put right what a killed run left, and make sure that results may go in."""
        _require_own_places(self.path)
        with _locked(self.path):
            self._settle()
            self._require_room()
            _require_writable(self.path)
            try:
                yield
            finally:
                with suppress(InputError):  # It must not hide the run's own error. The next claim tries again.
                    self._settle()

    def start_draft(self) -> Path:
        """An empty place for the new results, with its folder of figures."""
        self._settle()
        (self._exchange.draft / FIGURES).mkdir(parents=True)
        return self._exchange.draft

    def publish(self, summary: dict[str, Any]) -> None:
        """Add summary.json to the draft, and put the draft in the place of any earlier results, all or none."""
        write_summary(self._exchange.draft, summary)
        earlier = self._require_room()  # The folder may have changed while the study ran.
        try:
            self._exchange.move_in(earlier)
        except OSError as error:
            raise self._stuck(error, "Nothing was replaced.") from None
        finally:
            self._settle()
        for checkpoint in self.checkpoints.glob("*.npz"):
            checkpoint.unlink()

    def _settle(self) -> None:
        _require_own_places(self.path)
        if any(path.is_symlink() for path in self.checkpoints.rglob("*")):
            raise _in_the_way(self.path, [_UNFINISHED])
        try:
            self._exchange.settle()
        except OSError as error:
            raise self._stuck(error, f"Nothing is lost: some results wait in {self.checkpoints}.") from None

    def _stuck(self, error: OSError, state: str) -> InputError:
        paths = [Path(name) for name in (error.filename, error.filename2) if name]
        visible = [path for path in paths if not path.is_relative_to(self.checkpoints)]
        culprit = visible[0] if visible else f"a file in {self.path}"
        return InputError(
            f"Cannot replace {culprit}: {error.strerror or error}. {state} If the file is open in another program, "
            "close it and repeat the command. The finished folds are kept."
        )

    def _require_room(self) -> Survey:
        """The earlier results, if all that stands under the results' names may be replaced."""
        _require_own_places(self.path)
        earlier = survey(self.path, self.path / SUMMARY)
        if earlier.foreign:
            raise _in_the_way(self.path, earlier.foreign)
        if (earlier.unchanged or earlier.edited) and not self._overwrite:
            raise FolderTakenError(
                f"{self.path} already holds a study's results. Choose another --out, or give --overwrite.",
                option="overwrite",
            )
        return earlier


@contextmanager
def claim_folder(path: str | Path, overwrite: bool = False) -> Iterator[ResultsFolder]:
    """Hold a folder from before a study starts until its results are in.

    Whatever would stop the results from being saved is an `InputError` at once. If an earlier run was killed while it
    moved its results in, the folder is first put right.
    """
    folder = ResultsFolder(Path(path), overwrite)
    with folder.hold():
        yield folder


@contextmanager
def claim_numbered_folder(name: str, overwrite: bool = False) -> Iterator[ResultsFolder]:
    """Hold the first of `name`, `name-2`, `name-3` and so on that is not taken."""
    with ExitStack() as stack:
        for number in count(1):
            with suppress(FolderTakenError):
                folder = stack.enter_context(claim_folder(name if number == 1 else f"{name}-{number}", overwrite))
                break
        yield folder


def _in_the_way(folder: Path, names: list[str]) -> FolderTakenError:
    return FolderTakenError(
        f"{folder} holds {examples(names)}, which markersift has no record of writing and will not replace. "
        "Choose another --out, or move what is in the way.",
        option="out",
    )


def _cannot_write(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror or error}. Choose another --out.", option="out")


def _require_own_places(folder: Path) -> None:
    """Refuse a file where a folder must be, and a link that would lead files out of the folder or into it."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise FolderTakenError(f"{folder} is not a folder. Choose another --out.", option="out")
    for name in FIGURES, _UNFINISHED:
        with suppress(OSError):  # It is absent, or out of reach, which the first write will report.
            if not stat.S_ISDIR((folder / name).lstat().st_mode):
                raise _in_the_way(folder, [name])


def _require_writable(folder: Path) -> None:
    for place in folder, folder / FIGURES:
        if place.exists():
            try:
                tempfile.TemporaryFile(dir=place).close()
            except OSError as error:
                raise _cannot_write(place, error) from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FolderLock(folder / _UNFINISHED)
    try:
        is_ours = lock.acquire()
    except OSError as error:
        raise _cannot_write(folder, error) from None
    if not is_ours:
        message = f"Another run is writing to {folder}. Wait for it to finish, or choose another --out."
        raise FolderTakenError(message, option="out")
    try:
        yield
    finally:
        lock.release()
