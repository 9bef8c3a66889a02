"""What is to be explained: classes or a number."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError, counted, examples

Task = Literal["auto", "classification", "regression"]
MOST_NUMBERED_CLASSES = 10


def _numbers(y: ArrayLike) -> NDArray[np.float64] | None:
    """The target as numbers, or None where it is text."""
    series = pd.Series(np.asarray(y)).infer_objects()
    return series.to_numpy(float) if pd.api.types.is_numeric_dtype(series) else None


def infer_task(y: ArrayLike) -> Task:
    """Call a target classes when it is text, or whole numbers with at most ten values."""
    numbers = _numbers(y)
    if numbers is None:
        return "classification"
    values = np.unique(numbers)
    return "classification" if len(values) <= MOST_NUMBERED_CLASSES and np.all(values % 1 == 0) else "regression"


def could_be_either(y: ArrayLike) -> bool:
    """Whether a target has more than ten whole values that each recur as often as a class would."""
    numbers = _numbers(y)
    if numbers is None or np.any(numbers % 1 != 0):
        return False
    counts = np.unique(numbers, return_counts=True)[1]
    return len(counts) > MOST_NUMBERED_CLASSES and bool(counts.min() >= 5)


@dataclass(frozen=True)
class Outcome:
    """A checked target.

    Attributes
    ----------
    values : ndarray of shape (samples,)
        Positions in `classes`, or the numbers of a regression.
    classes : ndarray of shape (classes,) or None
        None for a regression.
    """

    values: NDArray
    classes: NDArray | None

    @classmethod
    def of(cls, y: ArrayLike, task: Task = "auto") -> "Outcome":
        """Check a target of shape (samples,) and encode it."""
        y = np.asarray(y)
        if absent := int(pd.isna(y).sum()):
            raise InputError(f"The target is missing (NaN) for {counted(absent, 'sample')}. Leave those out.")
        numbers = _numbers(y)
        if numbers is not None and not np.isfinite(numbers).all():
            raise InputError("The target contains infinity.")
        if (infer_task(y) if task == "auto" else task) == "regression":
            if numbers is None:
                raise InputError(f"Regression needs a numeric target, but it holds {examples(pd.unique(y))}.")
            if np.ptp(numbers) == 0:
                raise InputError(f"The target is constant: every sample has {numbers[0]:g}.")
            return cls(numbers, None)
        classes, codes = np.unique(y.astype(str) if numbers is None else y, return_inverse=True)
        if len(classes) == 1:
            raise InputError(f"The target has only one class, {examples(classes)}. At least two are needed.")
        if len(classes) > len(y) / 2:
            raise InputError(
                f"Too few samples: {len(y)} for {len(classes)} classes ({examples(classes)}). "
                "Is the target an identifier, or a number that needs task='regression'?"
            )
        return cls(codes, classes)

    def like(self, y: ArrayLike) -> "Outcome":
        """Encode other samples' targets as this one was."""
        y = np.asarray(y)
        if self.classes is None:
            return Outcome(y.astype(float), None)
        codes = pd.Index(self.classes).get_indexer(y.astype(str) if self.classes.dtype.kind == "U" else y)
        if (codes < 0).any():
            raise InputError(f"These classes were not in the training data: {examples(pd.unique(y[codes < 0]))}.")
        return Outcome(codes, self.classes)

    @property
    def task(self) -> str:  # transitional, as are the next two
        return "regression" if self.is_regression else "classification"

    @property
    def chance(self) -> float:
        return 0.0 if self.is_regression else 0.5

    @property
    def linear_model(self) -> str:
        return "ridge regression" if self.is_regression else "logistic regression with a ridge penalty"

    @property
    def is_regression(self) -> bool:
        """Whether the target is a number."""
        return self.classes is None

    def matrix(self, reference: NDArray | None = None) -> NDArray[np.float32]:
        """Targets of shape (outputs, samples): one 0/1 row for two classes, and a row a class for more.

        A number is standardised by the mean and spread of the values `reference`, by default its own.
        """
        if self.classes is None:
            reference = self.values if reference is None else reference
            return ((self.values - reference.mean()) / (reference.std() or 1.0))[None].astype(np.float32)
        rows = np.arange(len(self.classes))[int(len(self.classes) == 2) :]
        return (self.values == rows[:, None]).astype(np.float32)
