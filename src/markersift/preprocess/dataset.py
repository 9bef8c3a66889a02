"""Measurements together with what is known of their samples."""

from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

from numpy.typing import NDArray

from markersift.design import SampleInfo
from markersift.io.spectra.spectrum import Bins

Info = TypeVar("Info", bound=SampleInfo, covariant=True)


@dataclass(frozen=True)
class Dataset(Generic[Info]):
    """What a step of preparation takes and gives.

    Attributes
    ----------
    X : ndarray of shape (samples, columns)
    design : Design or SampleInfo
        A step is fitted with a `Design`, and applied with a `SampleInfo`, which has no outcome.
    references : Dataset or None
        QC samples and blanks, with the same columns. They have no outcome, so every fold may use them all.
    bins : Bins or None
        Given while the columns are the bins of spectra.
    logged : ndarray of shape (columns,) or None
        Which columns a step has made base-2 logarithms.
    zeros_are_missing : bool
        Whether a zero stands for "not quantified".
    """

    X: NDArray
    design: Info
    references: "Dataset[SampleInfo] | None" = None
    bins: Bins | None = None
    logged: NDArray | None = None
    zeros_are_missing: bool = False

    def take(self, rows: NDArray) -> Self:
        """The samples at some positions or under a mask."""
        return replace(self, X=self.X[rows], design=self.design.take(rows))

    def take_columns(self, columns: NDArray) -> Self:
        """The columns at some positions."""
        return replace(
            self,
            X=self.X[:, columns],
            references=self.references and self.references.take_columns(columns),
            logged=None if self.logged is None else self.logged[columns],
        )
