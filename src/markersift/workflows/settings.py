"""The options that name a command's other files."""

from dataclasses import dataclass
from pathlib import Path

from markersift.errors import InputError
from markersift.options import check_options, option


@dataclass(frozen=True, kw_only=True)
class Output:
    """Where results go."""

    out: Path | None = option(
        None,
        "The folder for a study's or a ranking's results, or the CSV file for a ranking or predictions.",
        parse=Path,
        metavar="PATH",
    )
    overwrite: bool = option(False, "Replace earlier results there.", parse=bool)


@dataclass(frozen=True, kw_only=True)
class ReportOutput(Output):
    """Where a report goes, and what goes with it."""

    save_prepared: bool = option(False, "Write prepared.csv there even if it has over 500,000 values.", parse=bool)


@dataclass(frozen=True, kw_only=True)
class ValidationFiles:
    """A separate cohort, which is read with the training cohort's options."""

    validate: tuple[str, ...] = option(
        (), "A separate cohort for the final model, in one table or several.", metavar="DATA", several=True
    )
    validate_samples: tuple[Path, ...] = option(
        (),
        "Its sample sheet, by default that of --samples.",
        parse=Path,
        metavar="SHEET",
        several=True,
        one_a_flag=True,
    )

    def __post_init__(self) -> None:
        check_options(self)
        if self.validate_samples and not self.validate:
            raise InputError("--validate-samples needs --validate.", option="validate")
