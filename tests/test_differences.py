"""Each feature's own test, and what is said beside it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

from markersift import Cohort, rank_features, read
from markersift.stats.logistic import fit_firth
from markersift.study.describing.compounds import ion_relation

LIMMA = json.loads((Path(__file__).parent / "limma.json").read_text())
"""By design, what limma 3.54.1 gives for `limma_cohort`. `limma` in benchmarks/differences.py calls it."""
AS_GIVEN = {"normalise": "none", "skip": ["logarithms", "extremes", "detection-limits"]}


def frame(values):
    return pd.DataFrame(values).add_prefix("f")


def alone(cohort, **settings):
    return rank_features(cohort, n_jobs=1, **settings).markers.set_index("feature").loc[cohort.X.columns]


def limma_cohort(design):
    """A cohort, its settings, and the other terms of limma's model. Legacy seeding is the same in every NumPy."""
    random = np.random.RandomState(0)
    y = np.arange(18) % (3 if design == "three classes" else 2)
    X = 20 + random.normal(size=(18, 12)) * random.uniform(0.3, 2, 12)
    X[:, :3] += 2 * y[:, None]
    others = pd.DataFrame({"age": random.exponential(size=18) ** 2 + y, "batch": np.repeat(list("ABC"), 6)})
    if design != "three classes":  # With gaps, limma's F is only approximate.
        X[random.random_sample(X.shape) < 0.12] = np.nan
    if design == "covariate and batch":
        return Cohort(frame(X), y, metadata=others), {"covariates": "age"}, others
    if design == "pairs":
        subjects = pd.Series(np.arange(18) // 2).map("person {}".format)
        return Cohort(frame(X + random.normal(size=(9, 12)).repeat(2, 0)), y, subjects), {}, subjects.to_frame("person")
    return Cohort(frame(X), y + random.normal(size=18) if design == "a number" else y), {}, pd.DataFrame()


@pytest.mark.parametrize("design", ["two classes", "covariate and batch", "pairs", "three classes", "a number"])
def test_the_tests_are_limmas(design):
    cohort, settings, _ = limma_cohort(design)
    markers = alone(cohort, **settings, **AS_GIVEN)
    for ours, theirs in ("p_alone", "P.Value"), ("q_alone", "adj.P.Val"), ("log2_fold_change", "logFC"):
        if theirs in LIMMA[design]:
            np.testing.assert_allclose(markers[ours], LIMMA[design][theirs], rtol=1e-8)


def test_every_member_of_a_correlated_pathway_differs_though_few_are_discoveries():
    random = np.random.default_rng(0)
    y = np.arange(120) % 2
    X = random.normal(size=(120, 200))
    X[:, :30] = 0.7**0.5 * random.normal(size=(120, 1)) + 0.3**0.5 * X[:, :30] + 1.2 * y[:, None]
    ranking = rank_features(Cohort(frame(X), y), n_jobs=1)
    pathway = {f"f{column}" for column in range(30)}
    assert pathway <= set(ranking.differing)
    assert len(ranking.differing) <= 34
    assert 0 < len(pathway & set(ranking.discoveries)) < 10
    assert [members[0] for members in ranking.marker_sets] == ranking.discoveries


@pytest.mark.parametrize("scale", ["intensities", "logarithms", "amounts"])
def test_a_doubling_is_a_log2_fold_change_of_one_on_any_scale(scale):
    random = np.random.default_rng(1)
    y = np.arange(400) % 2
    logarithms = random.normal(0, 0.1 if scale == "amounts" else 0.5, (400, 30))
    logarithms[:, 0] += y
    levels = random.uniform(-2, 5, 30) if scale == "amounts" else random.uniform(18, 26, 30)
    X = logarithms + levels if scale == "logarithms" else 2 ** (logarithms + levels)
    changes = alone(Cohort(frame(X), y))["log2_fold_change"]
    assert changes["f0"] == pytest.approx(1, abs=0.12)
    assert changes[1:].abs().max() < 0.2


def test_standard_scores_have_no_fold_change():
    X = frame(stats.zscore(np.random.default_rng(0).normal(size=(40, 30))))
    markers = alone(Cohort(X, np.arange(40) % 2))
    assert markers["log2_fold_change"].isna().all()
    assert markers["p_alone"].notna().all()


def test_a_feature_in_tiny_units_is_not_drowned_by_the_others():
    random = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = random.normal(size=(40, 12))
    X[:, 0] += 2 * y
    X = frame(X * np.logspace(-6, 6, 12))
    expected = stats.ttest_ind(X[y == 1], X[y == 0]).pvalue
    np.testing.assert_allclose(alone(Cohort(X, y), **AS_GIVEN)["p_alone"], expected, rtol=1e-6)


def test_auc_and_detection_are_by_class_among_the_measured():
    random = np.random.default_rng(2)
    y = np.where(np.arange(60) % 2, "ill", "well")
    X = frame(random.normal(size=(60, 12)).round(1))
    X.loc[:9, "f0"] = np.nan
    X.loc[11, "f0"] = np.nan
    marker = alone(Cohort(X, y), **AS_GIVEN).loc["f0"]
    has_it = X["f0"].notna()
    assert marker["auc_alone"] == pytest.approx(roc_auc_score(y[has_it] == "ill", X["f0"][has_it]))
    assert (marker["detected_ill"], marker["detected_well"]) == pytest.approx((24 / 30, 25 / 30))
    assert marker["comparison"] == "ill vs well"


def test_replicates_count_once():
    random = np.random.default_rng(3)
    X = frame(random.normal(size=(16, 20)))
    y = np.arange(16) % 2
    rows = np.arange(16).repeat(3)
    noise = np.tile([[-0.1], [0], [0.1]], (16, 20))
    replicated = Cohort(frame(X.to_numpy()[rows] + noise), y[rows], rows)
    once = alone(Cohort(X, y), **AS_GIVEN)
    np.testing.assert_allclose(alone(replicated, **AS_GIVEN)["p_alone"], once["p_alone"], rtol=1e-8)


def test_batches_that_replicates_span_cost_the_few_subjects_nothing():
    random = np.random.default_rng(4)
    subjects = np.arange(12).repeat(8)
    batches = random.integers(12, size=96)
    X = random.normal(size=(12, 30))[subjects] + 3 * random.normal(size=(12, 30))[batches]
    X[:, 0] += 5 * (subjects % 2)
    X += random.normal(0, 0.2, X.shape)
    cohort = Cohort(frame(X), subjects % 2, subjects, metadata=pd.DataFrame({"batch": batches}))
    assert rank_features(cohort, n_jobs=1, **AS_GIVEN).differing == ["f0"]


def test_survival_has_coxs_score_test_beside_its_covariates():
    random = np.random.default_rng(5)
    X = frame(random.normal(size=(120, 12)))
    age = random.normal(size=120) + X["f1"]
    time = random.exponential(np.exp(-0.7 * X["f0"] - 0.7 * age)).round(1) + 0.1
    y = pd.DataFrame({"time": time, "event": random.random(120) < 0.7})
    markers = alone(Cohort(X, y, metadata=age.to_frame("age")), covariates="age", **AS_GIVEN)
    null = PHReg(y["time"], age.to_frame(), y["event"]).fit().params
    for feature in "f0", "f1":
        model = PHReg(y["time"], np.column_stack([X[feature], age]), y["event"])
        score = model.score(np.r_[0, null])
        expected = stats.chi2.sf(score @ np.linalg.solve(-model.hessian(np.r_[0, null]), score), 1)
        assert markers.loc[feature, "p_alone"] == pytest.approx(expected, rel=0.02)


def test_each_pair_of_three_classes_is_compared():
    y = np.array(["a", "b", "c"] * 20)
    X = frame(np.random.default_rng(6).normal(20, 0.2, size=(60, 12)))
    X["f0"] += pd.Series(y).map({"a": 0, "b": 1, "c": 3})
    ranking = rank_features(Cohort(X, y), n_jobs=1)
    own = ranking.differences.table.query("feature == 'f0'").set_index("comparison")["log2_fold_change"]
    assert own.to_dict() == pytest.approx({"b vs a": 1, "c vs a": 3, "c vs b": 2}, abs=0.2)
    assert ranking.markers.set_index("feature").loc["f0", "comparison"] == "c vs a"


def test_firths_odds_ratio_adds_a_half_to_each_cell():
    exposed = np.repeat([1.0, 0, 0], [8, 3, 9])
    is_case = np.repeat([1, 1, 0], [8, 3, 9])
    assert np.exp(fit_firth(exposed[:, None], is_case)[0][0]) == pytest.approx(8.5 * 9.5 / (0.5 * 3.5), rel=1e-5)


@pytest.mark.parametrize(
    ("mz", "minutes", "relation"),
    [
        (182.0740, 5.01, "isotopes"),
        (203.0526, 5.0, "sodium adduct"),
        (163.0601, 5.0, "loss of water"),
        (361.1341, 5.0, "dimer"),
        (203.0526, 6.0, None),
        (203.0800, 5.0, None),
        (182.0740, None, None),
    ],
)
def test_ions_of_glucose_are_recognised(mz, minutes, relation):
    assert ion_relation({"mz": 181.0707, "rt": 5.0}, {"mz": mz, "rt": minutes}) == relation


def test_a_markers_isotope_is_named_and_a_compound_that_only_correlates_is_not():
    random = np.random.default_rng(7)
    y = np.arange(80) % 2
    X = random.normal(size=(80, 12))
    X[:, :3] = (X[:, 0] + 2 * y)[:, None] + random.normal(0, [0.02, 0.3, 0.3], (80, 3))
    X = pd.DataFrame(X).add_prefix("ion ")
    ions = pd.DataFrame({"mz": np.r_[181.0707, 182.074, 250 + 7.3 * np.arange(10)], "rt": 5.0}, X.columns)
    assert alone(Cohort(X, y, annotations=ions)).loc["ion 0", "same_compound"] == "ion 1 (isotopes)"


@pytest.mark.parametrize(
    ("features", "log_base", "expected"), [(8, "auto", np.nan), (8, 2, 1), (30, "10", np.log2(10)), (30, None, 0.07)]
)
def test_the_user_may_say_what_scale_a_doubtful_table_is_on(features, log_base, expected):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(20, 0.3, (200, features))
    X[:, 0] += y
    change = alone(Cohort(frame(X), y), log_base=log_base).loc["f0", "log2_fold_change"]
    assert change == pytest.approx(expected, rel=0.1, nan_ok=True)


def test_a_code_has_no_fold_change():
    random = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = pd.DataFrame({"smoker": random.random(100) < 0.2 + 0.5 * y, "glucose": random.normal(100 + 20 * y, 10)})
    changes = alone(Cohort(X, y))["log2_fold_change"]
    assert changes.tolist() == pytest.approx([np.nan, np.log2(1.2)], abs=0.06, nan_ok=True)


def test_a_peak_of_raw_spectra_has_the_fold_change_of_its_intensity(tmp_path):
    random = np.random.default_rng(0)
    mz = np.linspace(2000, 6000, 8000)
    centres = np.linspace(2200, 5800, 30)
    for number in range(16):
        heights = 3000 * random.lognormal(0, 0.1, 30)
        heights[10] *= 4 ** (number % 2)
        spectrum = np.exp(-(((mz[:, None] - centres) / 4) ** 2)) @ heights + random.random(len(mz))
        (tmp_path / ("control", "ill")[number % 2]).mkdir(exist_ok=True)
        np.savetxt(tmp_path / ("control", "ill")[number % 2] / f"{number}.txt", np.column_stack([mz, spectrum]))
    markers = rank_features(read(tmp_path), n_jobs=1).markers
    assert markers.loc[markers["p_alone"].idxmin(), "log2_fold_change"] == pytest.approx(2, abs=0.2)


def test_a_strong_hazard_ratio_is_coxs_own():
    random = np.random.default_rng(0)
    X = frame(stats.zscore(random.normal(size=(200, 3))))
    y = pd.DataFrame({"time": random.exponential(np.exp(-2 * X["f0"])), "event": True})
    estimate = rank_features(Cohort(X, y), **AS_GIVEN).differences.table.iloc[0]
    fit = PHReg(y["time"], X[["f0"]]).fit()
    assert estimate[["low", "high"]].tolist() == pytest.approx(fit.conf_int()[0], rel=0.01)
