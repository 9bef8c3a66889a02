"""What the user can say about a file. `--help` reads this, so it imports nothing heavy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from markersift.errors import InputError
from markersift.io.exports import FORMATS
from markersift.options import check_options, flag, option

if TYPE_CHECKING:
    from pandas import DataFrame

PathOrFrame: TypeAlias = "str | Path | DataFrame"

SEPARATOR_NAMES = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar", " ": "space"}
USUAL_BIN_PPM = 200.0
# Narrower bins would take millions of columns for a spectrum, and wider ones would each span many peaks.
_NARROWEST_BIN_PPM = 5
_WIDEST_BIN_PPM = 10_000


def _is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def path_or_frame(value: Any) -> "Path | DataFrame":
    """A DataFrame as it is, a Series as a frame of one column, and a file's name as a path."""
    if _is_pandas(value):
        return value.to_frame() if value.ndim == 1 else value
    try:
        return Path(value).expanduser()
    except (TypeError, RuntimeError):
        raise InputError(f"Give a file's path or a DataFrame, not {str(value)[:60]!r}.") from None


def require_pattern(pattern: str, keyword: str) -> None:
    """Refuse text that is not a regular expression."""
    try:
        re.compile(pattern)
    except re.error as error:
        raise InputError(f"'{pattern}' is not a regular expression: {error}.", option=keyword) from None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `read`, and the input options of every command. What is not given is guessed."""

    target: str | None = option(None, "The column to explain. With it, QC, blank and unlabelled samples are left out.")
    event: str | None = option(
        None, "For survival: the column that says whether the event was seen at the target's time."
    )
    samples: Sequence[PathOrFrame] = option(
        (),
        "A sample sheet, joined by identifier. There may be several.",
        parse=path_or_frame,
        metavar="SHEET",
        several=True,
        one_a_flag=True,
    )
    groups: str | None = option(
        None,
        "The column that names each sample's subject, or NAME:PATTERN for the part that a regular expression finds. "
        "The name 'sample' stands for the samples' own names, and 'none' says that no subject has several samples. "
        "By default they are sought in the columns and names, and confirmed by the values.",
        metavar="NAME[:PATTERN]",
    )
    classes: Sequence[str] = option((), "Keep only these classes.", metavar="CLASS", several=True)
    exclude: Sequence[str] = option((), "Columns that are not features.", several=True)
    features: str | None = option(
        None, "Keep only features whose name this regular expression finds.", metavar="PATTERN"
    )
    set_aside: Sequence[str] = option(
        (), "Columns to keep as metadata and not as features, such as covariates.", several=True, python_only=True
    )
    annotations: "str | Path | DataFrame | None" = option(
        None, "Descriptions of the features, a row each, joined by name.", parse=path_or_frame, metavar="TABLE"
    )
    sheet: str | None = option(None, "The workbook's sheet, by name or by number from 1.")
    format: str | None = option(None, "The tool that wrote the file, or 'table' or 'spectra'.", choices=FORMATS)
    quantity: str | None = option(
        None, "Which measurements to take where there are several, such as iBAQ, an AnnData layer or a polarity."
    )
    long: Sequence[str] = option(
        (),
        "The sample, feature and value columns of a table with one measurement a row.",
        metavar="COLUMN",
        several=True,
    )
    samples_in: str | None = option(None, "Where the samples are.", choices=("rows", "columns"))
    identifier: str | None = option(None, "The column that names the samples.")
    header: int | None = option(None, "The header's row, from 1, or 0 for none.", parse=int, metavar="ROW", least=0)
    encoding: str | None = option(None, "The encoding of text files, such as utf-8, cp1251 or gbk.")
    separator: str | None = option(None, "Between fields: a character, or 'tab'.", metavar="MARK")
    decimal: str | None = option(None, "The decimal mark.", choices=(".", ","))
    bin_ppm: float | None = option(
        None,
        f"The width of the bins of spectra, in parts per million of m/z. By default {USUAL_BIN_PPM:g}.",
        parse=float,
        metavar="PPM",
    )
    zeros: str | None = option(None, "What a zero means.", choices=("missing", "keep"))

    def __post_init__(self) -> None:
        if _is_pandas(self.samples):  # Taken for a list, a lone frame would give its column names.
            self._set("samples", (self.samples,))
        check_options(self)
        for name in "target", "event", "groups", "features", "sheet", "quantity", "identifier", "separator":
            # A column or a sheet may be given by its number. Empty text, as from a form, says nothing.
            value = getattr(self, name)
            self._set(name, None if value is None or value == "" else str(value))
        if self.annotations is not None:
            self._set("annotations", path_or_frame(self.annotations))
        if self.separator is not None:
            self._set("separator", _separator_mark(self.separator))
        self._set("encoding", _text_encoding(self.encoding))
        if self.features is not None:
            require_pattern(self.features, "features")
        if self.bin_ppm is not None:
            _require_bin_width(self.bin_ppm)
        if self.long and len(self.long) != len(("sample", "feature", "value")):
            raise InputError("--long takes three columns: the sample, the feature and the value.", option="long")

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def named_columns(self) -> list[str]:
        """Columns that describe the samples, and so are never features. The target comes first."""
        groups = [self.groups, self.groups.partition(":")[0]] if self.groups else []
        return [name for name in (self.target, self.event, *groups, self.identifier, *self.set_aside) if name]


def _separator_mark(given: str) -> str:
    marks = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}
    mark = marks.get(given, given)
    if len(mark) != 1 or mark in '"\r\n':
        raise InputError(
            f"The separator must be one character or 'tab', not '{given}'.",
            option="separator",
            choices=SEPARATOR_NAMES.values(),
        )
    return mark


def _text_encoding(given: str | None) -> str | None:
    if not given:
        return None
    try:
        TextIOWrapper(BytesIO(), given)
    except (LookupError, TypeError, ValueError):
        usual = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "gbk", "cp932")
        raise InputError(
            f"'{given}' is not a known encoding of text. Usual ones are {', '.join(usual)}.",
            option="encoding",
            choices=usual,
        ) from None
    return given


def _require_bin_width(ppm: object) -> None:
    if not isinstance(ppm, Real) or not _NARROWEST_BIN_PPM <= float(ppm) <= _WIDEST_BIN_PPM:
        raise InputError(
            f"{flag('bin_ppm')} must be from {_NARROWEST_BIN_PPM} to {_WIDEST_BIN_PPM:,}.", option="bin_ppm"
        )
