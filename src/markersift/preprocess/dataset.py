"""Measurements together with what is known of their samples."""

from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

from numpy.typing import NDArray

from markersift.design import SampleInfo
from markersift.io.spectra.spectrum import Bins
from markersift.preprocess.settings import PreparationSettings

Info = TypeVar("Info", bound=SampleInfo, covariant=True)


@dataclass(frozen=True)
class Dataset(Generic[Info]):
    """What a step of preparation takes and gives.

    Attributes
    ----------
    X : ndarray of shape (samples, columns)
        Until a step fills them, −∞ and +∞ stand for cells below and above an assay's range.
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
    missing_codes : tuple of float
        Numbers such as −999 that stand for a gap.
    imputed : ndarray of shape (samples, columns) or None
        Which cells a step has filled with a value that says nothing.
    nuisance : ndarray of shape (samples, terms) or None
        What a step has measured and the selection must adjust for, such as each sample's loading.
    tables : ndarray of shape (columns,) or None
        Where several were joined, the name of each column's table.
    absent : ndarray of shape (samples, columns) or None
        The cells of the samples that lack that whole table.
    settings : PreparationSettings
    """

    X: NDArray
    design: Info
    references: "Dataset[SampleInfo] | None" = None
    bins: Bins | None = None
    logged: NDArray | None = None
    zeros_are_missing: bool = False
    missing_codes: tuple[float, ...] = ()
    imputed: NDArray | None = None
    nuisance: NDArray | None = None
    tables: NDArray | None = None
    absent: NDArray | None = None
    settings: PreparationSettings = field(default_factory=PreparationSettings)

    def take(self, rows: NDArray) -> Self:
        """The samples at some positions or under a mask."""
        imputed = None if self.imputed is None else self.imputed[rows]
        nuisance = None if self.nuisance is None else self.nuisance[rows]
        absent = None if self.absent is None else self.absent[rows]
        return replace(
            self, X=self.X[rows], design=self.design.take(rows), imputed=imputed, nuisance=nuisance, absent=absent
        )

    def take_columns(self, columns: NDArray) -> Self:
        """The columns at some positions."""
        return replace(
            self,
            X=self.X[:, columns],
            references=self.references and self.references.take_columns(columns),
            logged=None if self.logged is None else self.logged[columns],
            imputed=None if self.imputed is None else self.imputed[:, columns],
            tables=None if self.tables is None else self.tables[columns],
            absent=None if self.absent is None else self.absent[:, columns],
        )
