"""What each of several tables gives alone, and what the others give without it."""

import numpy as np
from numpy.typing import NDArray

from markersift.study.procedure.fitting import Procedure

ALONE = "only {}"
WITHOUT = "without {}"


def table_predictions(
    procedure: Procedure, names: list[str], test: NDArray, random: np.random.Generator
) -> dict[str, NDArray]:
    """Predictions for prepared test samples, from models of all features of each table and of all other tables."""
    tables = procedure.ranked.tables
    assert tables is not None
    by_tables: dict[frozenset[str], NDArray] = {}
    predictions = {}
    for name in names:
        for key, used in (ALONE, frozenset([name])), (WITHOUT, frozenset(names) - {name}):
            if used not in by_tables:
                model = procedure.all_features_among(np.flatnonzero(np.isin(tables, list(used))), random)
                by_tables[used] = model.predict(test, procedure.ranked.design)
            predictions[key.format(name)] = by_tables[used]
    return predictions
