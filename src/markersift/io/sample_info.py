"""Batches and the run order, from the columns that hold them. Training samples and new ones are read alike."""

from collections.abc import Sequence
from dataclasses import replace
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


def indicators_of(column: pd.Series) -> NDArray:
    """A column for each label, of shape (samples, labels)."""
    return pd.get_dummies(labels_of(column).fillna(""), dtype=float).to_numpy()


def batches_of(metadata: pd.DataFrame, names: Sequence[str]) -> NDArray | None:
    """Each sample's combination of the named columns, of shape (samples,). Samples without a label are one batch."""
    if not names:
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


def _has_batch(batches: NDArray) -> NDArray:
    return np.char.strip(batches, " /") != ""


def placed_in_batches(qcs: SampleInfo, samples: SampleInfo) -> SampleInfo:
    """Give QC samples without a batch that of the sample injected nearest, if the order runs through all batches."""
    if qcs.batches is None or qcs.run_order is None or samples.batches is None or samples.run_order is None:
        return qcs
    known = _has_batch(samples.batches) & ~np.isnan(samples.run_order)
    batch_at = pd.Series(samples.batches[known], samples.run_order[known]).sort_index()
    if batch_at.empty or not batch_at.index.is_unique:
        return qcs
    is_open = ~_has_batch(qcs.batches) & ~np.isnan(qcs.run_order)
    nearest = batch_at.reindex(np.nan_to_num(qcs.run_order), method="nearest").to_numpy(str)
    return replace(qcs, batches=np.where(is_open, nearest, qcs.batches))


class RunColumns(NamedTuple):
    """The names of the columns whose combinations are the batches, and of the one with the order of injection."""

    batches: list[str]
    order: str | None

    def found_in(self, samples: Cohort | ReferenceSamples) -> pd.DataFrame:
        """Those of the columns that QC samples or new ones have, in their metadata or among their features."""
        columns = {}
        for name in filter(None, [*self.batches, self.order]):
            for table in samples.X, samples.metadata:
                if (position := find(name, [str(heading) for heading in table])) is not None:
                    columns[name] = table.iloc[:, position].to_numpy()
        return pd.DataFrame(columns)

    def read(self, roles: NDArray, samples: Cohort | ReferenceSamples) -> SampleInfo:
        """What is known of QC samples or new ones. Their batches are those of the columns that they have."""
        known = self.found_in(samples)
        batches = batches_of(known, [name for name in self.batches if name in known])
        order = numbers_in(known[self.order]).values if self.order in known else None
        return SampleInfo.of(len(roles), roles=roles, batches=batches, run_order=order)
