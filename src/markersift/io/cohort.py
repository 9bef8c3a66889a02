"""A table of samples in rows, split into features, target and groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from io import StringIO
from pathlib import Path

import clevercsv
import pandas as pd
from charset_normalizer import from_bytes
from python_calamine import CalamineError

from markersift.errors import InputError, counted, examples


@dataclass(frozen=True)
class Cohort:
    """Features `X` with samples in rows, the target `y`, each sample's subject, and what was guessed or left out."""

    X: pd.DataFrame
    y: pd.Series | None
    groups: pd.Series | None
    notices: list[str]


def _table(path: Path, sheet: str | None) -> pd.DataFrame:
    try:
        if path.suffix.lower() in (".xlsx", ".xls"):
            return pd.read_excel(path, sheet_name=sheet or 0, engine="calamine")
        text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
        dialect = clevercsv.Sniffer().sniff("\n".join(text.splitlines()[:20]), delimiters=",;\t")
        return pd.read_csv(StringIO(text), sep=(dialect and dialect.delimiter) or ",")
    except (OSError, ValueError, CalamineError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def read(
    path: str | Path,
    *,
    target: str | None = None,
    groups: str | None = None,
    sheet: str | None = None,
    exclude: Sequence[str] = (),
) -> Cohort:
    """Read a CSV, TSV or Excel table with samples in rows. The keywords name its columns, and the sheet."""
    table = _table(Path(path), sheet).dropna(how="all").rename(columns=str)
    named = [name for name in (target, groups, *exclude) if name is not None]
    for name in named:
        if name not in table:
            likely = get_close_matches(name, table.columns) or table.columns
            raise InputError(f"{path} has no column '{name}'. Did you mean {examples(likely)}?")
    notices = []
    if target is not None and (unlabelled := table[target].isna()).any():
        notices.append(f"Left out {counted(unlabelled.sum(), 'sample')} with no {target}.")
        table = table[~unlabelled]
    features = table.drop(columns=named)
    if text := list(features.select_dtypes(exclude=["number", "bool"])):
        raise InputError(f"These columns hold text, not numbers: {examples(text)}. Leave them out with --exclude.")
    return Cohort(features.astype(float), table.get(target), table.get(groups), notices)
