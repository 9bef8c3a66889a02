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
from markersift.outcomes import MOST_NUMBERED_CLASSES, as_numbers
from markersift.outcomes.status import plain_status, read_status
from markersift.prose import counted, examples

_TIME = re.compile(r"t|(fu|surv|s|tte|f)?time|months?|days?|years?|weeks?|mos|yrs|duration|ttodead|tte|follow(up)?|fu")
_STATUS = re.compile(r"e|(fu|f|surv)?stat(us)?|event|dead|death|died|deceased|cens(or(ed|ing)?)?|ind(icator)?")
_ENDPOINT = re.compile(r"os|[pdre]fs|d[ms]f?s|[pd]fi|ttp|survival|surv|relapse|recurrence|progression")
# T4, E2 and OS9 are molecules, whatever their letters stand for elsewhere.
_SYMBOL = re.compile(r"[A-Za-z]|.*(?<![A-Za-z])[A-Za-z]{1,3}-?\d.*")
# EFS and TTP are genes too, so those need a word such as 'months' beside them.
_PLAIN_ENDPOINT = re.compile(r"os|[pdr]fs|dss|survival")
_END_OF_FOLLOW_UP = re.compile(r"death|dead|deceased|followup|follow|vital")
_REVERSED = re.compile(r"cens(or(ed|ing)?)?|alive|living|free|survived")
_MOST_STATUS_CODES = 4
# Words that leave the endpoint as it is, so that 'overall survival months' and 'vital status' are of one.
_NEUTRAL = re.compile(r"os|overall|survival|surv|vital|to|up|in|of|last|at|dead|death|days?|months?|years?")


def _stem(name: str, kind: re.Pattern[str]) -> frozenset[str] | None:
    """What a name says of its endpoint besides its kind. None if it is not of that kind."""
    words = words_of(name)
    if _SYMBOL.fullmatch(name):
        return None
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
    except InputError:  # Other codes, such as 0, 1 and 2, are a status still, and `with_event` then asks about them.
        numbers = pd.to_numeric(column.dropna(), errors="coerce")
        return bool(numbers.isin(range(_MOST_STATUS_CODES)).all() and numbers.nunique() > 2)


def _is_time(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column.dropna(), errors="coerce")
    return bool((numbers >= 0).all() and numbers.nunique() > MOST_NUMBERED_CLASSES)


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
        is_of_kind = [word for word in words if len(word) > 1 and (_TIME.fullmatch(word) or _STATUS.fullmatch(word))]
        is_of_endpoint = [word for word in words if _ENDPOINT.fullmatch(word) or _END_OF_FOLLOW_UP.fullmatch(word)]
        is_both = is_of_kind and is_of_endpoint and len({*is_of_kind, *is_of_endpoint}) > 1
        if is_both or _PLAIN_ENDPOINT.fullmatch(name.lower()):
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
    if not is_known.any():
        raise InputError(f"No sample has a '{event}'.", option="event")
    seen, reading = read_status(status[is_known], event)
    if (
        any(map(_REVERSED.fullmatch, words_of(event)))
        and not status.astype(str).str.contains("(?i)dea|dec|aliv|liv|cens|free|recur|relaps").any()
    ):
        raise InputError(
            f"In a column called '{event}', 1 or yes could mean the event or its absence. Call it 'event', "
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
    y.attrs["codes"] = sorted(set(map(plain_status, status[is_known])))
    return replace(cohort, X=cohort.X.drop(columns=event, errors="ignore"), y=y, notices=[*cohort.notices, *notices])


def with_event_as_in(cohort: Cohort, trained: Cohort) -> Cohort:
    """New samples with their status read as a training cohort's was. After R's coding, nothing but 1s is no event."""
    if isinstance(cohort.y, pd.Series):
        cohort = with_event(cohort, trained.outcome_columns[1])
    assert cohort.y is not None
    assert trained.y is not None
    if trained.y.attrs.get("codes") == ["1", "2"] and cohort.y.attrs.get("codes") == ["1"]:
        return replace(cohort, y=cohort.y.assign(event=False))
    return cohort
