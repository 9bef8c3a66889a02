"""A study's folder of results."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from markersift.io.writing import write_csv
from markersift.report import contents, wording
from markersift.report.folder import ResultsFolder, claim_folder
from markersift.report.gallery import draw
from markersift.report.page import render, render_fallback
from markersift.study.result import Study


def _plain(value: Any) -> Any:
    """Records as objects, NumPy's numbers as Python's, and what JSON has no number for as null."""
    value = value._asdict() if hasattr(value, "_asdict") else value.item() if isinstance(value, np.generic) else value
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def summary(study: Study, answer: list[str]) -> dict[str, Any]:
    """What summary.json holds."""
    facts = {
        "answer": answer,
        "n_samples": len(study.values),
        "n_subjects": study.settings["subjects"],
        "n_features": len(study.markers),
        "target": study.model.target,
        "classes": study.model.classes,
        "selected": study.selected,
        "score": {"metric": study.metric, **study.score._asdict()},
        "model": study.model.predictor.kind,
    }
    own = (
        "scores",
        "baselines",
        "covariates",
        "validation",
        "permutations",
        "interactions",
        "stability",
        "findings",
        "notices",
        "preparation",
        "settings",
    )
    return _plain(facts | {name: getattr(study, name) for name in own} | {"versions": wording.versions()})


def _with_distinct_columns(markers: pd.DataFrame) -> pd.DataFrame:
    """The table's own columns come first and keep their names. An annotation of the same name gets a suffix."""
    names: list[str] = []
    for name in map(str, markers.columns):
        while name in names:
            name += "_annotation"
        names.append(name)
    return markers.set_axis(names, axis="columns")


class Saved(NamedTuple):
    """The report's path, the study's answer, and notices of what could not be drawn or was kept under a new name."""

    report: Path
    answer: list[str]
    notices: list[str]


def _write_report(study: Study, answer: list[str], draft: Path) -> list[str]:
    """Write the figures and the page, and give the failures. None of them may cost the user the study."""
    failures = []
    try:
        pictures = draw(study, draft / contents.FIGURES)
        failures = [picture.caption for section in pictures.values() for picture in section if picture.svg is None]
        page = render(study, answer, pictures)
    except Exception as error:
        failure = wording.failure("The report's page could not be made", error)
        failures.append(failure)
        page = render_fallback(study, answer, failure)
    (draft / contents.REPORT).write_text(page, encoding="utf-8", errors="backslashreplace")
    return failures


def save_into(study: Study, folder: ResultsFolder) -> Saved:
    """Save a study in a folder that is already claimed."""
    study = replace(study, markers=_with_distinct_columns(study.markers))
    draft = folder.start_draft()
    write_csv(study.markers, draft / contents.MARKERS)
    write_csv(study.predictions.rename_axis("sample").reset_index(), draft / contents.PREDICTIONS)
    study.model.save(draft / contents.MODEL)
    failures = []
    try:
        answer = wording.answer(study)
    except Exception as error:  # The summary has the figures that the answer would have quoted.
        answer = []
        failures.append(wording.failure("The answer could not be put into words", error))
    failures += _write_report(study, answer or failures, draft)
    folder.publish(summary(study, answer))
    return Saved(folder.path / contents.REPORT, answer, [*failures, *folder.notices])


def save_study(study: Study, folder: str | Path, overwrite: bool = False) -> Path:
    """Write the report, the tables, the figures, the model and the summary, and give the report's path.

    Everything is written aside and then moved in, all or none. Earlier results in `folder` are an error, unless
    `overwrite` is true. Files that markersift did not write are never replaced. A figure or a page that cannot be
    drawn gives a warning, and the rest is saved.
    """
    with claim_folder(folder, overwrite) as claimed:
        saved = save_into(study, claimed)
    for notice in saved.notices:
        warnings.warn(notice, stacklevel=2)
    return saved.report
