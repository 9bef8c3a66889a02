"""The whole procedure on a half and on a quarter of a fold's training subjects."""

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.preprocess.dataset import Dataset
from markersift.study.procedure.fitting import Procedure
from markersift.study.procedure.selection import Method

_PARTS = 4
SHARES = {"a quarter of the subjects": 1 / _PARTS, "half of the subjects": 2 / _PARTS}
"""By the name that their predictions have in a fold's result."""
# A share is tried if it leaves about so many subjects of the smallest class, or twice as many subjects or events.
_FEWEST_IN_A_CLASS = 4


def shares_for(design: Design, folds: int) -> tuple[str, ...]:
    """Those of `SHARES` that leave enough to learn from. It is judged on the whole cohort, so that all folds agree."""
    in_training = design.outcome.most_folds(design.subjects) * (folds - 1) / folds
    return tuple(name for name, share in SHARES.items() if share * in_training >= _FEWEST_IN_A_CLASS)


def predictions_from_fewer(
    training: Dataset[Design],
    test: Dataset[Design],
    shares: tuple[str, ...],
    method: Method,
    random: np.random.Generator,
) -> dict[str, NDArray]:
    """Predictions for unprepared test samples, by the panel that each share of the training subjects gives."""
    parts = training.design.folds(_PARTS, 1, random)
    predictions = {}
    for name in shares:
        procedure = Procedure(training.take(parts[: round(SHARES[name] * _PARTS)].sum(0) > 0), method, random)
        ranked = procedure.ranked
        predictions[name] = procedure.panel.predict(ranked.preparation.apply(test).X, ranked.design)
    return predictions
