from functools import partial
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom, norm

from markersift import InputError, MarkerSelector
from markersift.datasets import KINDS, make_noda, make_problem
from markersift.methods.search.evidence import design_effect, saddlepoint_z
from markersift.methods.search.features import LINE, SIZE, Features, standardised
from markersift.methods.search.scans import scan_pairs
from markersift.methods.search.search import Settings

Selector = partial(MarkerSelector, random_state=0, n_jobs=1)


def chosen(selector):
    return set(selector.get_support(indices=True))


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"zero-heavy"}))
def test_true_features_come_first(kind):
    X, y, true = make_problem(kind, n_features=100, random_state=5)
    assert chosen(Selector(len(true)).fit(X, y)) == set(true)


@pytest.mark.parametrize("samples", [3000, 13_000])
def test_nodas_triples_are_named(samples):
    X, y, true = make_noda(samples, 200, random_state=5)
    selector = Selector().fit(X, y)
    assert set(selector.interactions_[:4]) == set(map(tuple, np.sort(true.reshape(4, 3))))
    assert selector.ranking_[true].max() == 12
    assert np.array_equal(selector.get_support(), selector.q_values_ <= 0.1)
    assert not hasattr(selector.set_params(n_features_to_select=3).fit(X[:200], y[:200]), "q_values_")


def test_the_network_finds_what_the_scan_alone_misses(monkeypatch):
    X, y, true = make_problem("folded", n_features=200, random_state=1)
    assert set(true) <= chosen(Selector().fit(X, y))
    monkeypatch.setattr("markersift.selectors.marker.Settings", partial(Settings, network=False))
    assert not set(true) <= chosen(Selector().fit(X, y))


def test_a_pair_is_found_through_missing_values():
    X, y, true = make_problem("quadrants", n_features=100, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[:, max(set(range(100)) - set(true))] = np.nan
    assert Selector().fit(X, y).interactions_[0] == tuple(sorted(true))


@pytest.mark.parametrize("kind", ["correlated", "skewed", "grouped"])
def test_noise_is_seldom_selected(kind):
    alarms = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        X, y, groups = random.normal(size=(120, 60)), np.arange(120) < 60, None
        if kind == "correlated":
            X += 2 * X[:, :6].repeat(10, 1)
        elif kind == "skewed":
            X, y = np.exp(2 * X) * (random.random(X.shape) < 0.15), np.arange(120) < 12
        else:
            groups = np.arange(120) // 6
            X = X[groups] + 0.2 * random.normal(size=X.shape)
        alarms += Selector().fit(X, y, groups).n_selected_ > 0
    assert alarms <= 6


def test_error_rate_and_power_with_signal():
    false, found = [], []
    for seed in range(30):
        X, y = np.random.default_rng(seed).normal(size=(100, 200)), np.arange(100) % 2
        X[:, :8] += 1.1 * y[:, None]
        support = Selector().fit(X, y).get_support()
        false.append(support[8:].sum() / max(support.sum(), 1))
        found.append(support[:8].mean())
    assert np.mean(false) < 0.12
    assert np.mean(found) > 0.9


def test_a_markers_neighbours_are_not_selected_with_it():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 50))
    X[:, 1:6] += X[:, :1]
    assert chosen(Selector().fit(X, X[:, 0] + random.normal(size=400))) & set(range(6)) == {0}


def test_a_paired_design_gains_from_its_groups():
    random = np.random.default_rng(0)
    groups, y = np.arange(120) // 2, np.arange(120) % 2
    X = 3 * random.normal(size=(60, 50))[groups] + random.normal(size=(120, 50))
    X[:, 7] += 1.3 * y
    assert (chosen(Selector().fit(X, y, groups)), chosen(Selector().fit(X, y))) == ({7}, set())


def test_past_the_limit_the_result_says_which_pairs_were_scanned(monkeypatch):
    monkeypatch.setattr("markersift.methods.search.search.PAIRS_A_FEATURE", 5)
    X, y, true = make_problem("quadrants", n_features=900, random_state=0)
    limited, whole = Selector().fit(X, y), Selector(scan_all_pairs=True).fit(X, y)
    assert (limited.fully_paired_.sum(), whole.fully_paired_.sum()) == (5, 900)
    assert (limited.interactions_, whole.interactions_) == ([], [tuple(sorted(true))])


@pytest.mark.parametrize("leading", [300, 40])
def test_the_blocked_pair_scan_equals_the_plain_product(leading):
    random = np.random.default_rng(0)
    features = Features(random.normal(size=(2100, 300)), torch.device("cpu"))
    residual = standardised(torch.as_tensor(random.normal(size=(2, 2100)), dtype=torch.float32))
    lines, sized = scan_pairs(features, residual, torch.arange(300), leading, 20, 20)
    forms = torch.cat([features.form(form, slice(None)) for form in (LINE, SIZE)])
    z = ((forms * residual[:, None]) @ forms.T).abs().amax(0).numpy() / 2100**0.5
    pairs = [(b, a) for a, b in combinations(range(600), 2) if a % 300 != b % 300 and min(a % 300, b % 300) < leading]
    for found, own in (lines, [p for p in pairs if p[0] < 300]), (sized, [p for p in pairs if p[0] >= 300]):
        assert found.tried == len(own)
        assert set(map(tuple, found.terms[:, :2].tolist())) == set(sorted(own, key=lambda pair: -z[pair])[:20])


def test_the_tail_is_near_the_exact_one_where_the_normal_tail_is_wildly_off():
    # Five of 12 nonzero values fall among 15 cases of 300.
    column, cases = (
        standardised((torch.arange(300)[None] < 12).float()),
        standardised((abs(torch.arange(300)[None] - 14) < 8).float()),
    )
    correlation = (column * cases).mean(1)
    exact = hypergeom.sf(4, 300, 15, 12)
    assert 0.5 < norm.sf(saddlepoint_z(column, cases, correlation).item()) / exact < 10
    assert norm.sf(correlation.item() * 300**0.5) < exact / 1e4


def test_exact_replicates_count_once():
    rows = standardised(torch.tensor([[1.0, 5, 2, 9]]).repeat_interleave(3, 1))
    assert design_effect(rows, -rows, torch.arange(12) // 3).item() == pytest.approx(3)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(8, 60), st.integers(1, 12), st.sampled_from([2, 3, 0]), st.booleans(), st.integers(0, 99))
def test_any_awkward_table_gets_a_whole_ranking(rows, columns, classes, exact, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) * 10.0 ** random.integers(-60, 60, columns)
    X[:, 1::3] = X[:, 1::3] > 0
    X[:, 2::4] = X[:, :1]
    X[:, 3::4] = np.where(random.random((rows, 1)) < 0.8, np.nan, X[:, 3::4])
    signal = X[:, 0] / X[:, 0].std() if exact else random.normal(size=rows)
    selector = Selector().fit(X, signal.argsort().argsort() * classes // rows if classes else signal)
    assert sorted(selector.ranking_) == list(range(1, columns + 1))
    assert np.all((selector.feature_importances_ >= 0) & np.isfinite(selector.feature_importances_))
    assert np.all((selector.q_values_ >= 0) & (selector.q_values_ <= 1))
    assert np.array_equal(selector.get_support(), selector.q_values_ <= 0.1)


@pytest.mark.parametrize("fdr", [0, 1, "low"])
def test_a_bad_rate_is_named(fdr):
    with pytest.raises(InputError, match="fdr"):
        Selector(fdr=fdr).fit(*make_problem("xor", 50, 5)[:2])


def test_a_product_that_dominates_a_numeric_outcome_is_found():
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(250, 13))
        assert Selector().fit(X[:, :12], X[:, :3].prod(1) + X[:, 12] / 3).interactions_[:1] == [(0, 1, 2)]
