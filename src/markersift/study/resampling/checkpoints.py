"""Finished folds on disk, from which an interrupted study continues."""

import zipfile
from pathlib import Path

import numpy as np
from joblib import hash as fingerprint

from markersift import __version__
from markersift.errors import InputError
from markersift.io.writing import replacing
from markersift.study.resampling.fold_result import FoldResult
from markersift.study.resampling.jobs import Fold


class Checkpoints:
    """Folds in `folder`, under a fingerprint of everything else that they depend on."""

    def __init__(self, folder: Path, *dependencies: object) -> None:
        self.folder = folder
        self.key = fingerprint((__version__, *dependencies))
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.", option="checkpoints") from None

    def _path(self, fold: Fold) -> Path:
        return self.folder / f"{self.key}-{fingerprint(fold)}.npz"

    def load(self, fold: Fold) -> FoldResult | None:
        """A fold's result, or None if it must be computed: a damaged file costs only that fold's time."""
        try:
            with np.load(self._path(fold), allow_pickle=False) as archive:
                return FoldResult.from_arrays(dict(archive))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None

    def save(self, fold: Fold, result: FoldResult) -> None:
        with replacing(self._path(fold)) as draft, draft.open("wb") as file:
            np.savez(file, **result.to_arrays())  # type: ignore[arg-type]
