"""Each setting of a study does what it says, on awkward cohorts too."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest

from markersift import Cohort, InputError, MarkerSelector, run_study

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


def table(rows=60, columns=6, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("m")


def quick_study(cohort, **settings):
    return run_study(cohort, SelectKBest(k=1), **QUICK | settings)


def test_annotations_may_have_the_names_of_the_marker_tables_columns():
    X = table()
    annotations = pd.DataFrame({"frequency": "high", "rank": "genus", "rank_annotation": "kept"}, X.columns)
    best = quick_study(Cohort(X, X["m0"] > 0, annotations=annotations)).markers.iloc[0]
    assert (best["frequency"], best["frequency_annotation"], best["rank"]) == (1, "high", 1)
    assert {"genus", "kept"} <= set(best)


def test_the_brier_score_of_many_classes_is_their_mean():
    y = pd.Series(np.arange(60) % 4)
    scores = run_study(Cohort(table(), y), MarkerSelector(fdr=1e-6), **QUICK).scores
    assert scores["Brier score"].value == pytest.approx(0.25 * 0.75)
    assert "sensitivity" not in scores
