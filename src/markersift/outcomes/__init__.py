"""What is to be explained: a class for each kind of outcome, and the choice between them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from markersift.errors import InputError
from markersift.outcomes.base import Outcome, as_numbers
from markersift.outcomes.classes import Classes
from markersift.outcomes.number import Number
from markersift.outcomes.ordered import OrderedClasses
from markersift.outcomes.survival import Survival, is_survival
from markersift.prose import counted

KINDS: dict[str, type[Outcome]] = {kind.task: kind for kind in (Classes, Number, OrderedClasses, Survival)}
"""Every kind of outcome, by the task that asks for it."""

MOST_NUMBERED_CLASSES = 10
"""Grades and stages have up to about ten values. Whole numbers with more are usually counts or ages."""
_FEWEST_TO_SUGGEST_A_CLASS = 5


def infer_task(y: ArrayLike) -> str:
    """Call a target classes when it is text, or whole numbers with at most ten values. Two columns are survival."""
    if is_survival(y):
        return Survival.task
    numbers = as_numbers(y)
    if numbers is None:
        return Classes.task
    values = np.unique(numbers)
    are_codes = len(values) <= MOST_NUMBERED_CLASSES and np.all(values % 1 == 0)
    return Classes.task if are_codes else Number.task


def could_be_either(y: ArrayLike) -> bool:
    """Whether a target has more than ten whole values that each recur as often as a class would."""
    numbers = None if is_survival(y) else as_numbers(y)
    if numbers is None or np.any(numbers % 1 != 0):
        return False
    counts = np.unique(numbers, return_counts=True)[1]
    return len(counts) > MOST_NUMBERED_CLASSES and bool(counts.min() >= _FEWEST_TO_SUGGEST_A_CLASS)


def check_target(y: ArrayLike) -> None:
    """Refuse a target with gaps or infinity."""
    if is_survival(y):  # Its own checks name the part at fault.
        return
    if absent := int(pd.isna(np.asarray(y)).sum()):
        raise InputError(f"The target is missing (NaN) for {counted(absent, 'sample')}. Leave those out.")
    numbers = as_numbers(y)
    if numbers is not None and not np.isfinite(numbers).all():
        raise InputError("The target contains infinity.")


def outcome_of(y: ArrayLike, task: str = "auto") -> Outcome:
    """Check a target of shape (samples,), and encode it as the kind that `task` names or that it looks like."""
    check_target(y)
    kind = KINDS[infer_task(y) if task == "auto" else task]
    if is_survival(y) and kind is not Survival:
        raise InputError(f"A time with its status is survival, so it cannot be {task}.", option="task")
    return kind.of(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y))


def restore_outcome(state: dict[str, Any]) -> Outcome:
    """An outcome without samples, from what `Outcome.state` gave."""
    return KINDS[state["task"]].restore(state)
