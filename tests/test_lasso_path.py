import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import Lasso

from markersift import DivergenceError, InputError, LassoPathSelector, compare_rankings, read
from markersift.datasets import make_pancreatic, make_torstensson
from markersift.methods.lasso_batches import PathSettings
from markersift.methods.lasso_path import CrossValidation, PathMeasures
from markersift.methods.lasso_removal import removal_effects
from markersift.methods.lasso_scores import beats_a_constant, best_strength, path_scores
from markersift.methods.lasso_working_set import WorkingSet
from markersift.network.losses import cross_entropy, squared_error
from markersift.network.model import Networks
from markersift.network.optimisers import Adam, BoldDriver, Rprop
from markersift.network.penalties import L1, GroupL1
from markersift.network.training import Running, Samples, Schedule, resume
from markersift.progress import silent
from markersift.report import plot_errors, plot_log_magnitudes, plot_normalised_magnitudes
from markersift.selectors.checks import design_of


@pytest.fixture(scope="module")
def fitted():
    X = np.random.default_rng(0).normal(size=(200, 10))
    y = 2 * X[:, 7] + X[:, 4] > 0
    return LassoPathSelector(alphas=6, random_state=0).fit(X, y), X, y


def test_pima_agrees_with_the_thesis(data):
    cohort = read(data / "pima/diabetes.csv", target="Outcome")
    selector = LassoPathSelector(random_state=0).fit(cohort.X, cohort.y)
    rank = dict(zip(cohort.X.columns, selector.ranking_, strict=True))
    assert (rank["Glucose"] <= 2, rank["BMI"] <= 3, rank["SkinThickness"] >= 6) == (True, True, True)
    wrong = selector.errors_["validation_misclassification"]
    assert wrong[selector.alpha_] == pytest.approx(0.23, abs=0.02)
    assert wrong[0] > wrong[selector.alpha_] + 0.02


def test_the_generated_set_agrees_with_the_thesis():
    X, y, _ = make_torstensson(random_state=7)
    selector = LassoPathSelector(random_state=0).fit(X, y)
    for ranking in selector.rankings_["optimum"], selector.rankings_["area"]:
        assert ranking[[0, 2]].max() <= 3
        assert ranking[8:].min() == 9


def test_the_three_scores_and_the_best_strength():
    magnitudes = np.array([[4.0, 2], [2, 2], [0.5, 1], [0, 9]])[:, None].repeat(2, 1)
    errors = np.array([[0.5, 0.5], [0.2, 0.3], [0.3, 0.3], [0.6, 0.6]])
    path = PathMeasures(None, errors, None, None, magnitudes, None, None, None)
    assert (best_strength(path, 0), best_strength(path, 1)) == (1, 2)
    scores = path_scores(np.array([0, 1, 3, 9]), path, 2)
    assert scores["optimum"].tolist() == [0.5, 1]
    assert scores["area"] == pytest.approx([2.5 / 3, 2.75 / 3])
    assert scores["retention"].tolist() == [0.125, 0.5]


def test_a_strength_that_keeps_no_input_is_not_the_best():
    magnitudes = np.array([[4.0, 2], [2, 2], [1, 0], [0, 0]])[:, None].repeat(2, 1)
    errors = np.array([[0.9, 0.9], [0.6, 0.7], [0.3, 0.6], [0.5, 0.5]])
    assert best_strength(PathMeasures(None, errors, None, None, magnitudes, None, None, None), 1) == 2


def test_outputs_that_follow_the_outcome_beat_a_constant_if_there_are_enough_samples():
    errors = np.full((2, 5), 0.6)
    path = PathMeasures(None, errors, None, None, None, None, None, np.full((2, 5), 0.3))
    assert beats_a_constant(path, 1, constant_error=0.5, degrees_of_freedom=100)
    assert not beats_a_constant(path, 1, constant_error=0.5, degrees_of_freedom=20)
    assert beats_a_constant(path, 1, constant_error=0.7, degrees_of_freedom=20)


def test_a_modest_effect_on_survival_is_selected_and_noise_is_not():
    random = np.random.default_rng(0)
    X = random.normal(size=(160, 40))
    time = random.exponential(np.exp(-0.7 * X[:, 0]))
    follow_up = random.exponential(size=160)
    y = pd.DataFrame({"time": np.minimum(time, follow_up), "event": time < follow_up})
    selector = LassoPathSelector(random_state=0)
    assert selector.fit(X, y).get_support()[0]
    assert not selector.fit(X[:, 1:], y).get_support().any()


@pytest.mark.parametrize(("optimiser", "penalty"), [(Adam(), L1), (BoldDriver(), GroupL1), (Rprop(), L1)])
def test_a_working_set_reaches_the_lasso_solution_with_an_input_that_enters_late(optimiser, penalty):
    # The second input only corrects the first, so it has no gradient until the first has been learned.
    X = np.random.default_rng(0).normal(size=(200, 30))
    y = X[:, 0].copy()
    X[:, 0] += X[:, 1]
    samples = Samples.whole(torch.tensor(X).float(), torch.tensor(y).float()[None])
    start = Networks((30, 1), "tanh", torch.zeros(1, 31))
    running = WorkingSet(Running.start(start, samples, [penalty(torch.tensor([0.2]))], optimiser))
    weights = resume(running, squared_error, optimiser, Schedule(600)).networks.layers[0].weight[0, 0]
    np.testing.assert_allclose(weights, Lasso(0.2).fit(X, y).coef_, atol=0.01)
    assert weights[1] < -0.2
    assert running.networks.widths[0] < 5


def test_a_wide_path_is_that_of_all_inputs_for_a_fraction_of_the_products(monkeypatch):
    X = np.random.default_rng(0).normal(size=(60, 1000))
    X[:, 5] = 1
    y = X[:, 0] + X[:, 1] > 0
    selector = LassoPathSelector(alphas=[0.01, 0.05], max_steps=200, n_folds=2, random_state=0)
    products = []
    backward = Networks.backward

    def counted_backward(networks, forward, gradient):
        products.append(len(networks) * forward.inputs.numel())
        return backward(networks, forward, gradient)

    monkeypatch.setattr(Networks, "backward", counted_backward)
    narrowed = selector.fit(X, y).path_
    narrowed_products = sum(products)
    products.clear()
    monkeypatch.setattr("markersift.methods.lasso_batches._WIDE_TABLE", np.inf)
    whole = selector.fit(X, y).path_
    np.testing.assert_allclose(narrowed.validation_error, whole.validation_error, atol=0.02)
    np.testing.assert_allclose(narrowed.magnitudes, whole.magnitudes, atol=0.05)
    assert narrowed_products < sum(products) / 5


@pytest.mark.parametrize(("features", "span"), [(1000, 100), (50, 1000)])
def test_the_grid_is_shorter_for_a_wide_table(features, span):
    X = np.random.default_rng(0).normal(size=(20, features))
    alphas = LassoPathSelector(alphas=2, max_steps=1, random_state=0).fit(X, X[:, 0]).alphas_
    assert alphas[1] / alphas[0] == pytest.approx(span)


def test_removal_effects_are_those_of_setting_each_input_to_zero(monkeypatch):
    monkeypatch.setattr("markersift.methods.lasso_removal._SIGNALS_A_PASS", 400)
    X = torch.tensor(np.random.default_rng(0).normal(size=(30, 6))).float()
    samples = Samples.whole(X, torch.eye(3).repeat(1, 10))
    network = Networks.random((6, 5, 4, 3), "tanh", [0], torch.device("cpu"))
    network.layers[0].weight[:, :, 2] = 0

    def error(gate):
        return cross_entropy(network.forward(X, gate[None]).outputs, samples.targets, samples.weights)[0]

    expected = torch.cat([error(1 - removed) for removed in torch.eye(6)]) - error(torch.ones(6))
    torch.testing.assert_close(removal_effects(network, samples, cross_entropy), expected)


def test_removing_one_input_agrees_with_ranking_a_as_in_table_7():
    X, y, _ = make_pancreatic(random_state=0)
    selector = LassoPathSelector(alphas=[0.1], activation="relu", random_state=0).fit(X, y)
    # Unrelated rankings would share about 7.
    assert compare_rankings(selector.ranking_, selector.removal_ranking(X, y)).overlap >= 24


def test_held_out_samples_change_neither_scaling_nor_training():
    random = np.random.default_rng(0)
    X, held_out = random.normal(size=(60, 3)), np.arange(60)[None] < 20
    y = X[:, 0] + random.normal(size=60)
    settings = PathSettings((4,), "tanh", squared_error, L1, (1,), Adam(), Schedule(40))

    def measures(shift):
        design = design_of(y + shift * held_out[0])
        validation = CrossValidation(X + shift * held_out.T, design, held_out, settings, [0], torch.device("cpu"))
        return validation.run(np.array([0.01]), silent)

    plain = measures(0)
    spoilt = measures(9)
    np.testing.assert_allclose(plain.magnitudes, spoilt.magnitudes, atol=1e-3)
    assert spoilt.validation_error > 5 * plain.validation_error


@pytest.mark.parametrize("regression", [False, True])
def test_folds_keep_subjects_whole_and_balanced(regression):
    subjects = np.arange(120) // 3
    y = subjects + 0.5 if regression else subjects < 10
    masks = design_of(y, subjects).folds(5, 2, np.random.default_rng(0))
    assert masks.sum(0).tolist() == [2] * 120
    assert not np.array_equal(masks[:5], masks[5:])
    for mask in masks:
        assert not set(subjects[mask]) & set(subjects[~mask])
        assert (subjects[mask] < 10).sum() == 6


def test_groups_stop_replicates_from_passing_for_signal():
    random = np.random.default_rng(0)
    X, y, groups = (part.repeat(4, 0) for part in (random.normal(size=(40, 30)), np.arange(40) % 2, np.arange(40)))
    selector = LassoPathSelector(alphas=4, random_state=0)
    assert selector.fit(X, y).errors_["validation_misclassification"].min() < 0.15
    assert selector.fit(X, y, groups).errors_["validation_misclassification"].min() > 0.3
    assert not selector.get_support().any()


def test_retraining_and_removal(fitted):
    selector, X, y = fitted
    assert selector.magnitudes_.shape == (6, 10)
    assert selector.subset("top", 2).tolist() == [4, 7]
    assert selector.subset("first", 2).tolist() == [0, 1]
    top, bottom = (selector.retrain(X, y, selector.subset(end, 2)).errors_ for end in ("top", "bottom"))
    assert top["validation_misclassification"].min() < 0.1 < 0.35 < bottom["validation_misclassification"].min()
    assert selector.removal_ranking(X, y)[[7, 4]].tolist() == [1, 2]


@pytest.mark.parametrize("features", [["a"], [10], [], [1.5]])
def test_retraining_refuses_what_are_not_column_positions(fitted, features):
    selector, X, y = fitted
    with pytest.raises(InputError, match="positions, from 0 to 9"):
        selector.retrain(X, y, features)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimiser": "rprop", "activation": "logistic"},
        {"optimiser": "bold-driver", "exact_zeros": False, "rank_by": "area"},
        {"hidden_layer_sizes": (8, 8), "activation": "relu", "layer_factors": (1, 0.1, 0.1), "loss": "cross-entropy"},
        {"penalty": "group-l1", "rank_by": "retention", "n_repeats": 2},
        {"penalty": "l2"},
    ],
)
def test_other_settings_find_the_features(fitted, settings):
    selector = LassoPathSelector(2, alphas=[0.003, 0.03], random_state=0, **settings).fit(*fitted[1:])
    assert selector.get_support(indices=True).tolist() == [4, 7]


def test_missing_values_and_divergence_are_named(fitted):
    _, X, y = fitted
    with pytest.raises(InputError, match="missing values"):
        LassoPathSelector().fit(np.where(X > 2, np.nan, X), y)
    with pytest.raises(DivergenceError):
        LassoPathSelector(optimiser="bold-driver", learning_rate=1e9, activation="relu").fit(X, X[:, 0])


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("hidden_layer_sizes", (4, 0), "Each of hidden_layer_sizes must be a whole number of at least 1, not 0"),
        ("alphas", [0.1, -1], "Each of alphas"),
        ("alphas", [0], "at least one strength"),
        ("layer_factors", (1, 1, 1), "3 values for 2 layers"),
        ("learning_rate", 0, "above 0"),
        ("tol", np.nan, "finite"),
        ("n_folds", 1, "at least 2"),
        ("penalty", "l3", "one of 'l1'"),
    ],
)
def test_a_bad_parameter_is_named(fitted, option, value, cause):
    with pytest.raises(InputError, match=cause) as error:
        LassoPathSelector(**{option: value}).fit(*fitted[1:])
    assert error.value.option == option


def test_table_7_measures():
    assert compare_rankings([1, 2, 3, 4, 5], [3, 5, 2, 1, 4], top=3) == (2, 1.5)


def test_plots_draw_the_path(fitted):
    selector = fitted[0]
    line = plot_errors(selector).axes[0].containers[1].lines[0]
    np.testing.assert_allclose(line.get_ydata().astype(float), selector.errors_["validation_error"].iloc[1:])
    for plot, expected in (plot_log_magnitudes, np.log10(selector.magnitudes_[0, 7])), (plot_normalised_magnitudes, 1):
        line = plot(selector).axes[0].lines[1]
        assert (line.get_label(), line.get_ydata()[0]) == ("x7", pytest.approx(expected))
