"""The column that a user means. A feature also goes by its gene or compound, as the report shows it."""

from collections.abc import Iterator, Sequence

import pandas as pd

from markersift.errors import InputError
from markersift.io.annotations import FEATURE_NAMES, leading_name
from markersift.io.names import find, folded, suggestion
from markersift.prose import counted, examples


def find_column(name: str, columns: Sequence[str], annotations: pd.DataFrame, option: str | None) -> str | None:
    """The column of that name, or else the one that `annotations`, which are indexed by feature, call so."""
    position = find(name, columns)
    if position is not None:
        return columns[position]
    for other_names in _ways_to_name(_of_columns(annotations, columns)):
        bearers = other_names.index[other_names.map(folded) == folded(name)].unique()
        if len(bearers) > 1:
            text = f"'{name}' stands for {counted(len(bearers), 'feature')}: {examples(bearers)}. Name one of those."
            raise InputError(text, option=option, choices=bearers)
        if len(bearers):
            return str(bearers[0])
    return None


def require_column(name: str, columns: Sequence[str], annotations: pd.DataFrame, option: str, purpose: str = "") -> str:
    """As `find_column`, or an error that offers the closest names. `purpose` ends its first sentence."""
    column = find_column(name, columns, annotations, option)
    if column is None:
        offer = suggestion(name, with_shown_names(columns, annotations))
        raise InputError(f"There is no column '{name}'{purpose}. {offer}", option=option)
    return column


def with_shown_names(columns: Sequence[str], annotations: pd.DataFrame) -> list[str]:
    """The columns, and then the genes and compounds of those that are features."""
    return list(dict.fromkeys([*columns, *_shown_names(_of_columns(annotations, columns))]))


def _of_columns(annotations: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    return annotations[annotations.index.isin(columns)].rename(columns=str)


def _ways_to_name(annotations: pd.DataFrame) -> Iterator[pd.Series]:
    """Texts indexed by feature, the surest first. The report writes a shared name as 'ALB (P02768)'."""
    shown = _shown_names(annotations)
    yield shown
    yield pd.Series([f"{name} ({feature})" for feature, name in shown.items()], shown.index, dtype=object)
    yield _stacked([_filled(column) for _, column in annotations.items()])


def _shown_names(annotations: pd.DataFrame) -> pd.Series:
    """Indexed by feature, which may have several."""
    columns = [(heading, column) for heading, column in annotations.items() if FEATURE_NAMES.fullmatch(heading)]
    return _stacked([leading_name(heading, _filled(column)) for heading, column in columns])


def _filled(column: pd.Series) -> pd.Series:
    cells = column.dropna().astype(str).astype(object)
    return cells[cells != ""]


def _stacked(columns: list[pd.Series]) -> pd.Series:
    return pd.concat(columns) if columns else pd.Series([], dtype=object)
