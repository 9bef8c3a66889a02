"""Nested validation and its statistics."""

import numpy as np
import pandas as pd
import pytest
from pages import answer
from scipy import stats
from sklearn.feature_selection import RFECV, SelectFpr, SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

from markersift import Cohort, InputError, LassoPathSelector, MarkerSelector, run_study
from markersift.design import Design
from markersift.outcomes import KINDS, outcome_of
from markersift.outcomes.number import Number
from markersift.preprocess.dataset import Dataset
from markersift.stats.intervals import Interval, nadeau_bengio_interval, newcombe_interval
from markersift.stats.resampling import nogueira_stability
from markersift.study.baselines import BASELINES
from markersift.study.procedure.selection import select

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


def table(rows=90, columns=12, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("m")


def test_replicates_of_noise_score_at_chance_only_because_subjects_stay_whole():
    subjects = np.arange(30).repeat(5)
    X = table(30, 40).iloc[subjects].reset_index(drop=True) + 0.2 * table(150, 40, 1)
    y = pd.Series(subjects % 2)
    assert run_study(Cohort(X, y), SelectKBest(k=10), **QUICK).score.value > 0.9
    grouped = run_study(Cohort(X, y, pd.Series(subjects)), SelectKBest(k=10), **QUICK).score
    assert grouped.low < 0.5


@pytest.mark.parametrize(("is_regression", "chance"), [(False, 0.5), (True, 0)])
def test_when_nothing_is_found_the_study_says_so(is_regression, chance):
    y = table(seed=5)["m0"]
    study = run_study(Cohort(table(), y if is_regression else y > 0), MarkerSelector(fdr=1e-3), **QUICK)
    assert (study.selected, study.discoveries) == ([], [])
    assert study.score.low < chance < study.score.high
    assert answer(study)["Panel"].startswith("Nothing was found")
    expected = y.mean() if is_regression else (y > 0).mean()
    np.testing.assert_allclose(study.model.outputs(pd.DataFrame(index=range(2)))[:, -1], expected)


def test_a_pair_is_found_and_its_gain_is_credited():
    X = table(300)
    X["twin"] = X["m2"] + 0.3 * table(300, seed=1)["m0"]
    study = run_study(Cohort(X, 2 * X["m0"] * X["m1"] - X["m2"]), **QUICK | {"folds": 5})
    assert set(study.selected[:3]) == {"m0", "m1", "m2"}
    assert study.interactions == [(("m0", "m1"), 1.0)]
    assert study.score.value > 0.85
    assert study.by_size["value"][3] > study.by_size["value"][1] + 0.5
    assert "the panel did better" in answer(study)["Compared"]
    marker = study.markers.set_index("feature").loc["m2"]
    assert (marker["direction"], marker["frequency"], marker["stand_ins"][:4]) == ("falls with the outcome", 1, "twin")


def test_covariates_validation_and_permutations():
    X, new = table(120), table(80, seed=2)
    y, new_y = (np.where(one["m0"] + one["m1"] > 0, "case", "healthy") for one in (X, new))
    metadata = pd.DataFrame({"sex": ["f", "m"] * 60})
    overlapping = Cohort(pd.concat([new, X[:5]], ignore_index=True), pd.Series([*new_y, *y[:5]]))
    options = {"covariates": ["M1", "sex"], "validation": overlapping, "permutations": 4}
    study = run_study(Cohort(X, pd.Series(y), metadata=metadata), SelectFpr(alpha=1e-3), **options, **QUICK)
    assert (study.selected, study.model.classes, study.model.predictor.kind) == (["m0"], ["healthy", "case"], "linear")
    assert study.covariates["with markers"].value > 0.97 > 0.9 > study.covariates["alone"].value
    assert study.permutations.p_value == 0.2
    assert study.validation.samples == 80
    assert study.validation.scores["AUC"].value == pytest.approx(roc_auc_score(new_y == "case", new["m0"]))
    assert study.predictions["set"].value_counts().to_dict() == {"cross-validation": 120, "validation": 80}
    # The effect is what remains beside the covariates.
    covariates = np.column_stack([X["m1"], metadata["sex"] == "m"])
    slopes = np.linalg.lstsq(np.column_stack([covariates, y == "case", np.ones(120)]), X["m0"], rcond=None)[0]
    adjusted = X["m0"] - covariates @ slopes[:2]
    cases, controls = adjusted[y == "case"], adjusted[y != "case"]
    pooled = np.sqrt((cases.var(ddof=0) * len(cases) + controls.var(ddof=0) * len(controls)) / 120)
    assert study.markers["effect"][0] == pytest.approx((cases.mean() - controls.mean()) / pooled)


@pytest.mark.parametrize("method", [LassoPathSelector(1, max_steps=60, alphas=3), SelectKBest(f_regression, k=1)])
def test_a_given_count_stands(method):
    study = run_study(Cohort(table(), table()["m3"] + table(seed=1)["m0"] / 3), method, **QUICK)
    assert (study.selected, set(study.folds["panel_size"])) == (["m3"], {1})


def test_another_librarys_inner_splits_keep_subjects_whole():
    subjects, X = np.arange(90) % 30, table().to_numpy()
    design = Design.of(90, outcome=outcome_of(subjects % 2), subjects=subjects)
    fitted = select(RFECV(LogisticRegression(), step=6), Dataset(X, design), np.random.default_rng(0))
    assert len(fitted.selector.cv) == 5
    assert not any(set(subjects[training]) & set(subjects[test]) for training, test in fitted.selector.cv)


def test_too_few_subjects_are_named():
    with pytest.raises(InputError, match=r"Too few subjects to validate on: 8 subjects \(4 '0', 4 '1'\)"):
        run_study(Cohort(table(), pd.Series(np.arange(90) % 2), pd.Series(np.arange(90) % 8)))


def shuffled(values, subjects, random):
    return Design.of(len(values), outcome=Number(values), subjects=subjects).permuted(random).outcome.values


def test_shuffles_keep_a_subjects_outcomes_together():
    random, subjects = np.random.default_rng(0), np.array([0, 1, 2, 3, 0, 1, 2, 3, 4, 4, 4])
    values = shuffled(subjects * 1.0, subjects, random)
    assert pd.Series(values).groupby(subjects).nunique().max() == 1
    assert not np.array_equal(values, subjects)
    values = shuffled(subjects * 100.0 + np.arange(11), subjects, random)
    assert sorted(values) == sorted(subjects * 100.0 + np.arange(11))
    assert pd.Series(values // 100).groupby(subjects).nunique().max() == 1


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = (random.random(50) < 0.3).astype(int)
    chance = (0.3 * truth + 0.7 * random.random(50)).round(1)
    scores = outcome_of(truth).external_metrics(
        np.column_stack([1 - chance, chance]), np.array([0.65, 0.35]), [truth >= 0]
    )
    assert scores["AUC"] == pytest.approx(roc_auc_score(truth, chance))
    assert scores["sensitivity"] == (chance[truth == 1] > 0.35).mean()
    assert scores["balanced accuracy"] == pytest.approx(balanced_accuracy_score(truth, chance > 0.35))
    assert scores["Brier score"] == pytest.approx(brier_score_loss(truth, chance))


def test_intervals_allow_for_overlap_and_for_few_subjects():
    values = np.array([0.6, 0.7, 0.8, 0.7, 0.7])
    margin = stats.t.ppf(0.975, 4) * values.std(ddof=1) * (1 / 5 + 1 / 4) ** 0.5
    assert nadeau_bengio_interval(values, 5) == pytest.approx((0.7, 0.7 - margin, 0.7 + margin))
    subjects = np.arange(200) // 10
    perfect = outcome_of(subjects % 2).bound_interval("sensitivity", Interval(1, 1, 1), subjects)
    assert perfect == pytest.approx((1, stats.binomtest(10, 10).proportion_ci(method="wilson").low, 1))


def test_stability_is_nogueiras():
    assert nogueira_stability([np.array([0, 1])] * 3, 10) == 1
    assert nogueira_stability([np.array([0, 1]), np.array([0, 2])], 10) == pytest.approx(1 - 0.1 / 0.16)


def test_newcombes_interval_covers_the_true_auc():
    random = np.random.default_rng(0)
    truth = stats.norm.cdf(2 / np.sqrt(2))
    cases = random.normal(2, 1, (2000, 12, 1))
    controls = random.normal(0, 1, (2000, 1, 18))
    intervals = [newcombe_interval(area, np.array([12]), np.array([18])) for area in (cases > controls).mean((1, 2))]
    assert 0.94 < np.mean([low <= truth <= high for _, low, high in intervals]) < 0.99


@pytest.mark.slow
def test_the_default_methods_interval_covers_its_true_score():
    """With true coverage of 95%, 30 studies miss more than four times in 2% of runs. With 70%, they do in 97%."""
    covered = 0
    for seed in range(30):
        X = table(3060, 5, seed)
        y = X["m0"] + table(3060, 1, 100 + seed)["m0"] > 0
        study = run_study(Cohort(X[:60], y[:60]), **QUICK)
        truth = roc_auc_score(y[60:], study.model.outputs(X[60:], allow_off_scale=True)[:, 1])
        covered += study.score.low <= truth <= study.score.high
    assert covered >= 26


def test_a_study_of_many_classes_finds_each_ones_marker():
    X = table(150)
    y = X[["m0", "m1", "m2"]].idxmax(axis=1).str.replace("m", "type ")
    study = run_study(Cohort(X, y), **QUICK)
    directions = study.markers.set_index("feature")["direction"]
    assert {name: directions[name] for name in study.selected[:3]} == {f"m{n}": f"higher in type {n}" for n in range(3)}
    assert min(study.score.value, *(other.score.value for other in study.baselines.values())) > 0.9
    probabilities = study.predictions[[f"probability_type {n}" for n in range(3)]]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (study.predictions["predicted"] == y).mean() > 0.85


def test_every_kind_of_outcome_has_its_baselines():
    assert {task: list(named) for task, named in BASELINES.items()} == {
        task: ["F test", "L1", "random forest"] for task in KINDS
    }
