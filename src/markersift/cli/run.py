"""markersift run: the study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from markersift.cli import options
from markersift.cli.input_options import Data, Reading, reads_data
from markersift.cli.studying import study_into
from markersift.errors import InputError

if TYPE_CHECKING:
    from markersift.io import Cohort


@reads_data
def run(
    data: Data,
    reading: Reading,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    method: options.MethodOption = options.Method.AUTO,
    task: options.TaskOption = options.Task.AUTO,
    select: options.Count = None,
    fdr: options.Fdr = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help="Which of two classes is the case.")] = None,
    covariates: Annotated[
        list[str] | None, Option(metavar="NAME ...", help="Say what the markers add to these.")
    ] = None,
    batch: Annotated[str | None, Option(metavar="NAME", help="A batch or site to check for confounding.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="NAME ...", help="Features that the audit must leave in.")] = None,
    validate: Annotated[Path | None, Option(metavar="DATA", help="A separate cohort for the final model.")] = None,
    validate_samples: Annotated[
        list[Path] | None, Option(metavar="SHEET", help="Its sample sheet. [default: --samples]")
    ] = None,
    permutations: Annotated[int, Option(min=0, help="Repeat the procedure on this many shuffled outcomes.")] = 0,
    folds: Annotated[int, Option(min=2, help="Of the cross-validation.")] = 5,
    repeats: Annotated[
        int | None, Option(min=1, help="Of the cross-validation. [default: 5, fewer on large data]")
    ] = None,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    device: options.Device = "cpu",
) -> None:
    """Run a validated study, and write its report and model."""
    from markersift.cli.printing import notify
    from markersift.io import read

    if validate_samples and validate is None:
        raise InputError("--validate-samples needs --validate.")
    covariates = [name.strip() for names in covariates or () for name in names.split(",")]
    cohort = read(data, **reading, set_aside=[*covariates, *([batch] if batch else [])])
    notify(cohort.notices)
    if cohort.bins is not None:
        reading["target"] = reading["target"] or "folder"
    validation = None if validate is None else _read_validation(validate, reading, validate_samples)

    from markersift.cli.choices import selector_for, task_for

    study_into(
        out,
        overwrite,
        cohort,
        method=selector_for(method, select, fdr),
        task=task_for(cohort, task, bool(reading["classes"])),
        validation=validation,
        covariates=covariates,
        batch=batch,
        positive=positive,
        keep=keep or (),
        folds=folds,
        repeats=repeats,
        permutations=permutations,
        random_state=seed,
        n_jobs=jobs,
        scheduler=scheduler,
        device=device,
    )


def _read_validation(path: Path, reading: Reading, sheets: list[Path] | None) -> "Cohort":
    """Read the second cohort as the first. It need not have the columns to exclude, nor say who its subjects are."""
    from markersift.cli.printing import notify
    from markersift.io import read

    reading = reading | {"samples": sheets or reading["samples"], "exclude": None, "annotations": None}
    try:
        cohort = read(path, **reading)
    except InputError as error:
        if not reading["groups"]:
            raise
        cohort = read(path, **reading | {"groups": None})
        cohort.notices.append(
            f"Its subjects are unknown, so none could be checked against the training cohort. {error}"
        )
    notify(f"Validation cohort: {notice}" for notice in cohort.notices)
    return cohort
