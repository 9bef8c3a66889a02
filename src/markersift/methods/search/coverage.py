"""How much of each family of terms a search scanned, and why it stopped."""

from typing import NamedTuple

LINES = "single features"
CURVES = "curves"
PAIRS = "pairs"
DISTANCE_PAIRS = "pairs with a distance"
TRIPLES = "triples"

TOO_FEW_SAMPLES = "too few samples"
TIME = "time"
ENDED_FIRST = "the search ended first"

COMPLETED = "nothing else clears the noise"
FULL = "the working set is full"
ROUND_LIMIT = "round limit"
SCAN_LIMIT = "limit on scans of all pairs"


class Scanned(NamedTuple):
    """The widest scan of one `family` of terms: it `tried` at most so many, of those that are `possible`.

    `limit` says what kept it from the rest: "too few samples" for such a term to stand out from chance, "time", or
    "the search ended first". It is None if all were tried.
    """

    family: str
    tried: int
    possible: int
    limit: str | None


class Coverage:
    """Keeps the widest scan of each family."""

    def __init__(self, possible: dict[str, int]) -> None:
        self._widest = {family: Scanned(family, 0, count, ENDED_FIRST) for family, count in possible.items()}

    def note(self, family: str, tried: int, limit: str = TIME) -> None:
        """Record a scan, with the `limit` that holds if it left any term out."""
        widest = self._widest[family]
        if tried >= widest.tried:
            tried = min(tried, widest.possible)
            self._widest[family] = widest._replace(tried=tried, limit=None if tried == widest.possible else limit)

    def result(self) -> list[Scanned]:
        """The families that have any terms."""
        return [scanned for scanned in self._widest.values() if scanned.possible]
