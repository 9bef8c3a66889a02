"""Checks of a selector's parameters and data, with messages that name the cause."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from markersift.design import Design
from markersift.errors import InputError
from markersift.network.activations import ACTIVATIONS
from markersift.options import check_integer
from markersift.outcomes import outcome_of
from markersift.outcomes.survival import as_records, is_survival
from markersift.prose import counted, examples
from markersift.tasks import TASKS, Task

Checked = TypeVar("Checked")


def check_choice(name: str, value: object, allowed: Collection[str]) -> str:
    """Require one of the allowed words."""
    if not isinstance(value, str) or value not in allowed:
        listed = examples(allowed, len(allowed))
        raise InputError(f"{name} must be one of {listed}, not {value!r}.", option=name, choices=allowed)
    return value


def check_non_negative(name: str, value: object) -> float:
    """Require a finite number of zero or more."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a finite number of at least 0, not {value!r}.", option=name)
    return float(value)


def check_positive(name: str, value: object) -> float:
    """Require a finite number above zero."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.", option=name)
    return float(value)


def check_each(check: Callable[[str, object], Checked], name: str, values: Any) -> tuple[Checked, ...]:
    """Check every value of a list. One value alone stands for a list of one."""
    try:
        return tuple(check(name, value) for value in np.ravel(values).tolist())
    except InputError as error:
        raise InputError(f"Each of {error}", option=name) from None


def check_architecture(sizes: int | Sequence[int], activation: object) -> tuple[tuple[int, ...], str]:
    """Check `hidden_layer_sizes` and `activation`."""
    hidden = check_each(partial(check_integer, least=1), "hidden_layer_sizes", sizes)
    return hidden, check_choice("activation", activation, ACTIVATIONS)


def check_positions(name: str, chosen: ArrayLike, count: int) -> NDArray:
    """Require some of `count` columns, by their positions or by a mask. Gives the positions."""
    try:
        positions = np.arange(count)[np.ravel(chosen)]
    except IndexError:
        positions = np.arange(0)
    if not len(positions):
        raise InputError(f"{name} must be one or more column positions, from 0 to {count - 1:,}.", option=name)
    return positions


def _number_subjects(groups: ArrayLike | None, samples: int) -> NDArray:
    """Number the subjects from 0. Without groups, each sample is one."""
    if groups is None:
        return np.arange(samples)
    groups = np.asarray(groups)
    if groups.shape != (samples,):
        message = f"groups must have one value for each of {counted(samples, 'sample')}, not {groups.shape}."
        raise InputError(message, option="groups")
    subjects, names = pd.factorize(groups)
    if absent := int((subjects < 0).sum()):
        raise InputError(f"groups is missing for {counted(absent, 'sample')}.", option="groups")
    if len(names) < 2:
        raise InputError("Too few subjects: groups has only one value, so no sample can be held out.", option="groups")
    return subjects


def _covariate_columns(covariates: ArrayLike | None, samples: int) -> NDArray:
    """Numbers as they are, and a column for each level of anything else."""
    if covariates is None:
        return np.empty((samples, 0))
    if np.isscalar(covariates):
        message = f"covariates must be the values themselves, a row for each sample, not {covariates!r}."
        raise InputError(message, option="covariates")
    frame = pd.DataFrame(covariates).infer_objects()
    if len(frame) != samples:
        message = f"covariates must have a row for each of {counted(samples, 'sample')}, not {len(frame):,}."
        raise InputError(message, option="covariates")
    if not frame.shape[1]:
        return np.empty((samples, 0))
    try:
        dummies = pd.get_dummies(frame)
        # A missing date would otherwise become the least integer.
        columns = np.where(dummies.isna(), np.nan, dummies.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"covariates must be numbers or groups ({error}).", option="covariates") from None
    if np.isinf(columns).any():
        raise InputError("covariates contain infinity.", option="covariates")
    return columns


def target_of(y: Any) -> Any:
    """A target with a value for each sample. A time with its status, and an order of classes, are kept."""
    if is_survival(y):
        return as_records(y)
    return y if isinstance(y, pd.Series) else column_or_1d(np.asarray(y), warn=True)


def design_of(
    y: NDArray, groups: ArrayLike | None = None, task: Task = "auto", covariates: ArrayLike | None = None
) -> Design:
    """Check a target and its groups, both of shape (samples,), and make them what the methods take."""
    check_choice("task", task, TASKS)
    outcome = outcome_of(y, task)
    subjects = _number_subjects(groups, len(y))
    return Design.of(len(y), outcome=outcome, subjects=subjects, covariates=_covariate_columns(covariates, len(y)))
