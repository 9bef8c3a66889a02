"""Writing a study's files into its folder."""

import warnings
from pathlib import Path
from typing import NamedTuple

from markersift.io.writing import write_csv
from markersift.report import contents, page, wording
from markersift.report.drawing import draw_figures
from markersift.report.folder import ResultsFolder, claim_folder
from markersift.report.gallery import plan_figures
from markersift.report.summary import summarise
from markersift.study.result import Study


class Saved(NamedTuple):
    """The report's path, the study's answer, and notices of what could not be drawn or was kept under a new name."""

    report: Path
    answer: list[str]
    notices: list[str]


def save_study(study: Study, folder: str | Path, overwrite: bool = False) -> Path:
    """Write the report, the tables, the figures, the model and the summary, all or none.

    Parameters
    ----------
    study : Study
    folder : path
        It is made if need be. Files in it that markersift did not write are never replaced.
    overwrite : bool
        Whether to replace earlier results, which are otherwise an error.

    Returns
    -------
    Path
        The report.

    Warns
    -----
    UserWarning
        For a figure or a page that could not be drawn, and for an edited result that was kept under another name.
    """
    with claim_folder(folder, overwrite) as claimed:
        saved = save_into(study, claimed)
    for notice in saved.notices:
        warnings.warn(notice, stacklevel=2)
    return saved.report


def save_into(study: Study, folder: ResultsFolder) -> Saved:
    """Save a study in a folder that is already claimed. The caller should show the notices."""
    draft = folder.start_draft()
    write_csv(study.markers, draft / contents.MARKERS)
    write_csv(study.predictions.rename_axis("sample").reset_index(), draft / contents.PREDICTIONS)
    study.model.save(draft / contents.MODEL)
    study.all_features_model.save(draft / contents.ALL_FEATURES_MODEL)

    # No fault in the words or the figures may cost the user the study.
    failures = []
    try:
        answer = wording.answer(study)
    except Exception as error:
        answer = []
        failures.append(wording.failure("The answer could not be put into words", error))
    failures += _write_report(study, answer or failures, draft)

    folder.publish(summarise(study, answer))
    return Saved(folder.path / contents.REPORT, answer, [*failures, *folder.notices])


def _write_report(study: Study, answer: list[str], draft: Path) -> list[str]:
    """Write the figures and the page, and say what failed."""
    failures = []
    try:
        pictures = draw_figures(plan_figures(study), draft / contents.FIGURES)
        for section in pictures.values():
            failures += [picture.caption for picture in section if picture.svg is None]
        text = page.render(study, answer, pictures)
    except Exception as error:
        failure = wording.failure("The report's page could not be made", error)
        failures.append(failure)
        text = page.render_fallback(study, answer, failure)
    (draft / contents.REPORT).write_text(text, encoding="utf-8", errors="backslashreplace")
    return failures
