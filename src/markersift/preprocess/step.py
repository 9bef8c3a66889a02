"""What every step of preparation can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design, SampleInfo
from markersift.preprocess.dataset import Dataset


class Stage(Enum):
    """When a step runs. The stages follow one another in this order."""

    READING = auto()
    """Treats each sample alone and learns nothing from values, so it runs once, before the folds."""
    MEASURING = auto()
    """Turns raw signal into named features, which are what the report shows."""
    PREPARING = auto()
    """Makes those features ready for a model."""


@dataclass(frozen=True)
class Step(ABC):
    """A fitted step. Its fields, which are arrays or what JSON can hold, are all that it has learned.

    Attributes
    ----------
    name : str
        What the model file calls it. It must never change.
    stage : Stage
    switch : str or None
        The word by which the option `skip` turns it off, if it may be.
    report, warnings : list of str
        What it did to the training samples, and what it noticed that bears on the result, in sentences.
    """

    name: ClassVar[str]
    stage: ClassVar[Stage] = Stage.PREPARING
    switch: ClassVar[str | None] = None

    report: list[str] = field(default_factory=list, kw_only=True)
    warnings: list[str] = field(default_factory=list, kw_only=True)

    @classmethod
    @abstractmethod
    def fit(cls, data: Dataset[Design]) -> Self | None:
        """Learn from training samples, or give None if the step is not for such data."""

    @abstractmethod
    def apply(self, data: Dataset[SampleInfo]) -> Dataset[SampleInfo]:
        """Treat any samples, each as if it had come with no others but the references.

        The arrays of `data` must not be changed.
        """

    def for_describing(self) -> Self | None:
        """The step as it treats the table that is tested feature by feature and shown. None if only models need it."""
        return self

    def origins(self, outputs: NDArray) -> NDArray:
        """For some of its output columns, the input column that each one stands for."""
        return outputs

    def restrict(self, outputs: NDArray) -> tuple[Self, NDArray]:
        """The step that gives only these output columns, in this order, and the input columns that it then needs.

        This serves a step that treats each column alone, and whose arrays have a value for each column.
        """
        arrays = {name: value[outputs] for name, value in self.state().items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays), outputs

    def state(self) -> dict[str, Any]:
        """What the model file keeps."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        """The step that gave `state`."""
        return cls(**state)
