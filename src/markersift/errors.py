"""The errors that a user can cause and mend, and the wording that they share."""

from collections.abc import Iterable


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause."""


class DivergenceError(InputError):
    """Training reached a loss that is not finite."""


def examples(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items for a message, and count the rest."""
    names = [f"'{item}'" for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in '1 sample' or '2,000 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
