"""What the user says about a cohort's outcome and design."""

from dataclasses import dataclass

from markersift.options import check_options, option
from markersift.tasks import TASKS, Task


@dataclass(frozen=True, kw_only=True)
class DesignSettings:
    """The options that `inspect`, `rank` and `run` share."""

    task: Task = option("auto", "Whether the target is classes or a number.", parse=str.lower, choices=TASKS)
    positive: object = option(None, "Which of two classes is the case.", metavar="CLASS")
    covariates: tuple[str, ...] = option(
        (),
        "Columns such as age and sex. They are not features; a study says what the markers add to them.",
        several=True,
    )
    batch: str | None = option(None, "The column of batches or sites, to check for confounding with the outcome.")
    keep: tuple[str, ...] = option((), "Features that the audit must leave in.", several=True)

    def __post_init__(self) -> None:
        check_options(self)

    @property
    def design_columns(self) -> tuple[str, ...]:
        """The columns that describe the design, and so are not features."""
        return self.covariates if self.batch is None else (*self.covariates, self.batch)
