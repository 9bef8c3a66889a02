"""Numbers and lists, as the report writes them."""

from collections.abc import Sequence

from markersift.stats.intervals import Interval

_NEAR = 0.05  # This close to 0 or 1, two decimals would hide how close.
_LEAST_Q_VALUE = 0.0001
_MOST_LISTED = 6


def _decimals(size: float) -> int:
    if size < _NEAR or 1 - _NEAR < size <= 1:
        return 3
    if size < 10:
        return 2
    return 1 if size < 100 else 0


def with_minus(text: str) -> str:
    """A number's text with the proper sign in place of a hyphen."""
    return text.replace("-", "−")


def number(value: float, like: float | None = None) -> str:
    """Two decimals; three where it, or the estimate that it goes with, is tiny or near 1; fewer for large units."""
    decimals = _decimals(abs(value if like is None else like))
    return with_minus(f"{value:.{decimals}f}")


def ranged(interval: Interval, named: bool = False) -> str:
    """An estimate with its interval."""
    value, low, high = (number(part, like=interval[0]) for part in interval)
    name = "95% interval " if named else ""
    return f"{value} ({name}{low} to {high})"


def q_value(value: float, rate: float) -> str:
    """A q-value, never rounded to the wrong side of the rate that selects."""
    if value < _LEAST_Q_VALUE:
        return f"< {_LEAST_Q_VALUE}"
    rounded = f"{value:.2g}"
    return f"> {rate:g}" if float(rounded) <= rate < value else rounded


def listed(names: Sequence[str]) -> str:
    """Names in a sentence, as in "a, b and c". A long list ends with a count of the rest."""
    if len(names) > _MOST_LISTED:
        shown = names[: _MOST_LISTED - 1]
        names = [*shown, f"{len(names) - len(shown)} more"]
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
