"""The model of all features, and the panel that is distilled from it."""

import json

import numpy as np
import pandas as pd
import pytest
from pages import answer
from scipy.special import expit, logit
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score

from markersift import Cohort, InputError, MarkerSelector, load_model, run_study
from markersift.design import Design
from markersift.methods.panel.calibration import calibrate
from markersift.methods.panel.forward import ForwardSelection
from markersift.methods.panel.ridge import ridge_path
from markersift.network.runtime import computing
from markersift.outcomes import outcome_of
from markersift.preprocess.dataset import Dataset
from markersift.study.baselines.classes import logistic_path
from markersift.study.procedure.fitting import Procedure
from markersift.study.procedure.selection import Method
from markersift.study.settings import StudySettings

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def shifted(rows, markers, shift, seed, columns=200):
    y = np.arange(rows) % 2
    X = noise(rows, columns, seed)
    X[:, :markers] += shift * y[:, None]
    return X, y


def frame(X):
    return pd.DataFrame(X).add_prefix("m")


def fitted(X, y, seed=0, **known):
    """The procedure on all samples, and a function that gives one of its models' last output for new ones."""
    design = Design.of(len(y), outcome=outcome_of(y), **known)
    with computing(1):
        procedure = Procedure(Dataset(X, design), Method.of(StudySettings()), np.random.default_rng(seed))

    def predict(new, panel=procedure.panel):
        prepared = procedure.ranked.preparation.apply(Dataset(new, design.blinded().of(len(new))))
        return panel.predict(prepared.X, design)[:, -1]

    return procedure, predict


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_the_ridge_path_is_scikit_learns(shape):
    X, y = noise(*shape), noise(shape[0], 1, 1)
    penalty = 0.3 * np.square(X).sum() / len(X)
    expected = Ridge(penalty, fit_intercept=False).fit(X, y[:, 0]).coef_
    np.testing.assert_allclose(ridge_path(X.T, y.T, [0.3])[0, 0], expected, atol=1e-6)


def test_forward_selection_takes_the_best_column_and_fits_it_as_ridge_would():
    X, y = noise(40, 9) + noise(40, 1, 2), noise(40, 1, 1)

    def fit(columns):
        coefficients = np.linalg.solve(X[:, columns].T @ X[:, columns] + 8 * np.eye(len(columns)), X[:, columns].T @ y)
        return coefficients[:, 0], (y.T @ X[:, columns] @ coefficients).item()

    selection = ForwardSelection(X.T, X.T @ y / 40, np.full(9, 0.2), 4)
    for _ in range(4):
        best = max(set(range(9)) - set(selection.chosen), key=lambda column: fit([*selection.chosen, column])[1])
        assert selection.gains().argmax() == best
        selection.add(best)
    np.testing.assert_allclose(selection.path()[2, 0], [*fit(selection.chosen[:3])[0], 0], atol=1e-5)


def test_the_l1_baselines_path_is_scikit_learns():
    X, y = shifted(150, 5, 0.8, 0, columns=300)
    new = noise(50, 300, 1)
    penalties = 0.2 * 0.5 ** np.arange(5)
    for penalty, probabilities in zip(penalties, logistic_path(X.T, y.astype(float), new.T, penalties), strict=True):
        model = LogisticRegression(C=1 / (150 * penalty), l1_ratio=1, solver="saga", tol=1e-6, max_iter=10_000)
        np.testing.assert_allclose(probabilities, model.fit(X, y).predict_proba(new)[:, 1], atol=0.02)


def test_calibration_recovers_the_true_log_odds_and_never_turns_a_score_round():
    score, age = noise(20_000, 2).T
    y = (np.random.default_rng(1).random(20_000) < expit(2 * score + age - 1)).astype(int)
    design = Design.of(len(y), outcome=outcome_of(y))
    nothing = np.empty((len(y), 0))
    slopes, coefficients, _ = calibrate(score[None], design, age[:, None], nothing)
    np.testing.assert_allclose([*slopes[0], *coefficients[0]], [2, -1, 1], atol=0.08)

    slopes, intercept, _ = calibrate(score[None], design, nothing, age[:, None])
    assert expit(slopes * score + intercept).mean() == pytest.approx(y.mean(), abs=1e-4)
    assert calibrate(-score[None], design, nothing, nothing).slopes > 0


def test_many_weak_markers_give_a_large_calibrated_panel_near_ridge():
    new, truth = shifted(3000, 60, 0.25, 100)
    runs = []
    for seed in range(12):
        X, y = shifted(120, 60, 0.25, seed)
        procedure, predict = fitted(X, y)
        log_odds = logit(predict(new))[:, None]
        lost = roc_auc_score(truth, Ridge(1000).fit(X, y).predict(new)) - roc_auc_score(truth, log_odds)
        runs.append([lost, LogisticRegression().fit(log_odds, truth).coef_[0, 0], len(procedure.panel.columns)])
    lost, slope, size = np.median(runs, axis=0)
    assert lost < 0.04
    assert 0.75 < slope < 1.3
    assert 40 <= size <= 50


def test_a_sparse_truth_gives_a_small_linear_panel_whatever_the_seed():
    X, y = shifted(200, 3, 1.5, 0)
    for seed in range(3):
        panel = fitted(X, y, seed)[0].panel
        assert (sorted(panel.columns[:3]), len(panel.columns) <= 6, panel.predictor.kind) == ([0, 1, 2], True, "linear")


@pytest.mark.parametrize(("copies", "others"), [(30, 0), (2, 100)])
def test_copies_enter_once(copies, others):
    causes, y = shifted(100, 3, 1.5, 0, columns=3)
    X = np.hstack([causes.repeat(copies, axis=1) + 0.01 * noise(100, 3 * copies, 1), noise(100, others, 2)])
    columns = fitted(X, y)[0].panel.columns
    assert sorted(columns[columns < 3 * copies] // copies) == [0, 1, 2]


def test_a_signal_in_small_differences_between_near_copies_is_kept():
    level, amount = noise(1200, 2).T
    X = level[:, None] + 0.03 * np.outer(amount, np.linspace(-1, 1, 60)) + 0.003 * noise(1200, 60, 1)
    y = amount + 0.2 * noise(1200, 1, 2)[:, 0]
    assert r2_score(y[200:], fitted(X[:200], y[:200])[1](X[200:])) > 0.9


def test_a_ring_reaches_the_panel_and_both_saved_models(tmp_path):
    X = frame(np.random.default_rng(0).uniform(-1, 1, (1500, 20)))
    y = (abs(np.hypot(X["m0"], X["m1"]) - 0.7) < 0.23).astype(int)
    study = run_study(Cohort(X[:500], y[:500]), **QUICK | {"folds": 2})
    assert sorted(study.selected) == ["m0", "m1"]
    for model in study.model, study.all_features_model:
        model.save(tmp_path / "model")
        outputs = load_model(tmp_path / "model").outputs(X[500:])
        np.testing.assert_array_equal(outputs, model.outputs(X[500:]))
        assert roc_auc_score(y[500:], outputs[:, 1]) > 0.99


def test_another_selectors_panel_gets_its_products_too():
    X = frame(noise(200, 6))
    y = 2 * X["m0"] * X["m1"] + X["m0"] + X["m1"]
    assert run_study(Cohort(X, y), SelectKBest(f_regression, k=3), **QUICK).score.value > 0.8


def test_small_batches_do_not_make_noise_look_predictable():
    """Adjusted once for all samples, a held-out sample would mirror the rest of its batch."""
    X, y = noise(120, 1500), noise(120, 1, 1)[:, 0]
    _, predict = fitted(X, y, batches=np.arange(120) // 3)
    assert predict(noise(500, 1500, 2)).std() < 0.15


def test_a_signature_without_a_discovery_is_a_result():
    X, y = shifted(120, 150, 0.25, 3)
    study = run_study(Cohort(frame(X), y), fdr=1e-4, **QUICK)
    assert (study.discoveries, len(study.selected) > 20, study.score.low > 0.5) == ([], True, True)
    assert "None of them is a discovery" in answer(study)["Panel"]
    assert study.all_features.value > study.by_size["value"][1]
    assert study.by_size["cost"][1] == pytest.approx(study.all_features.value - study.by_size["value"][1])
    assert study.markers["feature"][study.markers["selected"]].tolist() == study.selected


def test_the_largest_panel_and_the_model_of_all_features_by_command(command, tmp_path):
    X, y = shifted(100, 30, 0.6, 0, columns=40)
    frame(X).assign(status=np.where(y, "case", "control")).to_csv(tmp_path / "table.csv", index_label="sample")
    options = "--target", "status", "--max-panel", 1, "--folds", 2, "--repeats", 1, "--out", tmp_path / "out"
    assert command("run", tmp_path / "table.csv", *options)[0] == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert len(summary["selected"]) == 1
    assert summary["all_features"]["value"] > summary["score"]["value"] + 0.1
    assert [row["size"] for row in summary["by_size"]][-2:] == [30, 40]

    model = tmp_path / "out/all-features.safetensors"
    assert command("predict", model, tmp_path / "table.csv", "--out", tmp_path / "new.csv")[0] == 0
    assert len(load_model(model).features) == 40
    assert roc_auc_score(y, pd.read_csv(tmp_path / "new.csv")["probability_case"]) > 0.95


def test_a_count_above_the_limit_is_refused():
    with pytest.raises(InputError, match="--select 8 asks for more features than --max-panel 5"):
        StudySettings(select=8, max_panel=5)


def test_a_count_takes_features_that_add_to_each_other():
    strong, weak, y = *shifted(200, 2, 1, 0, columns=2)[0].T, np.arange(200) % 2
    X = np.column_stack([(strong + y)[:, None] + 0.01 * noise(200, 8, 1), weak, noise(200, 30, 2)])
    assert 8 in MarkerSelector(2, random_state=0).fit(X, y).get_support(indices=True)


def test_all_pairs_are_scanned_only_where_one_could_pass():
    X = noise(400, 1500)
    y = (X[:, 0] * X[:, 1] > 0).astype(int)
    assert not MarkerSelector(random_state=0).fit(X[:40], y[:40]).fully_paired_.any()
    assert MarkerSelector(scan_all_pairs=True, random_state=0).fit(X[:40], y[:40]).fully_paired_.all()
    assert MarkerSelector(random_state=0).fit(X[:130], y[:130]).interactions_ == [(0, 1)]


def test_a_pair_of_on_off_features_is_found_in_few_samples():
    X = noise(60, 2000)
    first, second = np.random.default_rng(1).integers(2, size=(2, 60))
    X[:, [700, 900]] = 0.15 * X[:, [700, 900]] + 2 * np.column_stack([first, second])
    assert MarkerSelector(random_state=0).fit(X, first ^ second).interactions_ == [(700, 900)]


def test_a_count_is_not_filled_with_copies():
    causes, y = shifted(80, 1, 2, 0, columns=1)
    X = np.hstack([causes + 0.001 * noise(80, 30, 1), noise(80, 20, 2)])
    assert MarkerSelector(8, random_state=0).fit(X, y).get_support()[:30].sum() == 1


def test_the_model_of_all_features_takes_ordinary_samples_but_not_a_marker_in_other_units():
    X, y = shifted(260, 2, 2.5, 0, columns=600)
    X[:, 2:] = np.random.default_rng(1).standard_t(2.5, (260, 598))
    X = frame(np.exp(X / 3 + 5))
    model = run_study(Cohort(X[:60], y[:60]), normalise="none", **QUICK | {"folds": 2}).all_features_model
    assert model.predict(X[60:].assign(m500=np.nan))["predicted"].notna().mean() > 0.9
    with pytest.raises(InputError, match="not on the scale"):
        model.predict(X[60:].assign(m0=1000 * X["m0"]))


def test_many_small_sites_can_show_a_signal():
    X, y = shifted(100, 40, 0.3, 1, columns=100)
    sites = pd.DataFrame({"site": (np.arange(100) // 10).astype(str)})
    study = run_study(Cohort(frame(X), y, metadata=sites), hold_out="site", n_jobs=1)
    assert study.settings["beats_chance"]


def test_gaps_that_follow_the_class_are_not_learned():
    def with_gaps(rows, seed):
        X, y = shifted(rows, 0, 0, seed, columns=30)
        return np.where(np.random.default_rng(seed).random(X.shape) < np.where(y, 0.4, 0.02)[:, None], np.nan, X), y

    new, truth = with_gaps(1000, 100)
    scores = []
    for seed in range(6):
        procedure, predict = fitted(*with_gaps(200, seed))
        scores.append(roc_auc_score(truth, predict(new, procedure.all_features())))
    assert np.mean(scores) < 0.6
