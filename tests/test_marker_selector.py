"""The default selector as a whole. Its parts are tested in test_search.py."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markersift import InputError, MarkerSelector
from markersift.datasets import KINDS, make_noda, make_problem
from markersift.methods.panel.distillation import Distillation
from markersift.preprocess import ColumnPreparer

Selector = partial(MarkerSelector, random_state=0, n_jobs=1)

# On pure noise, the false discovery rate is the share of runs that select anything. A true rate of 20% stays within
# this many alarms 2% of the time, and one of 15% does so 39% of the time. The stated 10% exceeds it 3% of the time.
NULL_RUNS = 200
MOST_ALARMS = 28

KNOWN_WEAKNESS = pytest.mark.xfail(reason="A pair of zero-heavy counts is not found reliably.", strict=False)


def chosen(selector):
    return set(selector.get_support(indices=True))


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=KNOWN_WEAKNESS) if kind == "zero-heavy" else kind for kind in KINDS]
)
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


def test_weak_effects_behind_a_strong_fold_are_found():
    found = []
    for seed in range(4):
        X, y, true = make_problem("folded", n_features=200, random_state=seed)
        found.append(Selector().fit(X, y).get_support()[true])
    assert np.mean(found) >= 0.9


def test_a_pair_is_found_through_missing_values():
    X, y, true = make_problem("quadrants", n_features=100, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[:, max(set(range(100)) - set(true))] = np.nan
    assert Selector().fit(X, y).interactions_[0] == tuple(sorted(true))


def correlated_noise(random):
    X = random.normal(size=(80, 20))
    X += 2 * X[:, :4].repeat(5, 1)
    return X, np.arange(80) < 40, None


def skewed_noise(random):
    X = np.exp(2 * random.normal(size=(120, 20)))
    X[random.random(X.shape) > 0.15] = 0
    return X, np.arange(120) < 12, None


def grouped_noise(random):
    groups = np.arange(120) // 6
    X = random.normal(size=(20, 20))[groups] + 0.2 * random.normal(size=(120, 20))
    return X, groups < 10, groups


def prepared_censored_noise(random):
    """Intensities under a detection limit. Many are seen in about half the samples, where the filter looks at y."""
    y = np.arange(60) < 24
    log_intensities = 10 + np.linspace(-0.5, 1.5, 30) + random.normal(size=(60, 30))
    X = np.where(log_intensities > 10, np.exp(log_intensities), np.nan)
    return ColumnPreparer().fit_transform(X, y), y, None


@pytest.mark.parametrize("make", [correlated_noise, skewed_noise, grouped_noise, prepared_censored_noise])
def test_noise_is_seldom_selected(make):
    counts = [Selector().fit(*make(np.random.default_rng(seed))).n_selected_ for seed in range(NULL_RUNS)]
    assert np.count_nonzero(counts) <= MOST_ALARMS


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


def test_pairing_reveals_an_effect_that_is_small_beside_the_differences_between_subjects():
    groups = np.arange(120) // 2
    y = np.arange(120) % 2
    found = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = 3 * random.normal(size=(60, 50))[groups] + random.normal(size=(120, 50))
        # Without the pairs this is a z of about 2.2, where one feature of 50 needs 3.3.
        X[:, 7] += 1.3 * y
        found.append(7 in chosen(Selector().fit(X, y, groups)))
    assert np.mean(found) >= 0.8


def test_past_the_limit_the_result_says_which_pairs_were_scanned(monkeypatch):
    monkeypatch.setattr("markersift.methods.search.wide_scans.PAIRS_A_FEATURE", 5)
    X, y, true = make_problem("quadrants", n_features=900, random_state=0)
    limited, whole = Selector().fit(X, y), Selector(scan_all_pairs=True).fit(X, y)
    assert (limited.fully_paired_.sum(), whole.fully_paired_.sum()) == (5, 900)
    assert (limited.interactions_, whole.interactions_) == ([], [tuple(sorted(true))])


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
    assert not np.any((selector.q_values_ < 0) | (selector.q_values_ > 1))
    assert [members[0] for members in selector.marker_sets_] == list(
        selector.ranking_.argsort()[: selector.n_selected_]
    )
    assert np.array_equal(selector.get_support(), selector.q_values_ <= 0.1)


@pytest.mark.parametrize("fdr", [0, 1, "low"])
def test_a_bad_rate_is_named(fdr):
    with pytest.raises(InputError, match="fdr") as error:
        Selector(fdr=fdr).fit(*make_problem("xor", 50, 5)[:2])
    assert error.value.option == "fdr"


def test_a_product_that_dominates_a_numeric_outcome_is_found():
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(250, 13))
        assert Selector().fit(X[:, :12], X[:, :3].prod(1) + X[:, 12] / 3).interactions_[:1] == [(0, 1, 2)]


@pytest.mark.parametrize("classes", [2, 4])
def test_near_misses_have_q_values_of_their_own_that_allow_for_replicates(classes):
    """Counted as independent, the replicates would put many features below the rate."""
    random = np.random.default_rng(0)
    subjects = np.arange(40).repeat(5)
    y = subjects % classes
    X = random.normal(size=(40, 200))[subjects] + 0.1 * random.normal(size=(200, 200))
    X[:, :20] += np.outer(y / y.std(), np.linspace(0.2, 0.8, 20))
    selector = Selector().fit(X, y, subjects)
    others = selector.q_values_[~selector.get_support()]
    assert others.min() > 0.101
    assert (others < 1).any()


def test_a_counts_panel_is_told_where_the_gaps_are(monkeypatch):
    passed = []

    def spy(*arguments, gaps=None):
        passed.append(gaps)
        return Distillation(*arguments, gaps=gaps)

    monkeypatch.setattr("markersift.selectors.marker.Distillation", spy)
    X = np.random.default_rng(0).normal(size=(60, 10))
    X[::3, 4] = np.nan
    Selector(3).fit(X, np.arange(60) % 2)
    assert np.array_equal(passed[0], np.isnan(X))


def test_a_missing_date_among_the_covariates_is_a_gap_as_a_missing_number_is():
    random = np.random.default_rng(0)
    days = random.uniform(0, 100, 300)
    X = random.normal(size=(300, 20))
    y = days / 20 + random.normal(size=300)
    days[:30] = np.nan
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    by_date, by_number = (Selector().fit(X, y, covariates=one).feature_importances_ for one in (dates, days))
    np.testing.assert_allclose(by_date, by_number, atol=1e-4)
    with pytest.raises(InputError, match="values themselves"):
        MarkerSelector().fit(X, y, covariates="age")
