"""Spectra as two columns of text, m/z then intensity."""

import re
from io import StringIO

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.sources import encoding_of, library_errors
from markersift.io.spectra.spectrum import Spectrum

_NUMBER = r'"?[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"?'
_PAIR = re.compile(rf"\s*{_NUMBER}(?:\s*([;,])\s*|\s+){_NUMBER}[\s;,]*")


def read_text(content: bytes) -> Spectrum | None:
    """Lines above the first pair of numbers are skipped. None if the file is some other kind of table."""
    text = content.decode(encoding_of(content)).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    head = text.split("\n", 200)[:200]
    pairs = [_PAIR.fullmatch(line) for line in head]
    first = next((index for index, pair in enumerate(pairs) if pair), None)
    if first is None:
        return Spectrum(np.empty(0), np.empty(0)) if len(text.strip().splitlines()) < 2 else None
    # A comma between the columns could be a decimal mark only if something else separates them.
    sample = "\n".join(line for line, pair in zip(head, pairs, strict=True) if pair)
    separator = ";" if ";" in sample else r"\s+" if not any(pair[1] for pair in pairs if pair) else ","
    decimal = "," if separator != "," and "," in sample else "."
    table = library_errors()(pd.read_csv)(
        StringIO(text),
        sep=separator,
        decimal=decimal,
        skiprows=first,
        header=None,
        usecols=[0, 1],
        comment="#",
        skipinitialspace=True,
        low_memory=False,
    )
    table = table.dropna(how="all")
    values = table.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if (broken := np.isnan(values).any(1)).any():
        row = " ".join(map(str, table.iloc[broken.argmax()].dropna()))
        raise InputError(f"The line '{row[:40]}' is not an m/z and an intensity. Is the file truncated or corrupt?")
    return Spectrum(values[:, 0], values[:, 1])
