"""The dear scans, of all pairs and of triples, and how far each is taken.

The limits count multiplications and not seconds, so every machine scans the same terms. All of them only save time.
"""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import ndtri
from torch import Tensor

from markersift.methods.search.coverage import DISTANCE_PAIRS, PAIRS, TIME, TOO_FEW_SAMPLES, TRIPLES, Coverage
from markersift.methods.search.families import CANDIDATES
from markersift.methods.search.features import Features
from markersift.methods.search.pair_scan import pair_count, scan_pairs
from markersift.methods.search.reach import Reach
from markersift.methods.search.scans import ScanResult, rescored, scan_partners
from markersift.methods.search.shares import DISTANCE_PAIR_SHARE, FURTHER_TRIPLE_SHARE, PAIR_SHARE, TRIPLE_SHARE
from markersift.methods.search.terms import LINE, WITH_DISTANCES
from markersift.methods.search.triple_scan import scan_triples
from markersift.methods.search.views import View
from markersift.methods.search.working_set import Family, WorkingSet
from markersift.network.likelihoods.base import Likelihood

PAIRS_A_FEATURE = 5000
"""Up to 10,000 features this allows every pair, and beyond that the work grows only linearly."""

# Pairs with a distance are three times the work and the rarer kind, so they stop growing at those of 10,000 features.
_MOST_DISTANCE_PAIRS = 5e7
# Each scan after the first follows a find.
_MOST_PAIR_SCANS = 8

# As many of the best pairs get a third member as this many multiplications allow, within two limits. Each term is
# taken to cost as much besides as 100 more samples would.
_TRIPLE_MULTIPLICATIONS = 1e10
_TERM_OVERHEAD = 100
_FEWEST_EXTENDED_PAIRS = 200
_MOST_EXTENDED_PAIRS = 20_000
# Where those bring nothing, all triples are scanned if that takes no more than the first number. Once one triple has
# been found, others are likely, and the second number goes to all of them or to those of many more pairs.
_ALL_TRIPLE_MULTIPLICATIONS = 1.2e11
_FURTHER_TRIPLE_MULTIPLICATIONS = 5e11

# A scan of more multiplications than this, a few milliseconds' worth, must be within reach: a term that explained all
# of the residual would have to pass by a margin. Real terms explain less, and the rarer kinds less.
_CHEAP_MULTIPLICATIONS = 1e8
_PAIR_MARGIN = 1.1
_DISTANCE_PAIR_MARGIN = 1.4
_TRIPLE_MARGIN = 1.4
# A triple that alone decided between two classes would correlate with them at 0.5. All triples are scanned unprompted
# only if one with two thirds of that would pass, which takes about 400 subjects.
_PLAUSIBLE_TRIPLE_CORRELATION = 1 / 3
# Further triples are not worth their time once the model leaves less than this share of the outcome's variance.
_LEAST_UNEXPLAINED = 0.1

# The widest scans are made on a part of the samples, but on no fewer than these. Their best terms are then scored on
# all samples: up to so many terms, and so many values.
_FEWEST_SCREENING_SAMPLES = 512
_MOST_RESCORED = 10_000
_MOST_RESCORED_VALUES = 10_000_000

Scan = Callable[..., ScanResult]
"""Takes `features`, `residual`, `keep` and `least_z`."""


def _extreme_rows(residual: Tensor, count: int) -> Tensor:
    """About `count` samples, with the highest and the lowest residuals. They say most about any term."""
    order = residual.argsort(dim=1, stable=True)
    an_end = max(count // (2 * len(residual)), 1)
    return torch.cat([order[:, :an_end], order[:, -an_end:]], dim=1).unique()


def _screened(scan: Scan, view: View, samples: int, tried: int, wanted: int = CANDIDATES) -> ScanResult:
    """Make a scan of `tried` terms on so many `samples`, and score its best, no fewer than are `wanted`, on all."""
    features, residual, _ = view
    keep = max(min(_MOST_RESCORED_VALUES // features.samples, _MOST_RESCORED), wanted)
    least_z = float(-ndtri(keep / max(tried, keep) / 2))  # Chance alone would bring `keep` terms past this.
    if samples >= features.samples:
        return scan(features=features, residual=residual, keep=wanted, least_z=least_z)
    part = view.of_rows(_extreme_rows(residual, samples))
    found = scan(features=part.features, residual=part.residual, keep=keep, least_z=least_z)
    return rescored(features, residual, found)


def _leading(count: int, most_pairs: float) -> int:
    """How many of `count` features can be paired with all others. The rest leave half their square unpaired."""
    if comb(count, 2) <= most_pairs:
        return count
    return int(count - np.sqrt(max(count**2 - 2 * most_pairs, 0)))


def _extended_pairs(affordable: float) -> int:
    return int(np.clip(affordable, _FEWEST_EXTENDED_PAIRS, _MOST_EXTENDED_PAIRS))


def _cost_a_term(samples: int, residual: Tensor) -> int:
    return (samples + _TERM_OVERHEAD) * len(residual)


class WideScanner:
    """Scans all pairs and the triples for a working set. A `residual` has the shape (outputs, samples).

    Unless `all_pairs` is set, a wide table pairs only the features that come first `by_promise` for a residual.
    """

    def __init__(
        self,
        features: Features,
        working: WorkingSet,
        coverage: Coverage,
        likelihood: Likelihood,
        by_promise: Callable[[Tensor], Tensor],
        all_pairs: bool,
    ) -> None:
        self._features = features
        self._working = working
        self._by_promise = by_promise
        self._varying = features.varying
        self._count = len(features.varying)
        self._fewest_samples = min(features.samples, _FEWEST_SCREENING_SAMPLES)
        self._coverage = coverage
        self._reach = Reach(features, working, likelihood)
        self._all_pairs = all_pairs
        self._pair_scans = 0
        self._order: Tensor | None = None
        self._leading = 0
        self.was_cut_short = False

    def fully_paired(self) -> NDArray:
        """Mark the features that were tried with every other, in an array of shape (features,)."""
        paired = np.zeros(self._features.count, dtype=bool)
        if self._order is not None:
            paired[self._order[: self._leading].cpu().numpy()] = True
        return paired

    def scans(self, residual: Tensor, view: View, with_distances: bool = True) -> Iterator[list[Family]]:
        """All pairs and the triples of the best, on the `view`, then further triples, as far as they are in reach."""
        self.was_cut_short = self._pair_scans >= _MOST_PAIR_SCANS
        if self._count < 2 or self.was_cut_short:
            return
        tried = min(comb(self._count, 2), self._count * PAIRS_A_FEATURE)
        is_due = self._all_pairs or tried * _cost_a_term(self._features.samples, residual) <= _CHEAP_MULTIPLICATIONS
        margin = self._reach.margin(residual, 2, tried, PAIR_SHARE)
        if not is_due and margin < _PAIR_MARGIN:
            yield self._two_level_pairs(residual, margin)
            return
        self._pair_scans += not view.is_first_look
        order = self._pairing_order(residual)
        features, scanned, _ = view

        extended = self._pairs_to_extend(residual, features.samples, tried)
        goes_further = not view.is_first_look and extended < comb(self._count, 2)
        further_triples = self._affordable_further_triples(residual) if goes_further else 0
        further_pairs = further_triples // self._count if further_triples < comb(self._count, 3) else 0
        pairs = self._pairs(view, order, max(extended, further_pairs, CANDIDATES))
        families = [Family(pairs.best(CANDIDATES), PAIR_SHARE)]
        if not is_due and self._reach.margin(residual, 2, tried, DISTANCE_PAIR_SHARE) < _DISTANCE_PAIR_MARGIN:
            self._coverage.note(DISTANCE_PAIRS, 0, TOO_FEW_SAMPLES)
        elif with_distances:
            families.append(Family(self._distance_pairs(features, scanned, order), DISTANCE_PAIR_SHARE))
        triples = scan_partners(features, scanned, pairs.terms[:extended], self._varying, (LINE,), CANDIDATES)
        yield [*families, Family(triples, TRIPLE_SHARE)]

        if further_pairs:
            yield [Family(self._triples_of(pairs.terms[:further_pairs], residual), FURTHER_TRIPLE_SHARE)]
        elif further_triples:
            yield [Family(self._all_triples(residual), FURTHER_TRIPLE_SHARE)]

    def _two_level_pairs(self, residual: Tensor, typical_margin: float) -> list[Family]:
        """Where typical pairs could not pass, those of features with two levels still may."""
        for family in PAIRS, DISTANCE_PAIRS, TRIPLES:
            self._coverage.note(family, 0, TOO_FEW_SAMPLES)
        within_reach = self._reach.two_level_features(typical_margin)
        if len(within_reach) < 2:
            return []
        pairs = scan_pairs(self._features, residual, within_reach, min(len(within_reach), PAIRS_A_FEATURE), CANDIDATES)
        self._coverage.note(PAIRS, pairs.tried, TOO_FEW_SAMPLES)
        return [Family(pairs, PAIR_SHARE)]

    def _pairing_order(self, residual: Tensor) -> Tensor:
        """The varying features, led by those that are paired with all others. It is settled at the first scan."""
        if self._order is None:
            # The work grows with the outputs, so from three classes on the limit shrinks.
            most_pairs = np.inf if self._all_pairs else self._count * PAIRS_A_FEATURE / max(1, len(residual) / 2)
            self._leading = _leading(self._count, most_pairs)
            self._order = self._varying if self._leading == self._count else self._by_promise(residual)
        return self._order

    def _pairs(self, view: View, order: Tensor, keep: int) -> ScanResult:
        """Where not every pair can be tried anyway, half of the samples serve to screen those that are."""
        tried = pair_count(self._count, self._leading)
        self._coverage.note(PAIRS, tried)
        scan = partial(scan_pairs, order=order, leading=self._leading)
        samples = max(view.features.samples // 2, _FEWEST_SCREENING_SAMPLES)
        if self._leading < self._count and samples < view.features.samples:
            return _screened(scan, view, samples, tried, keep)
        return scan(view.features, view.residual, keep=keep)

    def _distance_pairs(self, features: Features, residual: Tensor, order: Tensor) -> ScanResult:
        leading = self._leading if self._all_pairs else min(self._leading, _leading(self._count, _MOST_DISTANCE_PAIRS))
        pairs = scan_pairs(features, residual, order, leading, CANDIDATES, WITH_DISTANCES)
        self._coverage.note(DISTANCE_PAIRS, pairs.tried)
        return pairs

    def _pairs_to_extend(self, residual: Tensor, samples: int, pairs: int) -> int:
        """How many of the best pairs get every third member, in a scan of so many `samples`."""
        cost_a_pair = self._count * _cost_a_term(samples, residual)
        extended = _extended_pairs(_TRIPLE_MULTIPLICATIONS / cost_a_pair)
        limit = TIME
        if self._reach.margin(residual, 3, min(extended, pairs) * self._count, TRIPLE_SHARE) < _TRIPLE_MARGIN:
            extended = _extended_pairs(_CHEAP_MULTIPLICATIONS / cost_a_pair)
            limit = TOO_FEW_SAMPLES
        self._note_extended(extended, limit)
        return extended

    def _note_extended(self, pairs: int, limit: str) -> None:
        """A triple is tried if any of its three pairs is extended. The count takes those to be independent."""
        share_left = max(1 - pairs / comb(self._count, 2), 0) ** 3
        self._coverage.note(TRIPLES, int(comb(self._count, 3) * (1 - share_left)), limit)

    def _are_worth_further_triples(self, residual: Tensor, has_triple: bool) -> bool:
        if self._working.unexplained_share(residual) < _LEAST_UNEXPLAINED:
            return False
        family = 3, comb(self._count, 3), FURTHER_TRIPLE_SHARE
        margin = self._reach.margin(residual, *family)
        if has_triple:
            return margin >= _PAIR_MARGIN
        needed_correlation = self._reach.least_correlation(residual, *family)
        return margin >= _TRIPLE_MARGIN and needed_correlation <= _PLAUSIBLE_TRIPLE_CORRELATION

    def _affordable_further_triples(self, residual: Tensor) -> int:
        """How many further triples to scan: all or none, or else, once a triple has been found, as many as can be."""
        has_triple = any(len(term.members) == 3 for term in self._working.terms)
        if not self._are_worth_further_triples(residual, has_triple):
            return 0
        budget = _FURTHER_TRIPLE_MULTIPLICATIONS if has_triple else _ALL_TRIPLE_MULTIPLICATIONS
        affordable = int(budget / _cost_a_term(self._fewest_samples, residual))
        return affordable if has_triple or affordable >= comb(self._count, 3) else 0

    def _all_triples(self, residual: Tensor) -> ScanResult:
        triples = comb(self._count, 3)
        self._coverage.note(TRIPLES, triples)
        affordable_samples = int(_ALL_TRIPLE_MULTIPLICATIONS / (triples * len(residual))) - _TERM_OVERHEAD
        scan = partial(scan_triples, among=self._varying)
        return _screened(scan, View(self._features, residual), max(affordable_samples, self._fewest_samples), triples)

    def _triples_of(self, pairs: Tensor, residual: Tensor) -> ScanResult:
        self._note_extended(len(pairs), TIME)
        scan = partial(scan_partners, anchors=pairs, among=self._varying, forms=(LINE,))
        return _screened(scan, View(self._features, residual), self._fewest_samples, len(pairs) * self._count)
