"""What `run` and `demo` share: a study, from a cohort to its folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import echo

from markersift.errors import counted

if TYPE_CHECKING:
    from markersift.io import Cohort


def study_into(folder: Path, overwrite: bool, cohort: "Cohort", **settings: Any) -> None:
    """Run a study, or continue it, then save it and print its answer."""
    from markersift.cli.printing import notify
    from markersift.report.saving import claim, save_study
    from markersift.report.wording import answer
    from markersift.study.running import run_study

    work = claim(folder, overwrite)
    try:
        study = run_study(cohort, checkpoints=work, verbose=True, **settings)
    except KeyboardInterrupt:
        notify(["Interrupted. The same command continues from the finished folds."])
        raise
    finally:
        if not any(work.iterdir()):
            work.rmdir()
    if resumed := study.settings["resumed_folds"]:
        notify([f"Continued from {counted(resumed, 'finished fold')}."])
    notify(("Warning: " if finding.warning else "") + finding.text for finding in study.findings)
    report = save_study(study, folder, overwrite)
    echo("\n".join(["", *answer(study), "", f"The report is {report}"]))
