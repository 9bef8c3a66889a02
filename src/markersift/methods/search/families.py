"""The cheap families of terms: lines, curves, and the products of features that already show."""

import torch
from torch import Tensor

from markersift.methods.search.coverage import CURVES, LINES, Coverage
from markersift.methods.search.features import Features
from markersift.methods.search.pair_scan import scan_pairs
from markersift.methods.search.scans import ScanResult, line_covariances, scan_curves, scan_partners
from markersift.methods.search.shares import CURVE_SHARE, LINE_SHARE, NEAR_MISS_SHARE, PARTNER_SHARE
from markersift.methods.search.terms import DISTANCE, LINE, MOST_FACTORS, NO_FACTOR, as_terms
from markersift.methods.search.views import View
from markersift.methods.search.working_set import Family, WorkingSet

CANDIDATES = 500
"""Saves time: so many terms of a scan go on to be tested."""

# Saves time: the leading features whose partners are scanned.
_LEADERS = 12
# A refinement has a level of its own, which its curves and its products share equally.
_REFINING_SHARE = 0.5
# Power: the best of a feature's curves has a higher z by chance than its one line, so this is taken off to compare.
_CURVE_DISCOUNT = 1


class FamilyScanner:
    """Scans the families of terms for a working set. A `residual` has the shape (outputs, samples)."""

    def __init__(self, features: Features, working: WorkingSet, coverage: Coverage) -> None:
        self._varying = features.varying
        self._coverage = coverage
        self._features = features
        self._working = working
        self._last_residual: Tensor | None = None
        self._last_line_z = torch.empty(0)

    def line_z(self, residual: Tensor) -> Tensor:
        """Each feature's rough z, of shape (features,). It is computed once for each residual."""
        if residual is not self._last_residual:
            covariances = line_covariances(self._features, residual).abs().amax(1)
            self._last_line_z = covariances * self._features.samples**0.5
            self._last_residual = residual
        return self._last_line_z

    def by_promise(self, residual: Tensor) -> Tensor:
        """The varying features: the discovered ones, and then those that show most on their own."""
        curves = scan_curves(self._features, residual, self._varying, len(self._varying))
        curved_features = curves.terms[:, 0] % self._features.count
        priority = self.line_z(residual).scatter_reduce(0, curved_features, curves.rough_z - _CURVE_DISCOUNT, "amax")
        priority[self._working.leaders(len(self._varying))] = torch.inf
        return self._varying[priority[self._varying].argsort(descending=True, stable=True)]

    def scan_lines(self, residual: Tensor) -> list[Family]:
        """Each feature alone."""
        self._coverage.note(LINES, len(self._varying))
        return [Family(self._ranked_lines(residual, CANDIDATES), LINE_SHARE)]

    def scan_near_admitted_terms(self, residual: Tensor, view: View, signals: Tensor) -> list[Family]:
        """Curves, pairs of near misses, and partners for known features, their products and the network's `signals`."""
        features, scanned, _ = view
        curves = scan_curves(features, scanned, self._varying, CANDIDATES)
        self._coverage.note(CURVES, curves.tried)
        families = [Family(curves, CURVE_SHARE)]
        # Under the null a pair's score is independent of its members' own, so choosing by those costs no tests.
        # The best 2√p of p features make about 2p pairs, which is a family little larger than the lines.
        near_misses = self._ranked_lines(residual, 2 * int(len(self._varying) ** 0.5)).terms[:, 0]
        if len(near_misses) > 1:
            pairs = scan_pairs(features, scanned, near_misses, len(near_misses), CANDIDATES)
            families.append(Family(pairs, NEAR_MISS_SHARE))
        if self._working.terms:
            anchors = torch.cat([self._anchors(), signals])
            partners = scan_partners(features, scanned, anchors, self._varying, (LINE, DISTANCE), CANDIDATES)
            families.append(Family(partners, PARTNER_SHARE))
        return families

    def scan_refinements(self, residual: Tensor) -> list[Family]:
        """Curves and products of the leading features that are already discovered."""
        leaders = self._working.leaders(2 * _LEADERS)
        curves = scan_curves(self._features, residual, leaders, CANDIDATES)
        products = scan_partners(self._features, residual, self._anchors(), leaders, (LINE, DISTANCE), CANDIDATES)
        return [Family(curves, _REFINING_SHARE), Family(products, _REFINING_SHARE)]

    def _ranked_lines(self, residual: Tensor, keep: int) -> ScanResult:
        rough_z, order = self.line_z(residual)[self._varying].sort(descending=True, stable=True)
        return ScanResult(as_terms(self._varying[order[:keep]]), rough_z[:keep], len(self._varying))

    def _anchors(self) -> Tensor:
        """Terms whose partners are worth a scan: the leading features' lines, distances and pairs, and known terms."""
        leaders = self._working.leaders(_LEADERS)
        distances = self._features.factor_numbers(DISTANCE, leaders)
        extendable = [term.factors for term in self._working.nonlinear if term.factors[-1] == NO_FACTOR]
        known = torch.tensor(extendable[: 2 * _LEADERS], dtype=torch.long, device=leaders.device).view(-1, MOST_FACTORS)
        anchors = [as_terms(factors) for factors in (leaders, distances, torch.combinations(leaders), known)]
        return torch.cat(anchors).unique(dim=0)
