"""Several tables are prepared each on its own, so that a large one does not decide for a small one."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset, Info
from markersift.preprocess.step import Stage, Step

if TYPE_CHECKING:
    from markersift.preprocess.pipeline import Preparation

# With fewer samples than this, a table has no spread to prepare it by.
_FEWEST_SAMPLES = 3


def _part_of(data: Dataset[Info], columns: NDArray) -> tuple[Dataset[Info], NDArray]:
    """One table's columns, for the samples and the references that have it. Also marks those samples."""
    part = replace(data.take_columns(columns), tables=None)
    if part.references is not None:
        references = part.references.take(~np.isnan(part.references.X).all(1))
        part = replace(part, references=references if len(references.X) else None)
    has_it = np.ones(len(part.X), dtype=bool) if part.absent is None else np.asarray(~part.absent.all(1))
    return replace(part.take(has_it), absent=None), has_it


@dataclass(frozen=True)
class EachTable(Step):
    """A preparation for each table. A sample that lacks a table gets its means, and is not taken as undetected.

    Attributes
    ----------
    inputs, outputs : list of ndarray
        For each table, the positions of its columns before and after this step.
    preparations : list of Preparation
    """

    name = "each table"

    inputs: list[NDArray]
    outputs: list[NDArray]
    preparations: list["Preparation"]

    @classmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        from markersift.preprocess.pipeline import Preparation  # Late, since the pipeline lists this step.

        if data.tables is None:
            return None
        step = cls([], [], [])
        for name in dict.fromkeys(data.tables):
            columns = np.flatnonzero(data.tables == name)
            part, has_it = _part_of(data, columns)
            if has_it.sum() < _FEWEST_SAMPLES:
                continue
            preparation, prepared = Preparation.fit(part, [Stage.PREPARING])
            step.outputs.append(step.width + np.arange(prepared.X.shape[1]))
            step.inputs.append(columns)
            step.preparations.append(preparation)
            step.report.extend(f"In '{name}': {sentence}" for sentence in preparation.report)
            step.warnings.extend(f"In '{name}': {finding.text}" for finding in preparation.findings)
        return step

    @property
    def width(self) -> int:
        return sum(map(len, self.outputs))

    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        X = np.zeros((len(data.X), self.width))
        imputed = np.ones(X.shape, dtype=bool)
        logged = np.zeros(self.width, dtype=bool)
        nuisance = [X[:, :0]]
        for inputs, outputs, preparation in zip(self.inputs, self.outputs, self.preparations, strict=True):
            part, has_it = _part_of(data, inputs)
            if not has_it.any():
                continue
            prepared = preparation.apply(part)
            X[np.ix_(has_it, outputs)] = prepared.X
            imputed[np.ix_(has_it, outputs)] = False if prepared.imputed is None else prepared.imputed
            logged[outputs] = False if prepared.logged is None else prepared.logged
            if prepared.nuisance is not None:
                nuisance.append(np.zeros((len(X), prepared.nuisance.shape[1])))
                nuisance[-1][has_it] = prepared.nuisance
        return replace(
            data,
            X=X,
            logged=logged,
            imputed=imputed if imputed.any() else None,
            nuisance=np.hstack(nuisance),
            tables=None if data.tables is None else data.tables[self.origins(np.arange(self.width))],
            absent=None,
        )

    def for_describing(self) -> Self:
        return replace(self, preparations=[preparation.for_describing() for preparation in self.preparations])

    def scaling(self) -> pd.DataFrame:
        """As a `Preparation`'s."""
        pairs = zip(self.outputs, self.preparations, strict=True)
        return pd.concat([preparation.scaling().set_axis(outputs) for outputs, preparation in pairs]).sort_index()

    def origins(self, outputs: NDArray) -> NDArray:
        origins = np.empty(self.width, dtype=int)
        for inputs, own, preparation in zip(self.inputs, self.outputs, self.preparations, strict=True):
            origins[own] = inputs[preparation.features_of(np.arange(len(own)))]
        return origins[outputs]

    def restrict(self, outputs: NDArray) -> tuple[Self, NDArray]:
        step = replace(self, inputs=[], outputs=[], preparations=[])
        needed: list[int] = []
        for inputs, own, preparation in zip(self.inputs, self.outputs, self.preparations, strict=True):
            if len(places := np.flatnonzero(np.isin(outputs, own))):
                restricted, features = preparation.restrict(np.searchsorted(own, outputs[places]))
                step.inputs.append(len(needed) + np.arange(len(features)))
                step.outputs.append(places)
                step.preparations.append(restricted)
                needed.extend(inputs[features])
        return step, np.array(needed, dtype=int)

    def state(self) -> dict[str, Any]:
        return super().state() | {"preparations": [preparation.state() for preparation in self.preparations]}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        from markersift.preprocess.pipeline import Preparation

        return replace(cls(**state), preparations=[Preparation.restore(steps) for steps in state["preparations"]])
