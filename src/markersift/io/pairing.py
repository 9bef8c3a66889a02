"""Putting a user's own X, y and groups on the same rows: by label wherever both sides have labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.limits import require_cells
from markersift.io.names import repeated
from markersift.notices import Notice
from markersift.outcomes.survival import as_records, is_survival
from markersift.prose import counted, examples

_LABELLED = (pd.Series, pd.DataFrame)


def as_feature_frame(X: Any) -> pd.DataFrame:
    """X as a dense frame with unique string column names. It shares the caller's numbers where it can."""
    frame = _dense_frame(X) if isinstance(X, pd.DataFrame) else _frame_of_matrix(X)
    if frame.columns.inferred_type != "string":
        frame = frame.copy(deep=False)
        frame.columns = pd.Index([str(name) for name in frame.columns], dtype=object)
    if not frame.columns.is_unique:
        raise InputError(f"Features need names of their own, but these repeat: {examples(repeated(frame.columns))}.")
    return frame


def _dense_frame(X: pd.DataFrame) -> pd.DataFrame:
    if not any(isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes.unique()):
        return X
    require_cells(*X.shape)
    dense = pd.DataFrame({position: column.to_numpy() for position, (_, column) in enumerate(X.items())}, X.index)
    dense.columns = X.columns
    dense.attrs = dict(X.attrs)
    return dense


def _frame_of_matrix(X: Any) -> pd.DataFrame:
    shape = _shape(X, "X")
    if len(shape) != 2:
        raise InputError("X must be a DataFrame or a matrix, with a row a sample and a column a feature.")
    if hasattr(X, "toarray"):
        require_cells(*shape)
        X = X.toarray()
    return pd.DataFrame(X, copy=False)


def _shape(values: Any, name: str) -> tuple[int, ...]:
    try:
        return np.shape(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None


def as_column(values: Any, name: str) -> Any:
    """One value a sample, as a Series if they have labels. None stays None."""
    if values is None or isinstance(values, pd.Series):
        return values
    if isinstance(values, Mapping):
        return pd.Series(values)
    shape = _shape(values, name)
    if len(shape) == 1:
        return values
    if shape[1:] != (1,):
        raise InputError(f"{name} must be one column, with a value for each sample, but its shape is {shape}.")
    return values.iloc[:, 0] if isinstance(values, pd.DataFrame) else np.asarray(values)[:, 0]


def as_times(y: pd.DataFrame) -> pd.DataFrame:
    """A survival target under the names `time` and `event`."""
    times = pd.DataFrame(as_records(y), y.index)[["time", "event"]]
    times.attrs.update(y.attrs)
    return times


def paired(X: Any, parts: Mapping[str, Any]) -> tuple[pd.DataFrame, dict[str, Any], list[Notice]]:
    """X as a frame, each part that is not None as a Series or frame on its index, and notices of what was done."""
    frame = as_feature_frame(X)
    given = {name: part for name, part in parts.items() if part is not None}
    notices = []

    labels = frame.index
    lender = _lender_of_labels(X, given)
    if lender is not None:
        _require_length(lender, given[lender], len(frame))
        labels = given[lender].index
        if isinstance(X, pd.DataFrame):
            notices.append(Notice(f"X has no sample names, so its rows were taken to be in the order of {lender}."))
        else:
            frame.index = labels

    aligned = {}
    for name, part in given.items():
        if not isinstance(part, _LABELLED):
            _require_length(name, part, len(frame))
            aligned[name] = (pd.DataFrame if is_survival(part) else pd.Series)(part, frame.index)
            continue
        rows = _rows_by_label(name, part.index, labels)
        if rows is not None:
            notices += _alignment_notices(name, part.index, rows, labels)
            part = part.iloc[rows]
        aligned[name] = part if part.index is frame.index else part.set_axis(frame.index)
    return frame, aligned, notices


def _lender_of_labels(X: Any, parts: Mapping[str, Any]) -> str | None:
    """The part whose labels stand for the rows of an X that has none, so that the other parts can be matched to it."""
    indexes = {name: part.index for name, part in parts.items() if isinstance(part, _LABELLED)}
    first = next(iter(indexes), None)
    if first is None or (isinstance(X, pd.DataFrame) and not has_default_index(X.index)):
        return None
    if not isinstance(X, pd.DataFrame) and not has_default_index(indexes[first]):
        return first
    # X goes by row numbers. Labels that share none of those cannot be referring to them.
    for name, index in indexes.items():
        if not has_default_index(index) and set(_keys(pd.RangeIndex(len(index)))).isdisjoint(_keys(index)):
            return name
    return None


def has_default_index(index: pd.Index) -> bool:
    """Whether an index is the 0, 1, 2, … that pandas gives to rows without labels."""
    return index.name is None and index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def _keys(index: pd.Index) -> list[str]:
    """Labels as text, since one file's 7 is another's '7' or 7.0."""
    return [str(int(label) if isinstance(label, float) and label.is_integer() else label) for label in index]


def _require_length(name: str, part: Any, samples: int) -> None:
    if len(part) != samples:
        raise InputError(f"X and {name} have different numbers of samples: {samples:,} and {len(part):,}.")


def _rows_by_label(name: str, index: pd.Index, labels: pd.Index) -> list[int] | None:
    """For each sample, its row in a part. None where the part is in the samples' order already."""
    if index.equals(labels):
        return None
    own = _keys(index)
    wanted = _keys(labels)
    if own == wanted:
        return None
    row_of = {key: row for row, key in enumerate(own)}
    absent = [key for key in wanted if key not in row_of]
    by_position = f"To pair them by position, give {name}.to_numpy()."
    if name == "metadata":
        by_position = "To pair them by position, give metadata.set_axis(X.index)."

    if has_default_index(index):
        if absent or has_default_index(labels):
            _require_length(name, index, len(labels))
            return None
        if labels.dtype.kind not in "iu":  # Samples called '1', '2', … are no selection from rows counted from 0.
            _require_length(name, index, len(labels))
        if len(own) == len(wanted):
            raise InputError(
                f"The rows of X are numbered out of order ({examples(wanted, 3)}) and those of {name} from 0, so "
                f"they could be paired in two ways. {by_position} To pair them by number, give {name}.loc[X.index]."
            )
    if absent:
        spare = sorted(set(own) - set(wanted))
        instead = f", but has {examples(spare)}" if spare else ""
        raise InputError(
            f"{name} lacks {counted(len(absent), 'sample')} of X, {examples(absent)}{instead}. {by_position}"
        )
    if twice := repeated(wanted) or repeated(own):
        raise InputError(f"X and {name} have different indexes, in which {examples(twice)} repeat. {by_position}")
    return [row_of[key] for key in wanted]


def _alignment_notices(name: str, index: pd.Index, rows: list[int], labels: pd.Index) -> list[Notice]:
    spare = index.delete(rows)
    if len(spare):
        return [Notice(f"Left out {counted(len(spare), 'sample')} of {name} that X lacks: {examples(spare)}.")]
    if has_default_index(labels):
        return [Notice(f"Put {name} in the order of its index, which was taken to number the rows of X.")]
    return []
