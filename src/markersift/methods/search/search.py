"""The search: scan the residual, admit what clears the noise, refit, and repeat until nothing does.

Scans run from the cheapest to the dearest, and after every find they start again from the cheapest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_ndtr
from torch import Tensor

from markersift.methods.progress import Progress
from markersift.methods.search.features import LINE, SIZE, Features, as_terms, scores, standardised
from markersift.methods.search.importance import path_importance
from markersift.methods.search.models import Fit, fit_network, fit_terms
from markersift.methods.search.scans import Found, line_covariances, scan_curves, scan_pairs, scan_partners
from markersift.methods.search.working_set import MOST_NONLINEAR_TERMS, Family, WorkingSet
from markersift.outcome import Outcome

# Each family of terms has a share of the error rate.
LINES, CURVES, PARTNERS, HINTED_PAIRS, PAIRS, SIZED_PAIRS, TRIPLES = 0.5, 0.1, 0.1, 0.1, 0.1, 0.05, 0.05
PAIRS_A_FEATURE = 5000
MOST_ROUNDS = 16
MOST_PAIR_SCANS = 4
_FIRST_LOOK_ROWS = 6144
_CANDIDATES = 500
_ANCHORS = 12
_STILL_NEEDED_Z = 2.5
_NETWORK_INPUTS = 40


@dataclass(frozen=True)
class Settings:
    """The false discovery rate, whether to lift the limit on pairs, and whether the network takes part."""

    level: float = 0.1
    all_pairs: bool = False
    network: bool = True


class Result(NamedTuple):
    """Arrays have the shape (features,). `paired` marks the features that were tried with every other."""

    importances: NDArray
    q_values: NDArray
    interactions: list[tuple[int, ...]]
    paired: NDArray
    varies: NDArray
    stop: str


class _Search:
    """One fit's state: the working set, and the residual of its model."""

    def __init__(
        self, features: Features, outcome: Outcome, subjects: NDArray, settings: Settings, random: np.random.Generator
    ) -> None:
        self.features, self.outcome, self.subjects, self.settings, self.random = (
            features,
            outcome,
            subjects,
            settings,
            random,
        )
        self.tensor = partial(torch.as_tensor, device=features.device)
        self.targets = self.tensor(outcome.matrix())
        self.working = WorkingSet(features, self.tensor(subjects), settings.level, outcome.is_regression)
        self.everything = self.tensor(np.flatnonzero(features.varies))
        self.signals = as_terms(self.everything[:0])
        self._scored: tuple[Fit, Tensor] | None = None
        self.fit, self.coefficients = fit_terms(self.working.columns, self.targets, outcome.is_regression)
        self.order: Tensor | None = None
        self.leading, self.pair_scans, self.network_is_due = 0, 0, False

    def refit(self) -> None:
        """Fit the terms, and add any that join features already found."""
        features, working = self.features, self.working
        for turns_left in reversed(range(3)):
            self.fit, self.coefficients = fit_terms(
                working.columns, self.targets, self.outcome.is_regression, self.coefficients
            )
            if not turns_left or working.is_full or len(working.nonlinear) > MOST_NONLINEAR_TERMS // 2:
                break
            leaders, residual = working.leaders(2 * _ANCHORS), self.fit.residual
            found = [
                scan_curves(features, residual, leaders, _CANDIDATES),
                scan_partners(features, residual, working.anchors(_ANCHORS), leaders, (LINE, SIZE), _CANDIDATES),
            ]
            if not working.admit([Family(one, 0.5) for one in found], residual, refining=True):
                break
        self.network_is_due = self.settings.network and bool(working.nonlinear)

    def train_network(self) -> None:
        """Let the network learn what the terms miss. That quiets the residual, and its units become anchors."""
        features, working = self.features, self.working
        products = working.columns[[not term.is_linear for term in working.terms]][:_NETWORK_INPUTS]
        inputs = torch.cat([features.form(LINE, working.leaders(_NETWORK_INPUTS)), products])
        self.fit, signals = fit_network(inputs, self.fit, self.targets, self.outcome, self.subjects, self.random)
        self.signals, self.network_is_due = as_terms(features.add_signals(signals)), False

    def view(self, rows: Tensor | None) -> tuple[Features, Tensor]:
        """The features and the residual, on some rows or on all."""
        if rows is None:
            return self.features, self.fit.residual
        return self.features.of_rows(rows), standardised(self.fit.residual[:, rows])

    def line_scores(self) -> Tensor:
        """Each feature's rough z against the present residual, of shape (features,)."""
        if self._scored is None or self._scored[0] is not self.fit:
            self._scored = self.fit, line_covariances(self.features, self.fit.residual).abs().amax(1)
        return self._scored[1] * self.features.samples**0.5

    def lines(self, keep: int = _CANDIDATES) -> Found:
        z, best = self.line_scores()[self.everything].sort(descending=True, stable=True)
        return Found(as_terms(self.everything[best[:keep]]), z[:keep], len(z))

    def beside_the_known(self, rows: Tensor | None = None) -> list[Family]:
        """Curves, pairs of near misses, and partners for known features, their products and the network's units."""
        features, residual = self.view(rows)
        families = [Family(scan_curves(features, residual, self.everything, _CANDIDATES), CURVES)]
        # Under the null a pair's score is independent of its members' own, so choosing by those costs no tests.
        hinted = self.lines(2 * int(len(self.everything) ** 0.5)).terms[:, 0]
        if len(hinted) > 1:
            families.append(
                Family(scan_pairs(features, residual, hinted, len(hinted), _CANDIDATES, 0)[0], HINTED_PAIRS)
            )
        if self.working.terms:
            anchors = torch.cat([self.working.anchors(_ANCHORS), self.signals])
            found = scan_partners(features, residual, anchors, self.everything, (LINE, SIZE), _CANDIDATES)
            families.append(Family(found, PARTNERS))
        return families

    def among_the_rest(self, rows: Tensor | None = None, sizes: bool = True) -> list[Family]:
        """All pairs, then every feature as the third member of the best pairs."""
        (features, residual), count = self.view(rows), len(self.everything)
        if count < 2 or self.pair_scans >= MOST_PAIR_SCANS:
            return []
        self.pair_scans += rows is None
        # As many pairs go on as a fixed amount of arithmetic allows: small tables need the most.
        carried = int(np.clip(1e10 / (count * (features.samples + 100) * len(residual)), 200, 20_000))
        order = self._pairing_order()
        pairs, *sized = scan_pairs(features, residual, order, self.leading, carried, _CANDIDATES * sizes)
        families = [Family(Found(pairs.terms[:_CANDIDATES], pairs.scores[:_CANDIDATES], pairs.tried), PAIRS)]
        families += [Family(found, SIZED_PAIRS) for found in sized]
        if len(pairs.terms):
            triples = scan_partners(features, residual, pairs.terms, self.everything, (LINE,), _CANDIDATES)
            families.append(Family(triples, TRIPLES))
        return families

    def scans(self, first_look: Tensor | None, lines_first: bool) -> Iterator[list[Family]]:
        """One round's scans, cheapest first. The round ends at the first that admits a term."""
        if lines_first:
            yield [Family(self.lines(), LINES)]
        yield self.beside_the_known(first_look)
        if first_look is not None:
            yield self.among_the_rest(first_look)
        trains = self.network_is_due
        if trains:
            self.train_network()
        if trains or not lines_first:
            yield [Family(self.lines(), LINES)]
        if trains or first_look is not None:
            yield self.beside_the_known()
        yield self.among_the_rest(sizes=first_look is None)

    def _pairing_order(self) -> Tensor:
        """Past the limit on pairs, the features that show most on their own are the ones paired with all others."""
        if self.order is None:
            count = len(self.everything)
            allowed = count * PAIRS_A_FEATURE / max(1, len(self.fit.residual) / 2)
            self.order, self.leading = self.everything, count
            if not self.settings.all_pairs and count * (count - 1) / 2 > allowed:
                self.leading = int(count - np.sqrt(max(count**2 - 2 * allowed, 0)))
                curves = scan_curves(self.features, self.fit.residual, self.everything, count)
                promise = self.line_scores()
                promise.scatter_reduce_(0, curves.terms[:, 0] % self.features.count, curves.scores - 1, "amax")
                promise[self.working.leaders(self.leading)] = torch.inf
                self.order = self.everything[promise[self.everything].argsort(descending=True, stable=True)]
        return self.order

    def run(self, progress: Progress) -> str:
        """Search, and say why the search ended."""
        first_look = None
        if self.features.samples > 2 * _FIRST_LOOK_ROWS:  # Strong terms show in a part of the rows.
            first_look = self.tensor(
                np.sort(self.random.choice(self.features.samples, _FIRST_LOOK_ROWS, replace=False))
            )
        for index in range(MOST_ROUNDS):
            # Every fourth round lines wait their turn, or many small effects would use up the rounds.
            scans = self.scans(first_look, lines_first=index % 4 < 3)
            if not any(self.working.admit(families, self.fit.residual) for families in scans):
                return "nothing else clears the noise"
            self.refit()
            progress(1 - 0.7 ** (index + 1))
            if self.working.is_full:
                return "the working set is full"
        return "round limit"

    def q_values(self) -> NDArray:
        """Benjamini and Hochberg's q-values. Features that were not admitted have only their line's last score."""
        z, found = self.line_scores().double().cpu().numpy(), list(self.working.log_false)
        log_false = np.log(2 * len(self.everything) * len(self.fit.residual) / LINES) + log_ndtr(-z)
        log_false[found] = list(self.working.log_false.values())
        admitted = np.isin(np.arange(len(z)), found)
        order = np.lexsort((log_false, ~admitted))
        rates = np.exp(log_false[order]) / np.arange(1, len(order) + 1)
        rates[len(found) :] = rates[len(found) :].clip(min=self.settings.level * 1.001)
        return np.minimum.accumulate(rates[::-1])[::-1].clip(max=1)[order.argsort()]


def _interactions(working: WorkingSet, areas: NDArray, term_z: Tensor) -> list[tuple[int, ...]]:
    """The admitted products' features, strongest first, without sets that a stronger one contains."""
    strengths: dict[tuple[int, ...], float] = {}
    final_z = [z for term, z in zip(working.terms, term_z.tolist(), strict=True) if not term.is_linear]
    for term, area, z in zip(working.nonlinear, areas, final_z, strict=True):
        # A product may have entered only to stand in for terms that came later.
        if len(term.members) > 1 and z > _STILL_NEEDED_Z:
            members = tuple(sorted(term.members))
            strengths[members] = strengths.get(members, 0) + area**2 + 1e-12 * term.z
    sets: list[tuple[int, ...]] = []
    for members in sorted(strengths, key=lambda members: -strengths[members]):
        if not any(set(members) <= set(stronger) for stronger in sets):
            sets.append(members)
    return sets


def search(
    X: NDArray,
    outcome: Outcome,
    subjects: NDArray,
    settings: Settings,
    device: torch.device,
    random: np.random.Generator,
    progress: Progress,
) -> Result:
    """Find and rank the features of X (samples, features) that carry the outcome, alone or together."""
    features = Features(X, device)
    if outcome.is_regression:
        outcome = Outcome(scores(outcome.values[:, None]).double().numpy()[0], None)
    state = _Search(features, outcome, subjects, settings, random)
    stop = state.run(progress)
    importance = path_importance(features, state.working, state.targets)
    paired = np.zeros(features.count, dtype=bool)
    if state.order is not None:
        paired[state.order[: state.leading].cpu().numpy()] = True
    interactions = _interactions(state.working, importance.terms, state.coefficients.z)
    return Result(importance.features, state.q_values(), interactions, paired, features.varies, stop)
