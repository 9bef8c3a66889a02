"""What the user is told about guesses, changes and doubts."""

import sys
from collections.abc import Callable
from typing import NamedTuple, Self

from markersift.options import flag


class Notice(str):
    """A sentence on what was guessed or changed. It reads as text that ends with the flag that overrides it.

    Attributes
    ----------
    text : str
        The sentence without the flag, for a form that shows a control in its place.
    option : str or None
        The keyword that overrides the guess, such as "header".
    value : object
        What was guessed, as that option would take it. None where no one value says it.
    """

    text: str
    option: str | None
    value: object

    def __new__(cls, text: str, option: str | None = None, value: object = None) -> Self:
        notice = super().__new__(cls, text if option is None else f"{text.removesuffix('.')} ({flag(option)}).")
        notice.text = text
        notice.option = option
        notice.value = value
        return notice

    def __getnewargs__(self) -> tuple[str, str | None, object]:  # type: ignore[override]
        return self.text, self.option, self.value


class Finding(NamedTuple):
    """What an audit reports. `text` is a `Notice` where an option overrides it.

    A `warning` bears on whether the result can be believed, and goes at the top of the report.
    """

    text: str
    warning: bool = False

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.warning else self.text


Notify = Callable[[str | Finding], None]
"""How a front end hears of notices and findings as they arise."""


def printer(verbose: bool) -> Notify:
    """For a call from Python: print to standard error, or say nothing."""
    return lambda told: print(told, file=sys.stderr) if verbose else None
