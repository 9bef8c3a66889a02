"""A selector pairs X, y and groups by position, as scikit-learn does. This refuses labels that contradict that."""

from itertools import combinations

import pandas as pd

from markersift.errors import InputError


def _row_labels(part: object) -> pd.Index | None:
    """The row labels of a pandas object, unless they only count the rows from 0 and so may mean nothing."""
    if not isinstance(part, pd.DataFrame | pd.Series):
        return None
    # As plain objects, labels compare alike whatever the type of their index.
    labels = part.index.to_flat_index().astype(object)
    return None if labels.equals(pd.RangeIndex(len(labels))) else labels


def _are_reordered(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.equals(second):
        return False
    return bool(first.isin(second).all() and second.isin(first).all())


def refuse_reordered_rows(**parts: object) -> None:
    """Refuse any two arguments that have the same row labels in different orders. Keywords name them in the message."""
    labelled = {name: labels for name, part in parts.items() if (labels := _row_labels(part)) is not None}
    for first, second in combinations(labelled, 2):
        if not _are_reordered(labelled[first], labelled[second]):
            continue
        # With a label that repeats, .loc would multiply the rows.
        how = f" with {second}.loc[{first}.index]" if labelled[first].is_unique else ""
        raise InputError(
            f"{first} and {second} have the same row labels in different orders, but rows are paired by position. "
            f"Put them in one order{how}, or pass {second}.to_numpy() if the positions are right.",
            option=second,
        )
