"""Batches and the run order, from the columns that hold them. Training samples and new ones are read alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.design import SampleInfo
from markersift.errors import InputError
from markersift.io.cohort import Cohort, ReferenceSamples
from markersift.io.names import find
from markersift.io.tables.cells import NO_LABEL
from markersift.io.tables.typed import numbers_in, text_of
from markersift.prose import examples


def labels_of(column: pd.Series) -> pd.Series:
    """A column as text in one letter case, with NaN where it has no label."""
    cells = pd.Series(text_of(column), column.index, dtype=object).str.strip().str.casefold()
    return cells.mask(cells.isin(NO_LABEL))


def batches_of(metadata: pd.DataFrame, names: Sequence[str]) -> NDArray | None:
    """Each sample's combination of the named columns, of shape (samples,). Samples without a label are one batch."""
    if not names or not all(name in metadata for name in names):
        return None
    columns = [labels_of(metadata[name]).fillna("") for name in names]
    return np.array([" / ".join(labels) for labels in zip(*columns, strict=True)], dtype=str)


def run_order_of(metadata: pd.DataFrame, name: str | None) -> NDArray | None:
    """The order of injection, of shape (samples,), with NaN for gaps."""
    if name not in metadata:
        return None
    order, are_words = numbers_in(metadata[name])
    if are_words.any() or np.isinf(order).any() or len(np.unique(order[~np.isnan(order)])) < min(2, len(order)):
        found = examples(metadata[name][are_words] if are_words.any() else metadata[name].unique())
        raise InputError(f"The run order '{name}' must be numbers that differ, not {found}.", option="run_order")
    return order


class RunColumns(NamedTuple):
    """The names of the columns whose combinations are the batches, and of the one with the order of injection."""

    batches: list[str]
    order: str | None

    def read(self, roles: NDArray, samples: Cohort | ReferenceSamples) -> SampleInfo:
        """What is known of QC samples or new ones. They may lack these columns, or have them among their features."""
        columns = {}
        for name in filter(None, [*self.batches, self.order]):
            for table in samples.X, samples.metadata:
                if (position := find(name, [str(heading) for heading in table])) is not None:
                    columns[name] = table.iloc[:, position].to_numpy()
        known = pd.DataFrame(columns)
        order = numbers_in(known[self.order]).values if self.order in known else None
        return SampleInfo.of(len(roles), roles=roles, batches=batches_of(known, self.batches), run_order=order)
