"""The parts of the default method's search."""

import numpy as np
import pytest
import torch
from scipy.linalg import hadamard
from scipy.stats import hypergeom, norm

from markersift.datasets import make_problem
from markersift.methods.search import shares
from markersift.methods.search.discoveries import q_values
from markersift.methods.search.evidence import design_effect, exact_z
from markersift.methods.search.features import Features
from markersift.methods.search.neighbours import Neighbours
from markersift.methods.search.network_correction import correct_with_network
from markersift.methods.search.scans import ScanResult
from markersift.methods.search.score_tests import Candidates
from markersift.methods.search.search import SearchSettings, search
from markersift.methods.search.terms import as_terms
from markersift.methods.search.working_set import Family, WorkingSet
from markersift.network.standard_scores import standardised
from markersift.progress import silent
from markersift.selectors.checks import design_of

CPU = torch.device("cpu")
SAMPLES = 1024
# Six columns of ±1. Any two, and the product of any two, are exactly uncorrelated.
ORTHOGONAL = hadamard(SAMPLES)[:, [1, 2, 4, 8, 16, 32]].astype(float)
TESTS = 100


def empty_working_set():
    return WorkingSet(Features(ORTHOGONAL, CPU), design_of(np.arange(SAMPLES) % 2), fdr=0.1)


def planted(terms, expected_false_positives):
    """A family and a residual in which each term has the z that chance gives so often in `TESTS` tests."""
    z = norm.isf(np.array(expected_false_positives) / (2 * TESTS))
    columns = np.array([ORTHOGONAL[:, term].prod(1) for term in terms])
    correlations = z / SAMPLES**0.5
    noise = np.random.default_rng(0).normal(size=SAMPLES)
    noise -= noise.mean() + (columns @ noise / SAMPLES) @ columns
    residual = correlations @ columns + noise / noise.std() * np.sqrt(1 - np.square(correlations).sum())
    # Fifty terms with half of the error rate count as a hundred tests.
    scan = ScanResult(as_terms(torch.tensor(terms)), torch.as_tensor(z), tried=TESTS // 2)
    return [Family(scan, share=0.5)], torch.as_tensor(residual[None]).float()


def test_admission_steps_up_past_a_term_that_fails_its_own_limit():
    # The limits are 0.1, 0.2, 0.3 and 0.4.
    working = empty_working_set()
    assert working.admit(*planted([[3], [0], [5], [1]], [0.01, 0.22, 0.25, 0.6])) == 3
    assert list(working.discoveries) == [3, 0, 5]
    # The saddlepoint's tail is a little heavier than the normal one.
    assert np.exp(list(working.discoveries.values())) == pytest.approx([0.01, 0.22, 0.25], rel=0.15)
    assert working.columns.numpy() == pytest.approx(ORTHOGONAL[:, [3, 0, 5]].T)


def test_without_a_later_term_to_carry_it_that_term_stays_out():
    working = empty_working_set()
    assert working.admit(*planted([[3], [0], [1]], [0.01, 0.22, 0.6])) == 1


def test_a_pair_counts_as_two_features_both_false_and_discovered():
    working = empty_working_set()
    assert working.admit(*planted([[2, 4]], [0.07])) == 1
    assert np.exp([working.discoveries[2], working.discoveries[4]]) == pytest.approx([0.14, 0.14], rel=0.15)


def test_an_opposite_residual_doubles_the_tests_and_the_same_one_adds_none():
    working = empty_working_set()
    scans, residual = planted([[0]], [0.07])
    working.admit([], -residual)
    assert working.admit(scans, residual) == 0
    working.admit(scans, residual)
    assert working.effective_rescans == 2
    assert empty_working_set().admit(scans, residual) == 1


def test_q_values_by_hand():
    admitted = {3: np.log(0.01), 0: np.log(0.22), 5: np.log(0.27)}
    log_expected = np.log([12, 0.48, 2.4, 12, 12, 12])
    # The features that were not admitted come fourth to sixth in the list.
    assert q_values(admitted, log_expected, 0.1) == pytest.approx([0.09, 0.48 / 4, 2.4 / 5, 0.01, 1, 0.09])


def test_a_feature_that_passes_without_being_admitted_has_no_q_value():
    q = q_values({0: np.log(0.05)}, np.log([9, 0.001, 1.5]), 0.1)
    assert q == pytest.approx([0.05, np.nan, 0.5], nan_ok=True)


def test_the_families_shares_of_the_error_rate_sum_to_one():
    assert sum(value for name, value in vars(shares).items() if name.endswith("_SHARE")) == pytest.approx(1)


def test_the_tail_is_near_the_exact_one_where_the_normal_tail_is_wildly_off():
    # Five of 12 nonzero values fall among 15 cases of 300.
    samples = torch.arange(300)[None]
    column = standardised((samples < 12).float())
    cases = standardised((abs(samples - 14) < 8).float())
    correlation = (column * cases).mean(1)
    exact = hypergeom.sf(4, 300, 15, 12)
    z = exact_z(column, cases, torch.tensor([0]), correlation, torch.tensor([False]))
    assert 0.5 < norm.sf(z.item()) / exact < 10
    assert norm.sf(correlation.item() * 300**0.5) < exact / 1e4


def test_a_products_tail_is_near_that_of_permuting_the_classes():
    random = np.random.default_rng(0)
    column = standardised(torch.tensor(random.normal(size=(3, 200)).prod(0)[None]).float())
    classes = standardised(torch.arange(200)[None] % 2.0)
    permuted = random.permuted(np.tile(classes.numpy(), (200_000, 1)), axis=1) @ column[0].numpy() / 200
    correlation = torch.tensor([np.quantile(np.abs(permuted), 0.999)]).float()
    as_product, as_line = (
        exact_z(column, classes, torch.tensor([0]), correlation, torch.tensor([kind])).item() for kind in (True, False)
    )
    assert 0.0006 < 2 * norm.sf(as_product) < 0.0014
    assert 2 * norm.sf(as_line) > 0.002


def test_exact_replicates_count_once():
    rows = standardised(torch.tensor([[1.0, 5, 2, 9]]).repeat_interleave(3, 1))
    assert design_effect(rows, -rows, torch.arange(12) // 3).item() == pytest.approx(3)


def test_pairs_lower_the_variance_by_their_correlation_down_to_a_quarter():
    residual = torch.tensor([[1.0, -1] * 4] * 2)
    # Within the pairs, the first column has a correlation of 0.5 and the second one of 1.
    columns = torch.tensor([[1.0, 1, -1, -1, 1, 1, 1, -1], [1, 1, -1, -1, 1, 1, -1, -1]])
    assert design_effect(columns, residual, torch.arange(8) // 2).tolist() == [0.5, 0.25]


@pytest.mark.parametrize(("signal", "least", "most"), [(1, 0, 0.2), (0, 0.98, 1.0001)])
def test_the_network_learns_what_a_line_misses_and_does_not_fit_noise(signal, least, most):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 4))
    design = design_of(signal * np.abs(X[:, 0] + X[:, 1]) + 0.2 * random.normal(size=600))
    targets = torch.as_tensor(design.outcome.targets())
    correction = correct_with_network(torch.as_tensor(X.T).float(), torch.zeros(1, 600), targets, design, random)
    assert least < (targets - correction.outputs).square().mean() < most


@pytest.mark.parametrize("use_network", [False, True])
def test_the_search_can_run_without_its_network(use_network):
    X, y, true = make_problem("quadrants", n_features=20, random_state=0)
    random = np.random.default_rng(0)
    unused = random.bit_generator.state
    result = search(X, design_of(y), SearchSettings(use_network=use_network), CPU, random, silent)
    assert result.interactions[0] == tuple(sorted(true))
    # On a table of this size, only the network draws random numbers.
    assert (random.bit_generator.state != unused) == use_network


def test_correlated_candidates_are_neighbours_in_a_small_cohort_too():
    """A standard error that grew with the correlation itself would let a marker's stand-ins in."""
    random = np.random.default_rng(0)
    y = np.arange(50) % 2
    left = []
    for _ in range(40):
        common = random.standard_t(3, 50)
        directions = standardised(torch.tensor(common + random.normal(size=(2, 50)) + 2 * y).float())
        unused = torch.zeros(2, dtype=torch.long)
        candidates = Candidates(unused, directions, directions, unused, unused, unused)
        left.append(Neighbours(candidates, standardised(torch.tensor(y[None]).float()), 50).share_left(1, [0]))
    assert np.mean(np.array(left) < 1) > 0.9
