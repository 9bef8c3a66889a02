"""From the options that `rank` and `run` share to what the library takes."""

from typing import Any

from markersift import outcome
from markersift.cli.options import Method, Task
from markersift.errors import InputError
from markersift.io import Cohort
from markersift.study.selection import METHODS


def selector_for(method: Method, count: int | None, fdr: float | None) -> Any:
    if fdr is not None and (method is not Method.AUTO or count is not None):
        raise InputError("--fdr applies only to --method auto without --select.")
    return METHODS[method](count, **({} if fdr is None else {"fdr": fdr}))


def task_for(cohort: Cohort, task: Task, classes_given: bool) -> outcome.Task:
    """The task, asking where the target could be either."""
    if task is Task.AUTO and classes_given:
        return "classification"
    if task is Task.AUTO and cohort.y is not None and outcome.could_be_either(cohort.y):
        raise InputError(
            f"'{cohort.y.name}' has {cohort.y.nunique()} whole values that each recur, so it could be classes or a "
            "number. Give --task classification or --task regression."
        )
    return task.value
