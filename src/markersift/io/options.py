"""What the user has said about a file, and what was noticed while reading it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, which documents them. Readers add to `notices`."""

    target: str | None = None
    samples: Sequence[str | Path] = ()
    groups: str | None = None
    classes: Sequence[str] = ()
    exclude: Sequence[str] = ()
    features: str | None = None
    set_aside: Sequence[str] = ()
    annotations: str | Path | None = None
    sheet: str | None = None
    format: str | None = None
    quantity: str | None = None
    long: Sequence[str] = ()
    samples_in: str | None = None
    identifier: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    zeros: str | None = None
    bin_ppm: float | None = None
    expected: Sequence[str] = ()
    notices: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def agree(self, **facts: object) -> None:
        """Count as used the options that only say what the reader does anyway."""
        self.used.update(name for name, fact in facts.items() if getattr(self, name) == fact)

    @property
    def named(self) -> list[str]:
        """Columns that describe the samples, and so are never features."""
        groups = [self.groups, self.groups.partition(":")[0]] if self.groups else []
        return [name for name in (self.target, *groups, self.identifier, *self.set_aside) if name]

    def note(self, notice: str) -> None:
        """Record a guess or a change, once."""
        if notice not in self.notices:
            self.notices.append(notice)
