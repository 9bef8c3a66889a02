"""Training samples, prepared and ranked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.pipeline import Preparation
from markersift.study.procedure.selection import Method, Selection, select


@dataclass(frozen=True)
class RankedSamples:
    """`Z` holds the prepared training samples, of shape (samples, columns), and `selection` ranks its columns.

    `tables` names each column's, where several were joined, and `imputed` marks the filled cells.
    """

    Z: NDArray
    design: Design
    method: Method
    preparation: Preparation
    selection: Selection
    tables: NDArray | None
    imputed: NDArray | None

    @classmethod
    def of(cls, data: Dataset[Design], method: Method, random: np.random.Generator) -> Self:
        """Fit the preparation and the selector to these samples alone."""
        preparation, prepared = Preparation.fit(data)
        selection = select(method.selector, prepared, random)
        return cls(prepared.X, data.design, method, preparation, selection, prepared.tables, prepared.imputed)
