"""Which of the admitted products may be named as features that act together.

A product helps to predict whenever the outcome is not linear in the features, as when effects that only add up meet a
floor. So a set is named only if a likelihood-ratio test rejects every model in which its members have curves of their
own and add up, on any rising scale of the outcome. After a change here, run benchmarks/interactions.py.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import chi2
from torch import Tensor

from markersift.design import Design
from markersift.methods.search.evidence import design_effect
from markersift.methods.search.features import Features
from markersift.methods.search.score_tests import term_values
from markersift.methods.search.terms import LINE, NO_FACTOR, ScoredTerm, as_terms
from markersift.methods.search.working_set import WorkingSet
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.likelihoods.base import Ordering
from markersift.network.standard_scores import standardised
from markersift.stats import cumulative_link
from markersift.stats.cumulative_link import CumulativeLink, Intervals, LinkFit

ERROR_RATE = 0.1
"""The chance of naming any set whose members only add up is at most this."""

# Carries the error rate. Bonferroni's rule is applied at half of it, because the χ² tail is only approximate for a
# model with a free link.
_LEVEL = ERROR_RATE / 2

# Saves time: a product may have entered only to stand in for terms that came later. It is tested only if it keeps
# this z beside all the others. Its features stay discovered either way.
_STILL_NEEDED_Z = 2.5
# Only orders the products that have no area on the path.
_TIE_BREAK_WEIGHT = 1e-12
# These save time: the sets that are tested, the pairs of classes for each, and the features that get curves although
# they are in no product.
_MOST_SETS = 24
_MOST_ORDERINGS = 3
_MOST_CURVED_FEATURES = 16
# These save time. A table with over twice the first number of samples is first tested on so many, which is enough for
# a strong interaction. No test uses more than the second number.
_FIRST_LOOK_SAMPLES = 2000
_MOST_SAMPLES = 20_000
# Carries the error rate: a feature's own curve is a cubic spline with knots at these standard scores.
_SPLINE_KNOTS = (-0.7, 0.7)
# A direction of a spline with less of its variance than this is only rounding, as when a feature has few values.
_LEAST_SPLINE_SHARE = 1e-5
# These keep coefficients finite where classes separate. Curves are held back more, or in a small cohort they would fit
# the noise. Much more than this would leave real curves to the products, and so carries the error rate.
_RIDGE = 0.1
_SPLINE_RIDGE = 2.0
# Each factor of a product may be a line or a distance.
_FORMS_A_FACTOR = 2
_NOISES = (
    cumulative_link.logistic,
    cumulative_link.normal,
    cumulative_link.smallest_extreme,
    cumulative_link.largest_extreme,
)

Members = tuple[int, ...]


class _Columns(NamedTuple):
    """The full model's `values` (columns, samples) and `ridge` (columns,), and the features in each column."""

    values: NDArray
    ridge: NDArray
    members: list[Members]

    def of_set(self, members: Members) -> NDArray:
        """Mark the products of just these features."""
        return np.array([one == members for one in self.members])


def _members(term: ScoredTerm) -> Members:
    return tuple(sorted(term.members))


def _has_no_signal(term: ScoredTerm) -> bool:
    """A network's signal was fitted to the outcome, and may hold any product, so it has no place in a test."""
    return len(term.members) == sum(factor != NO_FACTOR for factor in term.factors)


def _candidates(working: WorkingSet, areas: NDArray, final_z: NDArray) -> list[Members]:
    """The products' sets of features, strongest first."""
    nonlinear_z = final_z[[not term.is_linear for term in working.terms]]
    strengths: dict[Members, float] = {}
    for term, area, z in zip(working.nonlinear, areas, nonlinear_z, strict=True):
        if len(term.members) > 1 and z > _STILL_NEEDED_Z and _has_no_signal(term):
            members = _members(term)
            strengths[members] = strengths.get(members, 0) + area**2 + _TIE_BREAK_WEIGHT * term.z
    return sorted(strengths, key=lambda members: -strengths[members])


def _spline(line: NDArray) -> NDArray:
    """Uncorrelated, standardised rows that span a standardised line's cubic spline, without the line itself."""
    basis = np.array([line**2, line**3, *((line - knot).clip(0) ** 3 for knot in _SPLINE_KNOTS)])
    size = np.square(basis).sum(1).max()
    basis -= basis.mean(1, keepdims=True)
    basis -= np.outer(basis @ line, line) / len(line)
    _, lengths, directions = np.linalg.svd(basis, full_matrices=False)
    return directions[lengths**2 > _LEAST_SPLINE_SHARE * size] * len(line) ** 0.5


def _full_model(features: Features, working: WorkingSet, sets: list[Members], rows: Tensor) -> _Columns:
    """On some `rows`: the fixed terms, each discovery's line and spline, the admitted terms, and parts of `sets`."""
    kept = [row for row, term in enumerate(working.terms) if not term.is_linear and _has_no_signal(term)]
    discovered = torch.tensor(list(working.discoveries), device=features.device)
    blocks = [working.columns[kept], working.fixed, features.form(LINE, discovered)]
    members = [_members(working.terms[row]) for row in kept] + [()] * (len(working.fixed) + len(discovered))
    # Three features act together only if their pairs do not explain it.
    parts = {part for one in sets for size in range(2, len(one)) for part in combinations(one, size)}
    for part in sorted(parts - set(members)):
        _, product, _ = term_values(features, as_terms(torch.tensor([part], device=features.device)))
        blocks.append(product)
        members.append(part)
    values = torch.cat([block[:, rows] for block in blocks]).double().cpu().numpy()

    curved = sorted(set(working.leaders(_MOST_CURVED_FEATURES).tolist()).union(*sets))
    lines = features.form(LINE, torch.tensor(curved, device=features.device))
    splines = np.vstack([_spline(line) for line in standardised(lines[:, rows].double()).cpu().numpy()])
    ridge = np.r_[np.full(len(values), _RIDGE), np.full(len(splines), _SPLINE_RIDGE)]
    return _Columns(np.vstack([values, splines]), ridge, members + [()] * len(splines))


class _AdditivityTest:
    """Tests sets on one `ordering` of the samples. The full model is fitted once for all of them."""

    def __init__(self, columns: _Columns, ordering: Ordering, subjects: NDArray) -> None:
        self._columns = columns
        self._rows = ordering.rows
        self._intervals = Intervals.of(ordering.values, ordering.is_exact)
        self._subjects = torch.as_tensor(subjects[ordering.rows])
        self._full_fits: dict[tuple[cumulative_link.Noise, bool], LinkFit] = {}

    def promise(self, members: Members) -> float:
        """About the z² of a set's products with the order, to choose among pairs of classes."""
        order = standardised(torch.as_tensor(self._intervals.lower).double())
        return float((self._products(members) @ order).square().sum() / len(order))

    def log_p(self, members: Members, are_two_level: bool) -> float:
        """The logarithm of the p-value of a set's products."""
        if not self._intervals.n_cuts:
            return 0.0
        # A free link could fit any four means that do not cross. For such features, an outcome of more than two levels
        # has other evidence, in how far the groups overlap. That depends on the noise, so each usual kind is tried.
        if are_two_level and self._intervals.n_cuts > 1:
            models = [(noise, False) for noise in _NOISES]
        else:
            models = [(cumulative_link.logistic, True)]
        is_tested = self._columns.of_set(members)
        fits = [self._fit_with_and_without(is_tested, *model) for model in models]
        full, additive = (max(side, key=lambda fit: fit.log_likelihood) for side in zip(*fits, strict=True))

        products = self._products(members)
        residuals = standardised(torch.as_tensor(additive.residuals)).expand_as(products)
        inflation = max(float(design_effect(products, residuals, self._subjects).max()), 1)
        statistic = 2 * (full.log_likelihood - additive.log_likelihood) / inflation
        return float(chi2.logsf(statistic, is_tested.sum()))

    def _products(self, members: Members) -> Tensor:
        return standardised(torch.as_tensor(self._columns.values[self._columns.of_set(members)][:, self._rows]))

    def _fit_with_and_without(
        self, is_tested: NDArray, noise: cumulative_link.Noise, has_free_link: bool
    ) -> tuple[LinkFit, LinkFit]:
        values = self._columns.values.take(self._rows, axis=1)
        values -= values.mean(1, keepdims=True)
        ridge = self._columns.ridge
        model = CumulativeLink(self._intervals, noise, has_free_link)
        if (noise, has_free_link) not in self._full_fits:
            self._full_fits[noise, has_free_link] = model.fit(values, ridge)
        full = self._full_fits[noise, has_free_link]
        start = np.delete(full.parameters, np.flatnonzero(is_tested))
        return full, model.fit(values[~is_tested], ridge[~is_tested], start, full.log_likelihood)


def _log_tests(working: WorkingSet, members: Members) -> float:
    """The logarithm of the tests that were made to find a set's products, over their share of the error rate."""
    log_tests = [term.log_tests for term in working.nonlinear if _members(term) == members]
    # Each later product of the same features was one choice among their forms.
    return log_tests[0] + (len(log_tests) - 1) * len(members) * np.log(_FORMS_A_FACTOR)


def _looks(samples: int, random: np.random.Generator) -> list[NDArray]:
    """The samples to test on, in turn."""
    if samples <= 2 * _FIRST_LOOK_SAMPLES:
        return [np.arange(samples)]
    shuffled = random.permutation(samples)
    return [np.sort(shuffled[:size]) for size in (_FIRST_LOOK_SAMPLES, _MOST_SAMPLES)]


def _most_promising(tests: list[_AdditivityTest], members: Members) -> list[_AdditivityTest]:
    return sorted(tests, key=lambda test: -test.promise(members))[:_MOST_ORDERINGS]


def _has_two_levels(column: NDArray) -> bool:
    return len(np.unique(column[~np.isnan(column)])) == 2


def interactions(
    X: NDArray,
    features: Features,
    working: WorkingSet,
    design: Design,
    areas: NDArray,
    final_z: NDArray,
    random: np.random.Generator,
) -> list[Members]:
    """The sets of features that act together, strongest first, without those that a stronger one contains.

    Parameters
    ----------
    X : ndarray of shape (samples, features)
    features : Features
    working : WorkingSet
    design : Design
        With more than two classes, a set acts together if it does so between any two of them.
    areas : ndarray of shape (nonlinear terms,)
        Each one's importance.
    final_z : ndarray of shape (terms,)
        Each term's z beside all the others.
    random : Generator
        It picks the samples that are tested in a tall table.
    """
    candidates = _candidates(working, areas, final_z)[:_MOST_SETS]
    if not candidates:
        return []
    likelihood = LIKELIHOODS[design.outcome.likelihood]
    looks = _looks(features.samples, random)
    orderings = [likelihood.orderings(design.outcome.targets()[:, rows]) for rows in looks]
    log_level = np.log(_LEVEL / max(sum(map(len, orderings)), 1))

    @cache  # A second look is seldom needed.
    def tests_of(look: int) -> list[_AdditivityTest]:
        rows = looks[look]
        columns = _full_model(features, working, candidates, torch.as_tensor(rows, device=features.device))
        return [_AdditivityTest(columns, ordering, design.subjects[rows]) for ordering in orderings[look]]

    named: list[Members] = []
    for members in candidates:
        if any(set(members) <= set(stronger) for stronger in named):
            continue
        log_limit = log_level - _log_tests(working, members)
        are_two_level = all(_has_two_levels(X[:, member]) for member in members)
        tests = (test for look in range(len(looks)) for test in _most_promising(tests_of(look), members))
        if any(test.log_p(members, are_two_level) <= log_limit for test in tests):
            named.append(members)
    return named
