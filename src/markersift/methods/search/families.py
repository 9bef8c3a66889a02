"""The families of terms that are scanned, and each one's share of the error rate."""

from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.methods.search.features import Features
from markersift.methods.search.pair_scan import scan_pairs
from markersift.methods.search.scans import ScanResult, line_covariances, scan_curves, scan_partners
from markersift.methods.search.terms import DISTANCE, LINE, MOST_FACTORS, NO_FACTOR, as_terms
from markersift.methods.search.working_set import Family, WorkingSet
from markersift.network.likelihoods.base import Likelihood
from markersift.network.standard_scores import standardised

# These carry the error rate, and must sum to one. How it is divided among them bears only on power.
LINE_SHARE = 0.5
CURVE_SHARE = 0.1
NEAR_MISS_SHARE = 0.1
PARTNER_SHARE = 0.1
PAIR_SHARE = 0.1
DISTANCE_PAIR_SHARE = 0.05
TRIPLE_SHARE = 0.05
# A refinement has a level of its own, which its curves and its products share equally.
_REFINING_SHARE = 0.5

PAIRS_A_FEATURE = 5000
"""Saves time: up to 10,000 features this allows every pair, and beyond that the work grows only linearly."""

# These save time: the scans of all pairs in a search, the terms of a scan that go on to be tested, and the leading
# features whose partners are scanned.
_MOST_PAIR_SCANS = 4
_CANDIDATES = 500
_LEADERS = 12
# These save time. As many pairs get a third member as a fixed number of multiplications allows, within two limits.
# Each term is taken to cost as much besides as 100 more samples would.
_TRIPLE_MULTIPLICATIONS = 1e10
_TERM_OVERHEAD = 100
_FEWEST_EXTENDED_PAIRS = 200
_MOST_EXTENDED_PAIRS = 20_000
# These save time. A scan of more multiplications than this, a few milliseconds' worth, must be within reach: a term
# that explained all of the residual would have to pass by a margin. Real terms explain less, and the rarer kinds less.
_CHEAP_MULTIPLICATIONS = 1e8
_PAIR_MARGIN = 1.1
_DISTANCE_PAIR_MARGIN = 1.4
_TRIPLE_MARGIN = 1.4
# Saves time: a line with a larger mean absolute value than this has about two levels. A uniform one has 0.87.
_TWO_LEVEL_SIZE = 0.9
# Power: the best of a feature's curves has a higher z by chance than its one line, so this is taken off to compare.
_CURVE_DISCOUNT = 1


def _extended_pairs(affordable: float) -> int:
    return int(np.clip(affordable, _FEWEST_EXTENDED_PAIRS, _MOST_EXTENDED_PAIRS))


class FamilyScanner:
    """Scans the families of terms for a working set.

    A `residual` has the shape (outputs, samples). Where a method takes `rows`, it scans on those samples only.

    Attributes
    ----------
    varying : Tensor of shape (varying features,)
        The positions of the features that are not constant. Only those are scanned.
    """

    def __init__(self, features: Features, working: WorkingSet, likelihood: Likelihood, scan_all_pairs: bool) -> None:
        self.varying = torch.as_tensor(np.flatnonzero(features.varies), device=features.device)
        self._features = features
        self._working = working
        self._likelihood = likelihood
        self._scan_all_pairs = scan_all_pairs
        self._pair_scans = 0
        self._pairing_order: Tensor | None = None
        self._fully_paired_count = 0
        self._last_residual: Tensor | None = None
        self._last_line_z = torch.empty(0)

    def line_z(self, residual: Tensor) -> Tensor:
        """Each feature's rough z, of shape (features,). It is computed once for each residual."""
        if residual is not self._last_residual:
            covariances = line_covariances(self._features, residual).abs().amax(1)
            self._last_line_z = covariances * self._features.samples**0.5
            self._last_residual = residual
        return self._last_line_z

    def fully_paired(self) -> NDArray:
        """Mark the features that were tried with every other, in an array of shape (features,)."""
        paired = np.zeros(self._features.count, dtype=bool)
        if self._pairing_order is not None:
            paired[self._pairing_order[: self._fully_paired_count].cpu().numpy()] = True
        return paired

    def scan_lines(self, residual: Tensor) -> list[Family]:
        """Each feature alone."""
        return [Family(self._ranked_lines(residual, _CANDIDATES), LINE_SHARE)]

    def scan_near_admitted_terms(self, residual: Tensor, signals: Tensor, rows: Tensor | None = None) -> list[Family]:
        """Curves, pairs of near misses, and partners for known features, their products and the network's `signals`."""
        features, scanned = self._on_rows(residual, rows)
        families = [Family(scan_curves(features, scanned, self.varying, _CANDIDATES), CURVE_SHARE)]
        # Under the null a pair's score is independent of its members' own, so choosing by those costs no tests.
        # The best 2√p of p features make about 2p pairs, which is a family little larger than the lines.
        near_misses = self._ranked_lines(residual, 2 * int(len(self.varying) ** 0.5)).terms[:, 0]
        if len(near_misses) > 1:
            pairs, _ = scan_pairs(features, scanned, near_misses, len(near_misses), _CANDIDATES)
            families.append(Family(pairs, NEAR_MISS_SHARE))
        if self._working.terms:
            anchors = torch.cat([self._anchors(), signals])
            partners = scan_partners(features, scanned, anchors, self.varying, (LINE, DISTANCE), _CANDIDATES)
            families.append(Family(partners, PARTNER_SHARE))
        return families

    def scan_pairs_and_triples(
        self, residual: Tensor, rows: Tensor | None = None, with_distances: bool = True
    ) -> list[Family]:
        """All pairs, then every feature as the third member of the best pairs, as far as each is within reach."""
        count = len(self.varying)
        if count < 2 or self._pair_scans >= _MOST_PAIR_SCANS:
            return []
        pair_count = count * min((count - 1) / 2, PAIRS_A_FEATURE)
        cost_a_term = (residual.shape[1] + _TERM_OVERHEAD) * len(residual)
        is_due = self._scan_all_pairs or pair_count * cost_a_term <= _CHEAP_MULTIPLICATIONS
        if not (is_due or self._margin(residual, 2, pair_count, PAIR_SHARE) >= _PAIR_MARGIN):
            return self._scan_pairs_within_reach(residual, pair_count)
        with_distances &= is_due or self._margin(residual, 2, pair_count, DISTANCE_PAIR_SHARE) >= _DISTANCE_PAIR_MARGIN
        if rows is None:
            self._pair_scans += 1
        if self._pairing_order is None:
            self._pairing_order, self._fully_paired_count = self._plan_pairs(residual)
        features, scanned = self._on_rows(residual, rows)

        cost_a_pair = count * (features.samples + _TERM_OVERHEAD) * len(scanned)
        extended = _extended_pairs(_TRIPLE_MULTIPLICATIONS / cost_a_pair)
        if self._margin(residual, 3, min(extended, pair_count) * count, TRIPLE_SHARE) < _TRIPLE_MARGIN:
            extended = _extended_pairs(_CHEAP_MULTIPLICATIONS / cost_a_pair)
        pairs, distance_pairs = scan_pairs(
            features,
            scanned,
            self._pairing_order,
            self._fully_paired_count,
            keep=extended,
            keep_distances=_CANDIDATES if with_distances else 0,
        )
        families = [Family(pairs.best(_CANDIDATES), PAIR_SHARE)]
        if distance_pairs is not None:
            families.append(Family(distance_pairs, DISTANCE_PAIR_SHARE))
        if len(pairs.terms):
            triples = scan_partners(features, scanned, pairs.terms, self.varying, (LINE,), _CANDIDATES)
            families.append(Family(triples, TRIPLE_SHARE))
        return families

    def scan_refinements(self, residual: Tensor) -> list[Family]:
        """Curves and products of the leading features that are already discovered."""
        leaders = self._working.leaders(2 * _LEADERS)
        curves = scan_curves(self._features, residual, leaders, _CANDIDATES)
        products = scan_partners(self._features, residual, self._anchors(), leaders, (LINE, DISTANCE), _CANDIDATES)
        return [Family(curves, _REFINING_SHARE), Family(products, _REFINING_SHARE)]

    @cached_property
    def _mean_sizes(self) -> Tensor:
        """Each varying line's mean absolute value: 0.8 for a normal feature, and up to 1 for one that is on or off."""
        sizes = [self._features.form(LINE, block).abs().mean(1) for block in self._features.blocks()]
        return torch.cat(sizes)[self.varying]

    def _margin(self, residual: Tensor, factors: int, tried: float, share: float) -> float:
        """The largest z that a product of typical features could have, over the z that its family must reach."""
        largest_z = self._likelihood.largest_z(residual, float(self._mean_sizes.median()) ** factors)
        return largest_z / self._working.z_to_pass(tried, share, factors, len(residual))

    def _scan_pairs_within_reach(self, residual: Tensor, pair_count: float) -> list[Family]:
        """Where typical pairs could not pass, those of features with two levels still may."""
        typical_margin = self._margin(residual, 2, pair_count, PAIR_SHARE)
        margins = typical_margin * (self._mean_sizes / self._mean_sizes.median()).square()
        within_reach = self.varying[(margins >= 1) & (self._mean_sizes > _TWO_LEVEL_SIZE)]
        if len(within_reach) < 2:
            return []
        pairs, _ = scan_pairs(
            self._features, residual, within_reach, min(len(within_reach), PAIRS_A_FEATURE), _CANDIDATES
        )
        return [Family(pairs, PAIR_SHARE)]

    def _on_rows(self, residual: Tensor, rows: Tensor | None) -> tuple[Features, Tensor]:
        if rows is None:
            return self._features, residual
        return self._features.of_rows(rows), standardised(residual[:, rows])

    def _ranked_lines(self, residual: Tensor, keep: int) -> ScanResult:
        rough_z, order = self.line_z(residual)[self.varying].sort(descending=True, stable=True)
        return ScanResult(as_terms(self.varying[order[:keep]]), rough_z[:keep], len(self.varying))

    def _anchors(self) -> Tensor:
        """Terms whose partners are worth a scan: the leading features' lines, distances and pairs, and known terms."""
        leaders = self._working.leaders(_LEADERS)
        distances = self._features.factor_numbers(DISTANCE, leaders)
        extendable = [term.factors for term in self._working.nonlinear if term.factors[-1] == NO_FACTOR]
        known = torch.tensor(extendable[: 2 * _LEADERS], dtype=torch.long, device=leaders.device).view(-1, MOST_FACTORS)
        anchors = [as_terms(factors) for factors in (leaders, distances, torch.combinations(leaders), known)]
        return torch.cat(anchors).unique(dim=0)

    def _plan_pairs(self, residual: Tensor) -> tuple[Tensor, int]:
        """The varying features in some order, and how many at its head are paired with all the others.

        Past the limit on pairs, those are the features that show most on their own.
        """
        count = len(self.varying)
        # The work grows with the outputs, so from three classes on the limit shrinks.
        most_pairs = count * PAIRS_A_FEATURE / max(1, len(residual) / 2)
        if self._scan_all_pairs or count * (count - 1) / 2 <= most_pairs:
            return self.varying, count
        # The features that are not leading leave half the square of their number unpaired.
        leading = int(count - np.sqrt(max(count**2 - 2 * most_pairs, 0)))
        curves = scan_curves(self._features, residual, self.varying, count)
        curved_features = curves.terms[:, 0] % self._features.count
        priority = self.line_z(residual).scatter_reduce(0, curved_features, curves.rough_z - _CURVE_DISCOUNT, "amax")
        priority[self._working.leaders(leading)] = torch.inf
        order = priority[self.varying].argsort(descending=True, stable=True)
        return self.varying[order], leading
