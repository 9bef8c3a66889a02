"""What the user has filled in, as the words of a command line. Records and the command both come from those words."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from markersift.errors import InputError
from markersift.io.options import ReadOptions
from markersift.model.settings import PredictSettings
from markersift.options import Option, options_of
from markersift.study.settings import StudySettings
from markersift.workflows.settings import ValidationFiles

Record = TypeVar("Record")
Words = dict[str, list[str]]
"""By an option's keyword, or by `DATA`, what was given."""
Declared = dict[str, tuple[Any, Option]]
"""By an option's keyword, its default and its description."""

DATA = "data"
FILES = (DATA, "samples", "annotations", "validate", "validate_samples")
_NOT_ON_THE_PAGE = {"scheduler"}  # It would send the data to other computers.
_PLAIN_WORD = re.compile(r"[\w\-=./:\\]+", re.ASCII)


def _declared(*records: type) -> Declared:
    options = (one for record in records for one in options_of(record))
    return {name: (default, one) for name, default, one in options if not (one.python_only or name in _NOT_ON_THE_PAGE)}


STUDY_OPTIONS = _declared(ReadOptions, StudySettings, ValidationFiles)
PREDICTION_OPTIONS = _declared(ReadOptions, PredictSettings)


def data_of(words: Mapping[str, list[str]]) -> list[Path]:
    """The files of measurements."""
    if not words.get(DATA):
        raise InputError("Give a file of measurements.", option=DATA)
    return [Path(path) for path in words[DATA]]


def record_of(kind: type[Record], words: Mapping[str, list[str]]) -> Record:
    """A record of options, with its own defaults for those that were not given."""
    values = {}
    for name, _, declared in options_of(kind):
        if given := words.get(name):
            try:
                parsed = [declared.parse(word) for word in given]
            except InputError:
                raise
            except ValueError:
                wanted = "a whole number" if declared.parse is int else "a number, with a point for decimals"
                raise InputError(f"Give {wanted}, not '{' '.join(given)}'.", option=name) from None
            values[name] = parsed if declared.several else parsed[0]
    return kind(**values)


def _quoted(word: str) -> str:
    """As text, for a Unix shell or for PowerShell."""
    if os.name != "nt":
        return shlex.quote(word)
    return word if _PLAIN_WORD.fullmatch(word) else "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"  # noqa: RUF001


def run_command(words: Mapping[str, list[str]], out: Path) -> str:
    """The command that runs the same study."""
    command = ["markersift", "run", *words.get(DATA, [])]
    for name, (_, declared) in STUDY_OPTIONS.items():
        spelling = declared.spelling(name)
        given = words.get(name, [])
        if name == "covariates":  # The command line splits those at commas, as a CSV file is split.
            given = ['"{}"'.format(word.replace('"', '""')) if set(word) & set(',"') else word for word in given]
        if given and declared.parse is bool:
            command.append(spelling)
        elif any(word.startswith("-") for word in given):  # Alone, such a word would pass for a flag.
            command += [f"{spelling}={word}" for word in given]
        elif declared.one_a_flag:
            command += [part for word in given for part in (spelling, word)]
        elif given:
            command += [spelling, *given]
    return " ".join(map(_quoted, [*command, "--out", str(out)]))
