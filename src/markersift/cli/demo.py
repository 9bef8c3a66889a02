"""markersift demo: a whole study on built-in data."""

from pathlib import Path
from typing import Annotated

from typer import Option

from markersift.cli import options
from markersift.cli.studying import study_and_save


def demo(
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder for the results. [default: a new markersift-demo]")
    ] = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
) -> None:
    """Run a whole study on a simulated cohort."""
    from markersift.cli.printing import notify
    from markersift.datasets import make_cohort
    from markersift.io import Cohort
    from markersift.report.folder import claim_folder, claim_numbered_folder

    X, y, true = make_cohort(random_state=2)
    first, second, third, *pair = X.columns[true]
    notice = (
        f"The cohort is simulated: {first}, {second} and {third} act alone, and {' and '.join(pair)} only together."
    )
    notify([notice])
    claim = claim_numbered_folder("markersift-demo", overwrite) if out is None else claim_folder(out, overwrite)
    with claim as folder:
        study_and_save(folder, Cohort(X, y, notices=[notice]), repeats=2, n_jobs=jobs)
