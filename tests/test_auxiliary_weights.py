import numpy as np
import pytest
import torch
from torch.testing import assert_close

from markersift import AuxiliaryWeightGate, AuxiliaryWeightSelector, InputError
from markersift.datasets import make_noda
from markersift.methods import auxiliary_weights
from markersift.methods.auxiliary_history import History, ScaledSamples
from markersift.methods.auxiliary_scout import scout
from markersift.methods.auxiliary_setup import AuxiliaryWeightSettings, Setup
from markersift.network.likelihoods.gaussian import Gaussian
from markersift.network.losses import squared_error
from markersift.progress import silent
from markersift.report import plot_accuracy, plot_auxiliary_weights


def test_weights_are_multiplied_by_a_power_of_the_normalised_contributions():
    gate = AuxiliaryWeightGate(3, update_rate=0.5, batches_per_update=2, quantile=1)
    slopes, history = torch.tensor([4.0, -1, 0]), []
    for _ in range(4):
        gate.observe(gate(torch.ones(5, 3)) @ slopes)
        history.append(gate.weights.tolist())
    assert history == [[1, 1, 1], [1, 0.5, 0], [1, 0.5, 0], [1, 0.25, 0]]
    with pytest.raises(InputError, match="once after each forward"):
        gate.observe(slopes)


def test_l1_lowers_the_smaller_weights():
    gate = AuxiliaryWeightGate(2, update_rate=1, batches_per_update=1, quantile=1, l1=0.2)
    gate.add_contributions(torch.tensor([1, 0.16]))
    assert_close(gate.weights, torch.tensor([1, 0.25]))


def test_the_invalidator_opens_as_algorithm_2_says_and_only_in_training():
    gate = AuxiliaryWeightGate(20_000, update_rate=1, batches_per_update=1, quantile=1, invalidator=True)
    gate.add_contributions(torch.tensor([1, 0.04]).repeat(10_000))
    passed = (gate(torch.ones(1, 20_000)) > 0).view(-1, 2).float().mean(0)
    assert_close(passed, torch.special.ndtr(torch.tensor([1, 0.2]) / (2.5 * 0.6)), atol=0.015, rtol=0)
    assert gate.eval()(torch.ones(1, 20_000)).all()


def test_the_invalidator_can_spare_the_largest_weights():
    gate = AuxiliaryWeightGate(20_000, update_rate=1, batches_per_update=1, invalidator=True, spared=0.5)
    gate.add_contributions(torch.tensor([1, 0.04]).repeat(10_000))
    passed = (gate(torch.ones(1, 20_000)) > 0).view(-1, 2).float().mean(0)
    assert passed[0] == 1
    assert passed[1].item() == pytest.approx(0.553, abs=0.015)


@pytest.mark.parametrize("setting", [{"quantile": 2}, {"spared": -1}, {"batches_per_update": 0}])
def test_a_bad_setting_of_the_gate_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        AuxiliaryWeightGate(3, **setting)


def test_the_next_scout_starts_from_the_last_ones_best_even_if_they_were_not_kept(monkeypatch):
    scouts = []

    def recording(setup, known, progress):
        scouts.append((known.tolist(), scout(setup, known, progress)))
        return scouts[-1][1]

    monkeypatch.setattr(auxiliary_weights, "scout", recording)
    monkeypatch.setattr(auxiliary_weights, "KEPT_WEIGHT", 2)
    X = np.random.default_rng(0).normal(size=(200, 31))
    AuxiliaryWeightSelector(n_rounds=2, n_epochs=2, random_state=0).fit(X[:, 1:], X[:, 0])
    (at_first, first), (afterwards, _) = scouts
    assert at_first == []
    assert afterwards == sorted(first.columns[:3].tolist())


def test_the_gate_works_before_a_users_own_network():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        X, gate = torch.randn(400, 20), AuxiliaryWeightGate(20)
        model = torch.nn.Sequential(gate, torch.nn.Linear(20, 32), torch.nn.ReLU(), torch.nn.Linear(32, 3))
    y, optimiser = X[:, [3, 8, 11]].argmax(1), torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(300):
        logits = model(X)
        gate.observe(logits)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, y).backward()
        optimiser.step()
    assert set(gate.weights.topk(3).indices.tolist()) == {3, 8, 11}
    assert gate.weights.median() < 0.5


@pytest.mark.parametrize("invalidator", [False, True])
def test_a_pair_that_acts_only_together_is_found_and_plotted(invalidator):
    X = np.random.default_rng(0).normal(size=(1300, 60))
    y = np.where(X[:, 5] * X[:, 40] > 0, "ill", "well")
    selector = AuxiliaryWeightSelector(invalidator=invalidator, n_rounds=1, random_state=0)
    selector.fit(X[:1000], y[:1000], X_val=X[1000:], y_val=y[1000:])
    assert selector.get_support(indices=True).tolist() == [5, 40]
    assert selector.history_["validation_score"].iloc[-1] > 0.9
    np.testing.assert_array_equal(
        plot_accuracy(selector).axes[0].lines[1].get_ydata(), selector.history_["validation_score"]
    )
    assert {text.get_text() for text in plot_auxiliary_weights(selector).legends[0].texts} == {"x5", "x40"}


def test_a_hundred_rows_of_many_columns_are_stable():
    X = np.random.default_rng(1).normal(size=(100, 200))
    selector = AuxiliaryWeightSelector(random_state=0).fit(X, X[:, :2].sum(1) > 0)
    assert selector.ranking_[:2].max() == 2
    assert np.isfinite(selector.auxiliary_weights_).all()


def test_a_table_too_wide_for_a_scout_is_first_cut_by_covariance():
    X = np.random.default_rng(0).normal(size=(100, 5000))
    selector = AuxiliaryWeightSelector(n_rounds=1, random_state=0).fit(X, X[:, -3:].sum(1) > 0)
    assert selector.history_["inputs"].max() == 400
    assert selector.ranking_[-3:].max() <= 24


def test_a_scout_finds_the_partner_of_a_known_input():
    X = torch.tensor(np.random.default_rng(0).normal(size=(200, 300))).float()
    y = (X[:, 10] * X[:, 30]).sign()
    settings = AuxiliaryWeightSettings(
        hidden=(),
        activation="silu",
        loss=squared_error,
        rounds=1,
        steps=1,
        learning_rate=0.003,
        l1=0,
        weight_l1=0,
        update_rate=0.03,
        batch_size=800,
        batches_per_update=3,
        invalidator=True,
    )
    setup = Setup([ScaledSamples(X, y[None])], 1, settings, np.random.default_rng(0), History(Gaussian(), 200, 800))
    shortlist = scout(setup, torch.tensor([10]), silent).columns.tolist()
    assert shortlist[0] == 30
    assert 10 not in shortlist


def test_the_papers_network_and_loss_are_settings():
    X = np.random.default_rng(0).normal(size=(400, 30))
    paper = {"hidden_layer_sizes": (1000, 100, 100, 100, 100), "activation": "relu", "loss": "softmax-distance"}
    rates = {"update_rate": 0.1, "l1": 1e-5, "weight_l1": 1e-4, "batch_size": 100, "weight_batch_size": 300}
    selector = AuxiliaryWeightSelector(n_rounds=0, n_epochs=15, random_state=0, **paper, **rates).fit(X, X[:, 9] > 0)
    assert selector.ranking_[9] == 1
    assert set(selector.history_["inputs"]) == {30}


def test_a_bad_validation_set_is_named():
    X = np.random.default_rng(0).normal(size=(30, 3))
    selector = AuxiliaryWeightSelector(n_epochs=1)
    for y_val, cause in (None, "or neither"), (X[:5, 0], "different numbers"), (["high"] * 30, "numeric target"):
        with pytest.raises(InputError, match=cause):
            selector.fit(X, X[:, 0], X_val=X, y_val=y_val)


def test_nodas_generator_is_equation_1():
    X, y, true = make_noda(500, 40, random_state=0)
    x = dict(enumerate(X[:, true].T, 1))
    total = (x[1] + 0.5) * (x[2] - 0.4) * (x[3] + 0.3) + (x[4] + 0.25) * (x[5] - 0.15) * (x[6] + 0.05)
    total += (x[7] + 0.3) * (x[8] - 0.2) * (x[9] + 0.1) + (x[10] - 0.2) * (x[11] + 0.1) * x[12]
    assert np.array_equal(y, total < 0)
