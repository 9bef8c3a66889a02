"""What the user may say about the preparation."""

from dataclasses import dataclass

from markersift.errors import InputError
from markersift.options import check_options, option
from markersift.prose import examples

SWITCHES = ("codes", "logarithms", "extremes", "qc-filter", "drift", "detection-limits")
"""What `skip` takes: the `switch` of each step that may be turned off."""


@dataclass(frozen=True, kw_only=True)
class PreparationSettings:
    """The options that the steps read."""

    normalise: str = option(
        "auto",
        "How to even out the samples' loading. auto does so where a wide table has a common loading factor.",
        parse=str.lower,
        choices=("auto", "median", "quotient", "none"),
    )
    skip: tuple[str, ...] = option(
        (), f"Steps of preparation to leave out: {', '.join(SWITCHES)}.", parse=str.lower, metavar="STEP", several=True
    )

    def __post_init__(self) -> None:
        check_options(self)
        if unknown := [name for name in self.skip if name not in SWITCHES]:
            text = f"--skip takes {examples(SWITCHES, len(SWITCHES))}, not {examples(unknown)}."
            raise InputError(text, option="skip", choices=SWITCHES)
