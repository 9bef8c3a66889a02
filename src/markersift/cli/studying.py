"""What `run` and `demo` share: a study, from a cohort to its folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import echo

from markersift.prose import counted

if TYPE_CHECKING:
    from markersift.io import Cohort
    from markersift.report.folder import ResultsFolder


def study_into(folder: Path, overwrite: bool, cohort: "Cohort", **settings: Any) -> None:
    """Hold a folder while a study runs into it."""
    from markersift.report.folder import claim_folder

    with claim_folder(folder, overwrite) as claimed:
        study_and_save(claimed, cohort, **settings)


def study_and_save(folder: "ResultsFolder", cohort: "Cohort", **settings: Any) -> None:
    """Run a study, or continue it, then save it and print its answer."""
    from markersift.cli.printing import notify
    from markersift.report.saving import save_into
    from markersift.study.running import run_study

    try:
        study = run_study(cohort, checkpoints=folder.checkpoints, verbose=True, **settings)
    except KeyboardInterrupt:
        notify(["Interrupted. The same command continues from the finished folds."])
        raise
    if resumed := study.settings["resumed_folds"]:
        notify([f"Continued from {counted(resumed, 'finished fold')}."])
    notify(("Warning: " if finding.warning else "") + finding.text for finding in study.findings)
    saved = save_into(study, folder)
    notify(saved.notices)
    echo("\n".join(["", *saved.answer, "", f"The report is {saved.report}"]))
