"""What is known of each sample besides its measurements. It travels with the rows through every split."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from markersift.outcomes import Outcome


class Role(StrEnum):
    """Why a sample was measured. Only specimens have an outcome."""

    SPECIMEN = "specimen"
    QC = "qc"
    BLANK = "blank"


@dataclass(frozen=True, kw_only=True)
class SampleInfo:
    """What can be known of samples without their outcome, and so of new ones too.

    Attributes
    ----------
    subjects : ndarray of shape (samples,)
        Numbered from 0, with no number left out.
    covariates : ndarray of shape (samples, columns)
        Numbers, with NaN for gaps. There may be no columns.
    batches : ndarray of shape (samples,) or None
        Each sample's batch or site, by name.
    run_order : ndarray of shape (samples,) or None
        The order of injection, with NaN for gaps.
    roles : ndarray of shape (samples,)
        Values of `Role`.
    """

    subjects: NDArray
    covariates: NDArray
    batches: NDArray | None = None
    run_order: NDArray | None = None
    roles: NDArray

    @classmethod
    def of(cls, samples: int, **known: Any) -> Self:
        """Independent specimens without covariates, except for what is `known`."""
        unknown = {
            "subjects": np.arange(samples),
            "covariates": np.empty((samples, 0)),
            "roles": np.full(samples, Role.SPECIMEN.value),
        }
        return cls(**unknown | known)

    def __len__(self) -> int:
        return len(self.subjects)

    @property
    def n_subjects(self) -> int:
        return int(self.subjects.max(initial=-1)) + 1

    def take(self, rows: NDArray) -> Self:
        """The samples at some positions or under a mask, with their subjects numbered afresh."""
        known = {name: value for name, value in self._columns().items() if value is not None}
        taken = {name: value[rows] for name, value in known.items()}
        taken["subjects"] = np.unique(taken["subjects"], return_inverse=True)[1]
        return replace(self, **taken)

    def blinded(self) -> "SampleInfo":
        """The same without any outcome."""
        return SampleInfo(**self._columns())

    def _columns(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(SampleInfo)}


@dataclass(frozen=True, kw_only=True)
class Design(SampleInfo):
    """Samples whose outcome is known. Make one with `Design.of(samples, outcome=outcome, ...)`."""

    outcome: Outcome

    def take(self, rows: NDArray) -> Self:
        return replace(super().take(rows), outcome=self.outcome.take(rows))

    def folds(self, count: int, repeats: int, random: np.random.Generator) -> NDArray:
        """Mark each fold's held-out samples, in a boolean array of shape (repeats × count, samples).

        Subjects are sorted by outcome and dealt round the folds. Unlike scikit-learn's splitters this also
        stratifies a number, and takes classes with fewer subjects than folds. With fewer subjects than `count`, each
        subject is a fold.
        """
        count = min(count, self.n_subjects)
        strata = self.outcome.strata(self.subjects, count, random)
        masks = []
        for _ in range(repeats):
            turns = np.lexsort((random.random(self.n_subjects), strata)).argsort()
            fold_of_sample = (turns % count)[self.subjects]
            masks.append(fold_of_sample == np.arange(count)[:, None])
        return np.concatenate(masks)

    def permuted(self, random: np.random.Generator) -> Self:
        """Shuffle the outcome by subject. Where it varies within subjects, only those of one size trade places."""
        subjects = self.subjects
        first_rows = np.unique(subjects, return_index=True)[1]
        if np.array_equal(self.outcome.values[first_rows[subjects]], self.outcome.values):
            donors = random.permutation(first_rows)[subjects]
        else:
            sizes = np.bincount(subjects)[subjects]
            receivers = np.lexsort((subjects, sizes))
            order_within = random.random(len(subjects))
            order_of_subjects = random.permutation(self.n_subjects)[subjects]
            donors = np.lexsort((order_within, order_of_subjects, sizes))[receivers.argsort()]
        return replace(self, outcome=self.outcome.take(donors))
