"""What `read` returns, and what a study takes."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.display import Described
from markersift.errors import InputError
from markersift.io.annotations import plain_annotations
from markersift.io.description import describe
from markersift.io.pairing import as_column, as_times, paired
from markersift.io.spectra.spectrum import Bins
from markersift.outcomes import is_survival
from markersift.prose import examples


@dataclass(frozen=True)
class ReferenceSamples:
    """The QC samples and blanks that were measured with a cohort. They have no outcome.

    Attributes
    ----------
    X : DataFrame of shape (samples, features)
        With the columns that the cohort was read with.
    roles : Series of shape (samples,)
        "qc" or "blank", which are values of `markersift.design.Role`.
    metadata : DataFrame
        With the columns of the cohort's metadata.
    """

    X: pd.DataFrame
    roles: pd.Series
    metadata: pd.DataFrame


@dataclass(frozen=True, repr=False)
class Cohort(Described):
    """Samples ready for a selector or a study.

    `y`, `groups`, `metadata` and `names` are matched to X by their index where both have labels, and by position
    where either has none. A pairing that is in doubt is refused. The objects given are never changed.

    `cohort[rows]` gives some of the samples: by a mask such as `cohort.y != "benign"`, by name, by position or a slice.

    Attributes
    ----------
    X : DataFrame of shape (samples, features)
        Unique string columns, and NaN for missing values. It may be given as an array, dense or sparse. From `read`,
        its `attrs` record which of the missing values were below or above the measurable range.
    y, groups : Series of shape (samples,) or None
        The target, and each sample's subject, on the index of X. For survival, y is a frame of `time` and `event`. It
        may be given as scikit-survival's structured array.
    notices : list of str
        Everything that was guessed, changed or left out.
    metadata : DataFrame
        About each sample, on the index of X. From `read` it is text: the columns that are not features, and those
        of the sample sheets.
    annotations : DataFrame
        A row a feature, by name: gene, m/z, retention time and the like. Each column is text or numbers.
    names : Series or None
        Each sample's name as the file spells it, which may repeat. None where samples go by row number.
    zeros_are_missing : bool
        Whether the file's zeros were taken to mean "not quantified".
    bins : Bins or None
        Given where X holds raw spectra: a column a bin, named by its m/z, and NaN beyond a spectrum's range.
    references : ReferenceSamples or None
        The QC samples and blanks that were left out, if any were.
    """

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame | None = None
    groups: pd.Series | None = None
    notices: list[str] = field(default_factory=list)
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    names: pd.Series | None = None
    zeros_are_missing: bool = False
    bins: Bins | None = None
    references: ReferenceSamples | None = None

    def __post_init__(self) -> None:
        metadata = pd.DataFrame(self.metadata)
        parts = {
            "y": self.y if is_survival(self.y) else as_column(self.y, "y"),
            "groups": as_column(self.groups, "groups"),
            "names": as_column(self.names, "names"),
            "metadata": metadata if len(metadata.columns) else None,
        }
        X, checked, notices = paired(self.X, parts)
        if is_survival(self.y):
            checked["y"] = as_times(checked["y"])
        checked["X"] = X
        checked.setdefault("metadata", pd.DataFrame(index=X.index))
        checked["annotations"] = plain_annotations(pd.DataFrame(self.annotations))
        checked["notices"] = list(dict.fromkeys([*self.notices, *notices]))
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def outcome_columns(self) -> list[str]:
        """The names that the target had in its file, as far as they are known: one, or a time's and a status's."""
        if isinstance(self.y, pd.DataFrame):
            return list(self.y.attrs.get("columns", self.y.columns))
        return [] if self.y is None or self.y.name in (None, "") else [str(self.y.name)]

    @property
    def target(self) -> str:
        """What to call the target."""
        return next(iter(self.outcome_columns), "outcome")

    def take(self, rows: NDArray) -> Self:
        """The samples at some positions or under a mask."""
        parts = {"X": self.X, "y": self.y, "groups": self.groups, "metadata": self.metadata, "names": self.names}
        taken: dict[str, Any] = {name: part.iloc[rows] for name, part in parts.items() if part is not None}
        return replace(self, **taken)

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Any) -> Self:
        positions = pd.Series(np.arange(len(self)), self.X.index)
        if isinstance(rows, slice):
            return self.take(positions[rows].to_numpy())
        if isinstance(rows, pd.Series) and rows.dtype.kind == "b":
            if not rows.index.equals(self.X.index) and not self.X.index.isin(rows.index).all():
                raise InputError("The mask must be indexed by the cohort's samples, as cohort.y is.")
            rows = rows.reindex(self.X.index).fillna(False).to_numpy(bool)
        wanted = np.atleast_1d(np.asarray(rows))
        if wanted.dtype.kind == "b" and len(wanted) != len(self):
            raise InputError(f"The mask has {len(wanted):,} values, but the cohort has {len(self):,} samples.")
        if wanted.dtype.kind == "b":
            return self.take(wanted)
        if wanted.dtype.kind in "iu" and self.X.index.dtype.kind not in "iu":  # Numbers that name samples are names.
            positions = positions.set_axis(range(len(self)))
            wanted = np.where(wanted < 0, wanted + len(self), wanted)
        if len(unknown := wanted[~np.isin(wanted, positions.index)]):
            raise InputError(f"There is no sample {examples(unknown)}. A cohort's features are the columns of its X.")
        return self.take(positions[wanted].to_numpy())

    def _lines(self) -> dict[str, str]:
        return describe(self)
