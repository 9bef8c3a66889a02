"""Putting new results in the place of earlier ones, all or none.

Earlier files are moved aside, and then the new ones are moved in, the summary last. Where the files lie shows how far
this got, so `settle` can finish or undo it after an error, and in another process after a kill.
"""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from markersift.report.contents import FIGURES, SUMMARY
from markersift.report.record import Survey, present_in, survey


class Exchange:
    """The moves between a results folder and `work`, the place inside it for unfinished work.

    Attributes
    ----------
    draft : Path
        Where the new results are written.
    notices : list of str
        The edited files that were kept, and their new names.
    """

    def __init__(self, folder: Path, work: Path) -> None:
        self.draft = work / "new"
        self.notices: list[str] = []
        self._folder = folder
        self._earlier = work / "earlier"  # It exists for as long as an exchange is under way.
        self._edited = work / "edited"

    def move_in(self, earlier: Survey) -> None:
        """Replace the earlier results by the draft. Call `settle` next, whether or not this succeeds."""
        self._earlier.mkdir()
        for name in present_in(self._folder):
            if name in earlier.unchanged:
                _move(name, self._folder, self._earlier)
            elif name in earlier.edited:
                _move(name, self._folder, self._edited)
        (self._folder / FIGURES).mkdir(exist_ok=True)
        for name in reversed(present_in(self.draft)):
            _move(name, self.draft, self._folder)

    def settle(self) -> None:
        """Leave the folder with the new results if their summary got in, and otherwise with the earlier ones."""
        if self._earlier.exists():
            is_complete = (self._folder / SUMMARY).exists() and not (self.draft / SUMMARY).exists()
            if is_complete:
                self._keep_edited()
            else:
                self._undo()
        # The draft goes last: without its summary, an exchange that was undone would look complete.
        for place in self._edited, self._earlier, self.draft:
            if place.exists():
                shutil.rmtree(place)

    def _keep_edited(self) -> None:
        for name in present_in(self._edited):
            self._keep(name, self._edited)

    def _undo(self) -> None:
        for name in survey(self._folder, self.draft / SUMMARY).unchanged:
            if not (self.draft / name).exists():
                _move(name, self._folder, self.draft)
        set_aside = [(name, place) for place in (self._earlier, self._edited) for name in present_in(place)]
        for name, place in sorted(set_aside, key=lambda entry: entry[0] == SUMMARY):
            if os.path.lexists(self._folder / name):  # Someone has put work there since the kill.
                self._keep(name, self._folder)
            _move(name, place, self._folder)
        with suppress(OSError):  # It goes only if it is empty.
            (self._folder / FIGURES).rmdir()

    def _keep(self, name: str, place: Path) -> None:
        """Give a file that holds someone's work a name in the folder that no study writes."""
        kept = _unused_name(self._folder / name)
        kept.parent.mkdir(exist_ok=True)
        (place / name).replace(kept)
        self.notices.append(f"{name} had been edited, so it was kept as {kept}.")


def _unused_name(path: Path) -> Path:
    """markers.edited.csv, then markers.edited-2.csv, and so on."""
    numbers = count(2)
    candidate = path.with_stem(f"{path.stem}.edited")
    while os.path.lexists(candidate):
        candidate = path.with_stem(f"{path.stem}.edited-{next(numbers)}")
    return candidate


def _move(name: str, source: Path, destination: Path) -> None:
    (destination / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(destination / name)
