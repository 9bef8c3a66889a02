"""The page's own folder: a numbered folder for each study, with its uploads, its forms, its jobs and its results."""

import re
import shutil
from datetime import datetime
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from markersift.app import records
from markersift.app.form import DATA, Words
from markersift.app.jobs import Job, Status

# A file's name may name its sample, so only what some file system forbids is changed.
_UNSAFE_IN_A_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_LONGEST_NAME = 250  # In bytes.


def _numbered(parent: Path) -> list[Path]:
    """The numbered folders in another, newest first."""
    folders = [path for path in parent.glob("*") if path.name.isascii() and path.name.isdecimal()]
    return sorted(folders, key=lambda path: -int(path.name))


def _next_in(parent: Path) -> Path:
    return parent / str(max((int(path.name) for path in _numbered(parent)), default=0) + 1)


class Jobs:
    """Attempts at one piece of work, of which the last counts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[Job]:
        """Those that were started, newest first."""
        return [job for job in map(Job, _numbered(self.folder)) if job.request.exists()]

    def last(self) -> Job | None:
        return next(iter(self.all()), None)

    def state(self) -> dict[str, Any]:
        """The last one's, or an empty one."""
        return job.read() if (job := self.last()) else {}

    def cancel(self) -> None:
        if job := self.last():
            job.cancel()

    def new(self) -> Job:
        """Cancel the last, clear away those that ended without a file to keep, and give one to be started."""
        self.cancel()
        for job in self.all()[1:]:
            state = job.read()
            if state["status"] != Status.RUNNING and "file" not in state:
                shutil.rmtree(job.folder, ignore_errors=True)
        return Job(_next_in(self.folder))


class Study:
    """One study. It has a form for itself, and one for new samples."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.number = int(folder.name)
        self.results = folder / "results"
        self.looks = Jobs(folder / "looks")
        self.runs = Jobs(folder / "runs")
        self.predictions = Jobs(folder / "predictions")
        self._form = folder / "form.json"
        self._new_samples = folder / "new-samples.json"

    @property
    def exists(self) -> bool:
        return self._form.exists()

    @property
    def words(self) -> Words:
        return records.load(self._form)

    @property
    def words_of_new_samples(self) -> Words:
        return records.load(self._new_samples)

    @property
    def version(self) -> str:
        """Changes with the form, so that a tab can say which it shows."""
        return sha256(self._form.read_bytes()).hexdigest()

    @property
    def title(self) -> str:
        words = self.words
        files = ", ".join(Path(path).name for path in words.get(DATA, [])) or "No data yet"
        return " in ".join([*words.get("target", []), files])

    @property
    def changed(self) -> datetime:
        return datetime.fromtimestamp(self._form.stat().st_mtime)

    @property
    def is_fixed(self) -> bool:
        """Whether it is running or has results, which its form must go on describing."""
        return self.runs.state().get("status") in (Status.RUNNING, Status.DONE)

    def new_upload(self, name: str) -> Path:
        """A free path in the study's folder, as like the file's own name as is safe."""
        own = _UNSAFE_IN_A_NAME.sub("_", PureWindowsPath(name).name)
        own = own.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore").strip(". ")
        folder = _next_in(self.folder / "uploads")
        folder.mkdir(parents=True)
        return folder / (own or "data")

    def upload(self, name: str, content: IO[bytes]) -> Path:
        """Keep a copy of a file."""
        path = self.new_upload(name)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        return path

    def look(self) -> dict[str, Any]:
        """The last look at the data. An error that only the study met is shown with it, until the form changes."""
        run = self.runs.state()
        still_fails = "error" in run and run["words"] == self.words
        return ({"error": run["error"]} if still_fails else {}) | self.looks.state()

    def fill_in(self, words: Words, like: "Study | None" = None) -> None:
        """Keep the form, and look at the data as it now says. A copy starts from the lists of one that it is `like`."""
        earlier = like or self
        lists = earlier.looks.state().get("lists", {})
        if words.get("target") != earlier.words.get("target"):
            lists.pop("classes", None)
        records.store(self._form, words)
        self.looks.new().start("look", words=words, lists=lists)

    def run(self) -> None:
        """Start the study, or continue it from its finished folds."""
        if not self.is_fixed:
            self.runs.new().start("run", words=self.words, out=self.results)

    def scored(self) -> dict[int, dict[str, Any]]:
        """Each batch of new samples that was scored, by its number, newest first."""
        states = {int(job.folder.name): job.read() for job in self.predictions.all()}
        return {batch: state for batch, state in states.items() if "file" in state}

    def predict(self, words: Words) -> None:
        """Keep the form for new samples, and score them."""
        records.store(self._new_samples, words)
        job = self.predictions.new()
        job.start("predict", words=words, model=self.results, folder=job.folder)


class Studies:
    """All the studies in a folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Other users of the computer may not see the data.
        self.folder = folder

    def all(self) -> list[Study]:
        """Newest first."""
        return [study for study in map(Study, _numbered(self.folder)) if study.exists]

    def numbered(self, number: int) -> Study:
        return Study(self.folder / str(number))

    def new(self) -> Study:
        folder = _next_in(self.folder)
        folder.mkdir()
        return Study(folder)
