"""A study's folder of results."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from markersift.errors import InputError, examples
from markersift.io.writing import write_csv
from markersift.report import wording
from markersift.report.gallery import draw
from markersift.report.page import render
from markersift.study.result import Study

# The summary comes last, so a folder that has one is whole.
RESULTS = ("figures", "markers.csv", "predictions.csv", "model.safetensors", "report.html", "summary.json")
UNFINISHED = ".unfinished"


def claim(folder: Path, overwrite: bool) -> Path:
    """Make sure that results may go in `folder`, and give the place inside it for unfinished work."""
    work = folder / UNFINISHED
    present = [name for name in RESULTS if (folder / name).exists()]
    if present and not overwrite and not (work / "moving").exists():
        raise InputError(f"{folder} already holds {examples(present, 6)}. Choose another --out, or give --overwrite.")
    try:
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    return work


def _plain(value: Any) -> Any:
    """Records as objects, NumPy's numbers as Python's, and what JSON has no number for as null."""
    value = value._asdict() if hasattr(value, "_asdict") else value.item() if isinstance(value, np.generic) else value
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def summary(study: Study) -> dict[str, Any]:
    """What summary.json holds."""
    facts = {
        "answer": wording.answer(study),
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


def save_study(study: Study, folder: str | Path, overwrite: bool = False) -> Path:
    """Write the report, the tables, the figures, the model and the summary, and give the report's path.

    Everything is written aside and then moved in, so an interruption leaves no half-written file. Earlier results
    in `folder` are an error, unless `overwrite` is true.
    """
    folder = Path(folder)
    work = claim(folder, overwrite)
    draft = work / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    write_csv(study.markers, draft / "markers.csv")
    write_csv(study.predictions.rename_axis("sample").reset_index(), draft / "predictions.csv")
    study.model.save(draft / "model.safetensors")
    (draft / "report.html").write_text(render(study, draw(study, draft / "figures")), encoding="utf-8")
    (draft / "summary.json").write_text(json.dumps(summary(study), indent=2) + "\n")

    (work / "moving").touch()
    for name in reversed(RESULTS):
        if (folder / name).exists():
            (folder / name).replace(draft / f"earlier-{name}")
    for name in RESULTS:
        (draft / name).replace(folder / name)
    shutil.rmtree(work)
    return folder / "report.html"
