"""Each setting of a study does what it says, on awkward cohorts too."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest, f_regression

from markersift import Cohort, InputError, MarkerSelector, read, run_study
from markersift.datasets import make_spectra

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


@pytest.mark.parametrize(
    ("common", "rare", "positive", "case"),
    [
        ("non-survivor", "survivor", None, "non-survivor"),
        ("relapse", "no relapse", None, "relapse"),
        ("Tumour", "Controls", None, "Tumour"),
        ("yes", "no", None, "yes"),
        ("A", "B", None, "B"),
        ("healthy", "ill", "HEALTHY", "healthy"),
        (0, 1, 0, 0),
    ],
)
def test_the_case_is_the_one_named_or_a_stated_guess(common, rare, positive, case):
    X = table()
    study = quick_study(Cohort(X, pd.Series(np.where(X["m0"] > 0.6, rare, common))), positive=positive)
    assert study.model.classes[1] == case
    assert study.markers["direction"][0].startswith("higher" if case == rare else "lower")
    assert any(f"Took '{case}' as the case" in notice for notice in study.notices) == (positive is None)


def test_a_case_that_is_no_class_is_refused():
    X = table()
    with pytest.raises(InputError, match="There is no class 'ill'"):
        quick_study(Cohort(X, X["m0"] > 0), positive="ill")
    with pytest.raises(InputError, match="only to a target with two classes"):
        quick_study(Cohort(X, X["m0"]), positive=1)


def test_the_description_follows_the_task():
    X = table()
    grades = (X["m0"] * 1.5).round().rename("grade")
    study = run_study(Cohort(X, grades), task="regression", **QUICK)
    assert ("Classes" in study.description, study.description["Target"][:15]) == (False, "grade: a number")


def test_fewer_folds_than_were_asked_for_are_stated():
    study = quick_study(Cohort(table(), pd.Series(np.arange(60) < 6)), folds=10)
    assert len(study.folds) == 6
    assert any("6 folds" in notice and "--folds" in notice for notice in study.notices)


def test_the_studys_device_overrides_the_selectors():
    X = table()
    assert run_study(Cohort(X, X["m0"] > 0), MarkerSelector(1, device="cuda:99"), device="cpu", **QUICK).selected == [
        "m0"
    ]
    with pytest.raises(InputError, match="no such GPU"):
        run_study(Cohort(X, X["m0"] > 0), MarkerSelector(1, device="cuda:99"), **QUICK)


def test_spectra_need_no_folders(tmp_path):
    make_spectra(24, 3000, 10, random_state=0).write(tmp_path)
    spectra = read(tmp_path, target="folder")
    assert quick_study(Cohort(spectra.X, spectra.y, bins=spectra.bins)).selected[0].startswith("m/z")


def test_a_covariate_may_be_constant_in_a_training_fold():
    X = table().assign(smoker=np.arange(60) == 7)
    study = quick_study(Cohort(X, X["m0"] > 0), covariates=["smoker"])
    assert study.covariates["alone"].value == pytest.approx(0.5, abs=0.05)
    assert study.covariates["gain"].value > 0.4


def test_the_covariates_model_is_the_same_whatever_the_markers_are():
    X = table(200, 24)
    y = X["m0"] + 0.05 * table(200, seed=1)["m0"]
    few, many = (
        run_study(Cohort(X, y), SelectKBest(f_regression, k=size), covariates=["m0"], **QUICK) for size in (1, 23)
    )
    assert few.covariates["alone"] == many.covariates["alone"]
    # Twenty-three idle markers must not bring a penalty down on the covariate.
    assert many.covariates["gain"].value == pytest.approx(0, abs=0.001)
