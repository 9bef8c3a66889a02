"""The scans of pairs and triples, and how far the search takes them."""

from itertools import combinations

import numpy as np
import pytest
import torch

from markersift import Cohort, MarkerSelector, load_study, rank_features, save_study
from markersift.datasets import make_noda
from markersift.methods.search import byte_products, scans, search, wide_scans
from markersift.methods.search.features import Features
from markersift.methods.search.pair_scan import scan_pairs
from markersift.methods.search.terms import DISTANCE, LINE, WITH_DISTANCES
from markersift.methods.search.triple_scan import scan_triples
from markersift.methods.search.views import Views
from markersift.network.standard_scores import standardised

CPU = torch.device("cpu")
ROUNDING = 0.15
"""The most by which rounding to bytes moves a z."""


def noise(samples, features, outputs=1):
    random = np.random.default_rng(0)
    residual = standardised(torch.as_tensor(random.normal(size=(outputs, samples)), dtype=torch.float32))
    return Features(random.normal(size=(samples, features)), CPU), residual


def pure_triple(samples, features):
    """No member, and no pair of them, says anything of the class."""
    X = np.random.default_rng(1).normal(size=(samples, features))
    return X, (X[:, 3] * X[:, 140] * X[:, 271] > 0).astype(int)


def by_family(selector):
    return {one.family: one for one in selector.scanned_}


def test_both_ways_of_multiplying_bytes_are_exact():
    # Sums near 127² × 3,000 are odd numbers that float32 does not have.
    left, right = torch.randint(120, 128, (2, 40, 3000), dtype=torch.int8, generator=torch.Generator().manual_seed(0))
    exact = left.long() @ right.long().T
    assert torch.equal(byte_products._as_floats(left, right).long(), exact)
    assert torch.equal(byte_products.byte_products(left, right).long(), exact)


def test_the_sums_of_a_million_samples_do_not_overflow():
    signs = (torch.arange(1_000_000)[None] % 2 * 2 - 1).float()
    weights, factor = torch.empty((2, *signs.shape), dtype=torch.int8)
    scale = byte_products.weight_bytes(signs.clone(), out=weights)
    byte_products.factor_bytes(signs.clone(), out=factor)
    assert (byte_products.byte_products(weights, factor) * scale).item() == pytest.approx(1e6)


@pytest.mark.parametrize("leading", [600, 300, 40])
@pytest.mark.parametrize("pairings", [((LINE, LINE),), WITH_DISTANCES])
def test_the_blocked_pair_scan_equals_the_plain_product(monkeypatch, leading, pairings):
    monkeypatch.setattr(scans, "_WEIGHT_BYTES", 1)  # Several passes.
    features, residual = noise(300, 600, outputs=2)
    scan = scan_pairs(features, residual, torch.arange(600), leading, 20, pairings)

    factors = torch.cat([features.form(form, slice(None)) for form in (LINE, DISTANCE)])
    z = ((factors * residual[:, None]) @ factors.T).abs().amax(0).numpy() / 300**0.5
    high, low = np.indices(z.shape)
    is_tried = (high > low) & (high % 600 != low % 600) & (np.minimum(high % 600, low % 600) < leading)
    is_tried &= (high < 600) == (pairings != WITH_DISTANCES)
    found = tuple(scan.terms[:, :2].T.numpy())
    assert scan.tried == is_tried.sum()
    assert is_tried[found].all()
    assert len(scan.terms.unique(dim=0)) == 20
    assert scan.rough_z.numpy() == pytest.approx(z[found], abs=ROUNDING)
    assert scan.rough_z.numpy() == pytest.approx(np.sort(z[is_tried])[:-21:-1], abs=ROUNDING)


@pytest.mark.parametrize("count", [3, 4, 71])
def test_the_triple_scan_reaches_every_triple_and_nothing_else(count):
    features, residual = noise(4000, count + 2)
    among = torch.arange(2, count + 2)
    scan = scan_triples(features, residual, among, keep=200_000)
    found = {tuple(sorted(term[:3])) for term in scan.terms.tolist()}
    triples = set(combinations(among.tolist(), 3))
    assert scan.tried == len(triples)
    assert found <= triples
    assert len(triples - found) <= len(triples) // 10_000  # A sum can be exactly zero.


def test_the_triple_scans_z_is_that_of_the_plain_product():
    features, residual = noise(500, 100, outputs=2)
    scan = scan_triples(features, residual, torch.arange(100), keep=50)
    lines = features.form(LINE, scan.terms[:, :3].flatten()).view(50, 3, 1, 500)
    sums = (lines.prod(1) * residual).sum(2).abs()
    # Any member may have been the third, which is not in the length.
    z = (sums[:, None] / (lines * lines.roll(1, 1) * residual).norm(dim=3)).amax(2).T
    assert (z - scan.rough_z).abs().amin(0).max() < 2 * ROUNDING


@pytest.mark.parametrize("samples", [450, 1500])
def test_a_triple_that_no_pair_betrays_is_found(monkeypatch, samples):
    # As among a thousand features: few pairs are extended, and the larger cohort is screened on a part.
    monkeypatch.setattr(wide_scans, "_TRIPLE_MULTIPLICATIONS", 0)
    monkeypatch.setattr(wide_scans, "_ALL_TRIPLE_MULTIPLICATIONS", 3e9)
    selector = MarkerSelector(random_state=0).fit(*pure_triple(samples, 300))
    assert selector.interactions_ == [(3, 140, 271)]
    assert by_family(selector)["triples"] == ("triples", 4_455_100, 4_455_100, None)


def test_once_a_triple_is_found_more_pairs_are_extended(monkeypatch):
    monkeypatch.setattr(wide_scans, "_TRIPLE_MULTIPLICATIONS", 0)
    monkeypatch.setattr(wide_scans, "_ALL_TRIPLE_MULTIPLICATIONS", 0)
    X, y, true = make_noda(900, 400, random_state=1)
    found = []
    for budget in 1e6, 6e9:
        monkeypatch.setattr(wide_scans, "_FURTHER_TRIPLE_MULTIPLICATIONS", budget)
        selector = MarkerSelector(random_state=0).fit(X, y)
        found.append(selector.get_support()[true].sum())
        assert by_family(selector)["triples"].limit == "time"
    assert found[0] < found[1] == 12


def test_pairs_that_are_screened_on_half_of_the_samples_are_tested_on_all(monkeypatch):
    monkeypatch.setattr(wide_scans, "PAIRS_A_FEATURE", 290)
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 600))
    y = (0.25 * X[:, 5] * X[:, 9] + random.normal(size=2000) > 0).astype(int)
    selector = MarkerSelector(random_state=0).fit(X, y)
    assert not selector.fully_paired_.all()
    assert selector.interactions_ == [(5, 9)]


def test_the_report_says_what_was_scanned_and_why_the_search_stopped(tmp_path):
    X, y = pure_triple(40, 1500)
    save_study(rank_features(Cohort(X, y)), tmp_path)
    ranking = load_study(tmp_path)
    assert [(one.family, one.tried, one.limit) for one in ranking.scanned] == [
        ("single features", 1500, None),
        ("curves", 24_000, None),
        ("pairs", 0, "too few samples"),
        ("pairs with a distance", 0, "too few samples"),
        ("triples", 0, "too few samples"),
    ]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert '<td>Pairs</td><td class="n">1,124,250</td><td class="n">none</td><td>Too few samples' in page
    assert "stopped because nothing else that it tried stood out from chance" in page


def test_a_search_that_runs_out_of_scans_says_so(monkeypatch):
    monkeypatch.setattr(wide_scans, "_MOST_PAIR_SCANS", 1)
    X = np.random.default_rng(0).normal(size=(400, 300))
    selector = MarkerSelector(random_state=0).fit(X, X[:, 0] * X[:, 1] > 0)
    assert selector.stop_reason_ == "limit on scans of all pairs"


def test_a_search_that_fills_up_with_lines_does_not_blame_time_for_the_pairs():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 200)) + 3 * y[:, None]
    selector = MarkerSelector(random_state=0).fit(X, y)
    assert selector.stop_reason_ == "the working set is full"
    assert by_family(selector)["pairs"] == ("pairs", 0, 19_900, "the search ended first")


def test_a_tall_table_is_first_scanned_on_a_part_unless_few_samples_are_fitted_badly():
    random = np.random.default_rng(0)
    features = Features(random.normal(size=(13_000, 3)), torch.device("cpu"))
    views = Views(features, random)
    even = standardised(torch.tensor(random.choice([-1.0, 1.0], (1, 13_000))).float())
    assert views.first(even).is_first_look
    assert (views.first(even).features.samples, views.full(even).features.samples) == (6144, 13_000)

    separated = standardised(even * (torch.arange(13_000) < 1000))
    view = views.first(separated)
    assert not view.is_first_look
    assert 950 < view.features.samples <= 1000

    signal = features.add_signals(even)
    look = views.first(even)
    assert torch.allclose(look.features.factors(signal), look.residual, atol=0.05)


def test_a_tall_table_gets_a_network_unless_its_classes_are_already_separated(monkeypatch):
    trained = []
    correct = search.correct_with_network
    monkeypatch.setattr(search, "correct_with_network", lambda *given: trained.append(True) or correct(*given))
    X = np.random.default_rng(0).normal(size=(30_000, 8))
    signal = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3]
    assert MarkerSelector(random_state=0).fit(X, signal > 0).get_support()[:4].all()
    assert not trained
    MarkerSelector(random_state=0).fit(X, signal + 0.1 * X[:, 7] ** 3 * X[:, 6] ** 3)
    assert trained
