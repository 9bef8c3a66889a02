"""Counts and lists, as they stand in a sentence."""

from collections.abc import Iterable


def examples(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items for a message, and count the rest."""
    names = [f"'{item}'" for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in '1 sample' or '2,000 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
