"""What the user says about a cohort's outcome and design."""

from dataclasses import dataclass

from markersift.options import option
from markersift.preprocess.settings import PreparationSettings
from markersift.tasks import TASKS, Task

NONE = "none"
"""What `batch` takes to say that there are no batches."""


@dataclass(frozen=True, kw_only=True)
class DesignSettings(PreparationSettings):
    """The options that `inspect`, `rank` and `run` share."""

    task: Task = option(
        "auto",
        "What kind of target it is. Ordinal classes are in the order of their numbers, or of --classes.",
        parse=str.lower,
        choices=TASKS,
    )
    positive: object = option(None, "Which of two classes is the case.", metavar="CLASS")
    horizons: tuple[float, ...] = option(
        (),
        "For survival: the times at which to state predictions and scores.",
        parse=float,
        metavar="TIME",
        several=True,
    )
    covariates: tuple[str, ...] = option(
        (), "Columns such as age and sex. A marker is then what a feature adds beyond them.", several=True
    )
    batch: str | None = option(
        None, "The column of batches or sites, within which samples are compared, or 'none'. By default one named so."
    )
    run_order: str | None = option(
        None, "The column with the order of injection. Drift is allowed for, and corrected if there are pooled QCs."
    )
    hold_out: str | None = option(
        None, "A column of sites, studies or batches. It counts as a batch, and a study tests on each in turn."
    )
    keep: tuple[str, ...] = option((), "Features that the audit must leave in.", several=True)

    @property
    def design_columns(self) -> tuple[str, ...]:
        """The columns that describe the design, and so are not features."""
        named = [None if self.batch == NONE else self.batch, self.run_order, self.hold_out]
        return (*self.covariates, *filter(None, named))
