"""What summary.json says of a study."""

from importlib.metadata import version
from typing import Any

import numpy as np

from markersift import __version__
from markersift.report.kinds import kind_of
from markersift.study.result import Study


def versions() -> dict[str, str]:
    """The software that a result depends on."""
    libraries = {name: version(name) for name in ("torch", "scikit-learn", "numpy")}
    return {"markersift": __version__, **libraries}


def summarise(study: Study, answer: list[str]) -> dict[str, Any]:
    """A study's figures and settings, in types that JSON has."""
    facts = {
        "answer": answer,
        "n_samples": len(study.values),
        "n_subjects": study.settings["subjects"],
        "n_features": len(study.markers),
        "target": study.model.target,
        "classes": study.model.classes,
        "positive": kind_of(study).positive(),
        "selected": study.selected,
        "discoveries": study.discoveries,
        "score": {"metric": study.metric, **study.score._asdict()},
        "all_features": study.all_features,
        "by_size": study.by_size.reset_index().to_dict("records"),
        "model": study.model.predictor.kind,
        "scores": study.scores,
        "baselines": study.baselines,
        "covariates": study.covariates,
        "tables": study.tables,
        "sites": study.sites,
        "validation": study.validation,
        "permutations": study.permutations,
        "interactions": study.interactions,
        "ratios": None if study.ratios is None else study.ratios.to_dict("index"),
        "stability": study.stability,
        "findings": study.findings,
        "notices": study.notices,
        "preparation": study.preparation,
        "settings": study.settings,
        "versions": versions(),
    }
    return _as_json(facts)


def _as_json(value: Any) -> Any:
    """Records as objects, NumPy's numbers as Python's, and what JSON has no number for as null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value
