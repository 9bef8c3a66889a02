"""Options that are written once, as the fields of a frozen dataclass.

Python's keywords, their docstrings and the command line's flags are all made from those fields. Nothing heavy may be
imported here or where options are declared, since `--help` reads them.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from inspect import cleandoc
from numbers import Integral
from textwrap import fill
from typing import Any, TypeVar

from markersift.errors import InputError
from markersift.prose import examples

Function = TypeVar("Function", bound=Callable[..., Any])
_DOCSTRING_WIDTH = 110


@dataclass(frozen=True)
class Option:
    """What a front end needs to know of one option.

    Attributes
    ----------
    help : str
        One or two sentences, which suit Python and the command line alike.
    parse : callable
        From a word of the command line to a value. `bool` makes a switch.
    metavar : str
        How `--help` shows the value.
    choices : tuple of str
        The only values allowed, if any.
    several : bool
        Whether it takes a list. One value alone then stands for a list of one.
    one_a_flag : bool
        Whether the command line repeats the flag for each item of that list, as for paths.
    least : int or None
        For a whole number, the lowest allowed.
    flag : str or None
        The command line's spelling, where that is not the keyword's.
    python_only : bool
        Whether the command line goes without it.
    """

    help: str
    parse: Callable[[str], Any] = str
    metavar: str = "NAME"
    choices: tuple[str, ...] = ()
    several: bool = False
    one_a_flag: bool = False
    least: int | None = None
    flag: str | None = None
    python_only: bool = False

    def spelling(self, keyword: str) -> str:
        """Its flag on the command line."""
        return self.flag or flag(keyword)


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a dataclass's field as an option. `details` are the attributes of `Option`."""
    return field(default=default, metadata={"option": Option(help, **details)})


def options_of(record: Any) -> Iterator[tuple[str, Any, Option]]:
    """The keyword, the default and the description of each option of a dataclass."""
    for one in fields(record):
        yield one.name, one.default, one.metadata["option"]


def flag(keyword: str) -> str:
    """The command line's spelling of a keyword."""
    return f"--{keyword.replace('_', '-')}"


def check_integer(name: str, value: object, least: int) -> int:
    """Require a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.", option=name)
    return int(value)


def _as_tuple(value: Any) -> tuple:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def check_options(record: Any) -> None:
    """For `__post_init__`: make lists tuples of their declared type, and refuse what a declaration rules out."""
    for name, default, declared in options_of(record):
        value = getattr(record, name)
        if declared.several:
            value = tuple(declared.parse(item) for item in _as_tuple(value))
        elif value is None and default is None:
            continue
        elif declared.least is not None:
            value = check_integer(name, value, declared.least)
        elif declared.choices and value not in declared.choices:
            raise InputError(
                f"{declared.spelling(name)} must be one of {examples(declared.choices, 20)}, not '{value}'.",
                option=name,
                choices=declared.choices,
            )
        object.__setattr__(record, name, value)


def documents(record: Any) -> Callable[[Function], Function]:
    """A decorator that lists a dataclass's options in a function's docstring, in place of the line '{options}'."""
    entries = []
    for one in fields(record):
        declared = one.metadata["option"]
        kind = f"{{{examples(declared.choices, 20)}}}" if declared.choices else getattr(one.type, "__name__", one.type)
        default = "" if one.default in (None, ()) else f", default {one.default!r}"
        text = fill(declared.help, _DOCSTRING_WIDTH, initial_indent="    ", subsequent_indent="    ")
        entries.append(f"{one.name} : {kind}{default}\n{text}")

    def decorate(function: Function) -> Function:
        function.__doc__ = cleandoc(function.__doc__ or "").replace("{options}", "\n".join(entries))
        return function

    return decorate
