"""Spectra as two columns of text, m/z then intensity."""

import re
from io import StringIO

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.failures import library_errors
from markersift.io.formats.encodings import open_text
from markersift.io.formats.separators import guess_separator
from markersift.io.formats.sources import Source
from markersift.io.spectra.spectrum import Spectrum

_NUMBER = r'"?[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"?'
_PAIR = re.compile(rf"\s*{_NUMBER}(?:\s*[;,]\s*|\s+){_NUMBER}[\s;,]*")
_LINES_TO_SEARCH = 200
"""A file with no pair of numbers in so many lines is taken for another kind of table."""
_PAIRS_TO_SNIFF = 10
"""It only saves time."""
_LONGEST_QUOTED_LINE = 40


def read_text(source: Source, context: ReadContext) -> Spectrum | None:
    """Lines above the first pair of numbers are skipped. None if the file is some other kind of table."""
    with open_text(source, context) as stream:
        text = stream.read().lstrip("\ufeff")
    head = text.split("\n", _LINES_TO_SEARCH)[:_LINES_TO_SEARCH]
    pairs = {number: line for number, line in enumerate(head) if _PAIR.fullmatch(line)}
    if not pairs:
        is_only_a_header = len(text.strip().splitlines()) <= 1
        return Spectrum(np.empty(0), np.empty(0)) if is_only_a_header else None

    separator, decimal = _marks(list(pairs.values()))
    context.agree(separator=separator, decimal=decimal, header=min(pairs))
    with library_errors():
        table = pd.read_csv(
            StringIO(text),
            sep=r"\s+" if separator.isspace() else separator,
            decimal=decimal,
            skiprows=min(pairs),
            header=None,
            usecols=[0, 1],
            comment="#",
            skipinitialspace=True,
            low_memory=False,
        )
    table = table.dropna(how="all")
    values = table.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    is_broken = np.isnan(values).any(axis=1)
    if is_broken.any():
        line = " ".join(map(str, table.iloc[is_broken.argmax()].dropna()))[:_LONGEST_QUOTED_LINE]
        raise InputError(f"The line '{line}' is not an m/z and an intensity. Is the file truncated or corrupt?")
    return Spectrum(values[:, 0], values[:, 1])


def _marks(pairs: list[str]) -> tuple[str, str]:
    """The separator and the decimal mark. A comma is a decimal mark only beside another separator."""
    sample = pairs[:_PAIRS_TO_SNIFF] if len(pairs) > 1 else pairs * 2  # Lines are compared with each other.
    # In these files a tab may only pad another mark.
    separator = guess_separator(re.sub(r"\s*([;,])\s*", r"\1", pair) for pair in sample)
    has_decimal_comma = separator != "," and any("," in pair for pair in pairs)
    return separator, "," if has_decimal_comma else "."
