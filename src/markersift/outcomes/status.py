"""Whether an event was seen, from the ways in which people record it."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError
from markersift.prose import examples

_EVENT = re.compile(
    r"1|yes|y|true|t|dead|deceased|died|death|expired|event|fail(ed|ure)|(relapse|recurre|progress)\w*(\W.*)?"
)
_NO_EVENT = re.compile(r"0|no|n|false|f|alive|living|survived|censored|none|no\W?\w+|.*free")
# cBioPortal writes the code and then its meaning, as in "1:DECEASED".
_CODED = re.compile(r"([01])\s*:\s*(.*)")
_R_CODES = {"1", "2"}


def plain_status(value: object) -> str:
    """A status in lower case. Of a code with its meaning, the meaning counts if it is known."""
    text = str(value).strip().lower().removesuffix(".0").replace("_", " ")
    if not (coded := _CODED.fullmatch(text)):
        return text
    code, meaning = coded.groups()
    return meaning if _EVENT.fullmatch(meaning) or _NO_EVENT.fullmatch(meaning) else code


def read_status(status: ArrayLike, name: str = "event") -> tuple[NDArray, str]:
    """Which samples had the event, of shape (samples,), and how the column was read, in words."""
    codes, labels = pd.factorize(np.asarray(status, dtype=object))
    words = [plain_status(label) for label in labels]
    if set(words) == _R_CODES:
        is_event = np.array(words) == "2"
    else:
        is_event = np.array([not _NO_EVENT.fullmatch(word) for word in words], dtype=bool)
        if not all(_EVENT.fullmatch(word) for word, seen in zip(words, is_event, strict=True) if seen):
            raise InputError(
                f"'{name}' must say whether the event was seen, but it holds {examples(labels)}. "
                "Write 1 for an event and 0 for a censored time, or yes and no, or dead and alive.",
                option="event",
            )
    labels = np.array([str(label).removesuffix(".0") for label in labels])
    meanings = [
        f"{examples(labels[rows])} {meaning}"
        for rows, meaning in ((is_event, "as the event"), (~is_event, "as censored"))
        if rows.any()
    ]
    return is_event[codes], f"In '{name}', read {' and '.join(meanings)}."
