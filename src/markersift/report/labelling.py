"""How a study's figures name and colour things."""

from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from markersift.report.style import COLOURS, literal
from markersift.study.result import Study

_MOST_POINTS = 1500


def classes_of(study: Study) -> list[tuple[int, str, str]]:
    """Each class's position, label and colour."""
    names = () if study.outcome.classes is None else study.outcome.classes
    return [(code, literal(name, 20), colour) for (code, name), colour in zip(enumerate(names), cycle(COLOURS))]


def shown_rows(study: Study) -> NDArray:
    """Few enough samples to keep the page small, in an order that hides no class under another."""
    return np.random.default_rng(0).permutation(len(study.values))[:_MOST_POINTS]


def label_of(study: Study, feature: str) -> str:
    """A feature's name, after its gene where that is known."""
    genes = study.markers.loc[study.markers["feature"] == feature].filter(["gene"]).to_numpy().ravel()
    return (
        f"{genes[0].partition(';')[0]} ({feature})"
        if len(genes) and isinstance(genes[0], str) and genes[0]
        else feature
    )
