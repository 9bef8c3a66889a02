"""A time and its status: making them one outcome, and knowing them by their names."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.io.names import find, suggestion, words_of
from markersift.io.roles import unlabelled
from markersift.notices import Notice
from markersift.outcomes import as_numbers
from markersift.outcomes.status import read_status
from markersift.prose import counted, examples

_TIME = re.compile(r"t|(fu|surv|s|tte|f)?time|months?|days?|years?|weeks?|mos|yrs|duration|ttodead|tte|follow(up)?|fu")
_STATUS = re.compile(r"e|(fu|f|surv)?stat(us)?|event|dead|death|died|deceased|cens(or(ed|ing)?)?|ind(icator)?")
_CENSORED = re.compile(r"cens(or(ed|ing)?)?")
_ENDPOINT = re.compile(r"os|[pdre]fs|d[ms]f?s|[pd]fi|ttp|survival|surv|relapse|recurrence|progression")
# Words that leave the endpoint as it is, so that 'overall survival months' and 'vital status' are of one.
_NEUTRAL = re.compile(r"os|overall|survival|surv|vital|to|up|in|of|last|at|dead|death|days?|months?|years?")


def _stem(name: str, kind: re.Pattern[str]) -> frozenset[str] | None:
    """What a name says of its endpoint besides its kind. None if it is not of that kind."""
    words = words_of(name)
    is_bare_endpoint = bool(words) and all(map(_ENDPOINT.fullmatch, words))
    if not (any(map(kind.fullmatch, words)) or is_bare_endpoint):
        return None
    return frozenset(word for word in words if not (kind.fullmatch(word) or _NEUTRAL.fullmatch(word)))


def _column(cohort: Cohort, name: str) -> pd.Series:
    """One of the descriptions or of the features, with its empty cells as NaN."""
    column = cohort.metadata.rename(columns=str)[name] if name in map(str, cohort.metadata) else cohort.X[name]
    return column.mask(column.isna().to_numpy() | unlabelled(column.astype(str).tolist()))


def _is_status(column: pd.Series) -> bool:
    try:
        return 0 < read_status(column.dropna())[0].sum() < column.count()
    except InputError:
        return False


def _is_time(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column.dropna(), errors="coerce")
    return bool((numbers >= 0).all() and numbers.nunique() > 2)


def _candidates(cohort: Cohort) -> list[str]:
    names = dict.fromkeys(map(str, [*cohort.metadata, *cohort.X]))
    return [name for name in names if name not in cohort.outcome_columns]


def _partners(cohort: Cohort, own_kind: re.Pattern[str], other_kind: re.Pattern[str]) -> list[str]:
    stem = _stem(cohort.outcome_columns[0], own_kind)
    return [] if stem is None else [name for name in _candidates(cohort) if _stem(name, other_kind) == stem]


def statuses_of_target(cohort: Cohort) -> list[str]:
    """Where the target is named like a time, the columns that are named and coded like its status."""
    if not isinstance(cohort.y, pd.Series) or not cohort.outcome_columns or not _is_time(cohort.y):
        return []
    return [name for name in _partners(cohort, _TIME, _STATUS) if _is_status(_column(cohort, name))]


def times_of_target(cohort: Cohort) -> list[str]:
    """Where the target is named and coded like a status, the columns that are named like its time."""
    if not isinstance(cohort.y, pd.Series) or not cohort.outcome_columns or not _is_status(cohort.y):
        return []
    return [name for name in _partners(cohort, _STATUS, _TIME) if _is_time(_column(cohort, name))]


def endpoints_among_features(cohort: Cohort) -> list[str]:
    """The features that are the time or the status of some endpoint, such as PFS_months. Gene symbols are not."""
    found = []
    for name in cohort.X:
        words = words_of(name)
        is_of_kind = [bool(_TIME.fullmatch(word) or _STATUS.fullmatch(word)) for word in words if len(word) > 1]
        if any(is_of_kind) and any(map(_ENDPOINT.fullmatch, words)):
            found.append(name)
    return found


def with_event(cohort: Cohort, event: str) -> Cohort:
    """The cohort with its target as the time to an event, whose status is in the column `event`."""
    if not isinstance(cohort.y, pd.Series):
        raise InputError("--event needs the time as --target.", option="target")
    names = _candidates(cohort)
    if (position := find(event, names)) is None:
        raise InputError(f"There is no status column '{event}'. {suggestion(event, names)}", option="event")
    event = names[position]
    target = str(cohort.y.name)
    if as_numbers(cohort.y) is None:
        raise InputError(
            f"With --event, '{target}' must be a time, not {examples(cohort.y.unique())}.", option="target"
        )
    status = _column(cohort, event)
    is_known = status.notna().to_numpy()
    seen, reading = read_status(status[is_known], event)
    if (
        any(map(_CENSORED.fullmatch, words_of(event)))
        and not status.astype(str).str.contains("(?i)dea|aliv|cens").any()
    ):
        raise InputError(
            f"In a column called '{event}', 1 is used both for an event and for a censored time. Call it 'event', "
            "with 1 where the event was seen.",
            option="event",
        )

    notices = [Notice(reading, "event", event)]
    if not is_known.all():
        left_out = examples(cohort.X.index[~is_known], 3)
        notices.append(Notice(f"Left out {counted((~is_known).sum(), 'sample')} without a '{event}': {left_out}."))
        cohort = cohort.take(np.flatnonzero(is_known))
    y = pd.DataFrame({"time": np.asarray(cohort.y, dtype=float), "event": seen}, cohort.X.index)
    y.attrs["columns"] = [target, event]
    return replace(cohort, X=cohort.X.drop(columns=event, errors="ignore"), y=y, notices=[*cohort.notices, *notices])
