"""The terms admitted so far, and the error rate that admits them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_ndtr
from torch import Tensor

from markersift.methods.search.evidence import design_effect, new_directions, saddlepoint_z, uneven_variance
from markersift.methods.search.features import NO_FACTOR, Features, as_terms, standardised
from markersift.methods.search.scans import Found

MOST_NONLINEAR_TERMS = 96
_NONLINEAR_A_ROUND = 16
_REFINING_LEVEL = 0.01
_REFINING_CORRELATION = 0.03
_DOMINANT = 0.5
_NEIGHBOUR_Z = 2.5


class Family(NamedTuple):
    """A scan's result, and the share of the error rate that it may spend."""

    found: Found
    share: float


class _Judged(NamedTuple):
    """Candidates, a row each. `log_trials` counts the tests made, over their share of the error rate."""

    terms: Tensor
    columns: Tensor
    directions: Tensor
    outputs: Tensor
    correlations: Tensor
    z: Tensor
    log_trials: Tensor


class Admitted(NamedTuple):
    """A term of the working set, with its evidence when it entered."""

    factors: list[int]
    members: list[int]
    is_linear: bool
    z: float
    log_trials: float


def _log_chance(z: NDArray | float, log_trials: NDArray | float) -> NDArray:
    """The logarithm of how many terms of a family would reach z by chance."""
    return log_trials + np.log(2) + log_ndtr(-np.asarray(z, dtype=float))


class WorkingSet:
    """Admits terms by Benjamini and Hochberg's rule, counted in features, at the false discovery rate `level`.

    Attributes
    ----------
    terms : list of Admitted
    columns : Tensor of shape (terms, samples)
        Standardised.
    log_false : dict
        For each discovered feature, the logarithm of how many features chance would bring in on evidence as strong.
    """

    def __init__(self, features: Features, subjects: Tensor, level: float, is_regression: bool) -> None:
        self.features, self.subjects, self.level = features, subjects, level
        self.is_regression = is_regression
        self.subject_count = int(subjects.max()) + 1
        self._looks = 1.0
        self._last_residual: Tensor | None = None
        self.terms: list[Admitted] = []
        self.log_false: dict[int, float] = {}
        self.columns = self._basis = torch.empty((0, features.samples), device=features.device)

    @property
    def nonlinear(self) -> list[Admitted]:
        """The curves and products."""
        return [term for term in self.terms if not term.is_linear]

    @property
    def is_full(self) -> bool:
        """Whether the samples can bear no further test."""
        return len(self.terms) >= min(self.subject_count / 2, 1000) or len(self.nonlinear) >= MOST_NONLINEAR_TERMS

    def leaders(self, count: int) -> Tensor:
        """Discovered features: those in curves and products first, then by their evidence."""
        ordered = sorted(self.terms, key=lambda term: (term.is_linear, -term.z))
        members = list(dict.fromkeys(member for term in ordered for member in term.members))
        return torch.tensor(members[:count], dtype=torch.long, device=self.features.device)

    def admit(self, families: Sequence[Family], residual: Tensor, refining: bool = False) -> int:
        """Admit terms that bring new features or, if `refining`, that join known ones. Give how many entered."""
        if not refining:
            self._count_look(residual)
        judged = [one for family in families if (one := self._judge(family, residual, refining)) is not None]
        if not judged:
            return 0
        pool = _Judged(*(torch.cat(field) for field in zip(*judged, strict=True)))
        chosen = self._distinct(pool, residual, refining)
        # The step-up rule: keep everything down to the weakest term that the count of discoveries can bear.
        known, passing = set(self.log_false), 0
        for position, (_, term, log_false) in enumerate(chosen, 1):
            known.update(term.members)
            if log_false <= np.log(_REFINING_LEVEL if refining else self.level * len(known)):
                passing = position
        for _, term, log_false in chosen[:passing]:
            self.terms.append(term)
            self.log_false = dict.fromkeys(term.members, log_false) | self.log_false
        if passing:
            self.columns = torch.cat([self.columns, pool.columns[[index for index, _, _ in chosen[:passing]]]])
            lengths, axes = torch.linalg.eigh((self.columns @ self.columns.T).double())
            spanned = lengths > 1e-4 * self.features.samples
            self._basis = (axes[:, spanned] * lengths[spanned].rsqrt()).T.float() @ self.columns
        return passing

    def _count_look(self, residual: Tensor) -> None:
        """A changed residual gives chance a new try. Extreme scores part ways long before ordinary ones do."""
        if self._last_residual is not None and self._last_residual is not residual:
            self._looks += 1 - float((residual * self._last_residual).mean().clamp(0, 1)) ** 4
        self._last_residual = residual

    def _judge(self, family: Family, residual: Tensor, refining: bool) -> _Judged | None:
        """Exact evidence for those of a scan's best that stand a chance."""
        features, (terms, scores, tried) = self.features, family.found
        log_trials = float(np.log(max(tried, 1) * len(residual) * self._looks / family.share))
        bound = np.log(_REFINING_LEVEL if refining else self.level * (len(self.log_false) + 3 * len(terms) + 1))
        # A rough score can fall short of the exact one: where known terms hide a part of it, or pairing helps.
        slack = 2 if self.subject_count < features.samples else 1.25
        hopeful = _log_chance(slack * scores.cpu().numpy(), log_trials) <= bound
        if refining:  # On a large table almost any product of true features is significant, yet few matter.
            hopeful &= scores.cpu().numpy() > _REFINING_CORRELATION * features.samples**0.5
        known = {tuple(term.factors) for term in self.terms}
        wanted = []
        for term in dict.fromkeys(map(tuple, terms.cpu().numpy()[hopeful].tolist())):
            members = features.members(list(term))
            is_new = any(member not in self.log_false for member in members)
            if len(set(members)) == len(members) and is_new != refining and term not in known:
                wanted.append(term)
        if not wanted:
            return None
        terms = torch.tensor(wanted[: max(16, 1_000_000 // features.samples)], device=features.device)
        parts = features.parts(terms)
        columns, directions = new_directions(parts, terms[:, 1] != NO_FACTOR, self._basis)
        correlations = directions @ residual.T / features.samples
        outputs = correlations.abs().argmax(1)
        correlations, residuals = correlations.gather(1, outputs[:, None])[:, 0], residual[outputs]
        noise = residuals
        if self.is_regression:  # A product that dominates a numeric outcome would pass for uneven noise itself.
            noise = standardised(residuals - (correlations * (correlations.abs() > _DOMINANT))[:, None] * directions)
        inflation = uneven_variance(parts, noise) * design_effect(directions, residuals, self.subjects)
        inflation /= 1 - len(self._basis) / self.subject_count  # The residual has lost that many degrees of freedom.
        normal_z = correlations.abs() * (features.samples / inflation).sqrt()
        kept = torch.as_tensor(_log_chance(1.1 * normal_z.cpu().numpy(), log_trials) <= bound, device=features.device)
        if not kept.any():
            return None
        z = saddlepoint_z(directions[kept], residuals[kept], correlations[kept]) * inflation[kept].rsqrt()
        fields = (field[kept] for field in (terms, columns, directions, outputs, correlations))
        return _Judged._make([*fields, z, torch.full_like(z, log_trials)])

    def _distinct(self, pool: _Judged, residual: Tensor, refining: bool) -> list[tuple[int, Admitted, float]]:
        """Take candidates by evidence, judging each after the stronger ones that it is correlated with.

        Only correlation beyond what the outcome explains counts. So a marker's mere neighbours drop out, while
        separate markers of one disease do not mask each other. Gives positions, terms and `log_false`, best first.
        """
        samples = self.features.samples
        gram = (pool.directions @ pool.directions.T / samples).double().cpu().numpy()
        pulls = (pool.directions @ residual.T / samples).double().cpu().numpy()
        outcome_gram = (residual @ residual.T / samples).double().cpu().numpy()
        partial = gram - pulls @ np.linalg.pinv(outcome_gram, rcond=1e-3, hermitian=True) @ pulls.T
        spread = np.sqrt(np.diag(partial).clip(1e-6))
        related = (np.abs(partial) > np.outer(spread, spread) * _NEIGHBOUR_Z / self.subject_count**0.5) | (
            gram**2 > 0.98
        )
        z, log_trials, outputs = (field.cpu().numpy() for field in (pool.z, pool.log_trials, pool.outputs))
        chances, terms = _log_chance(z, log_trials), pool.terms.tolist()

        chosen: dict[int, tuple[Admitted, float]] = {}
        known, nonlinear = set(self.log_false), 0
        order = np.argsort(chances, kind="stable")
        for index in order.tolist():
            members = self.features.members(terms[index])
            new = len(set(members) - known)
            is_linear = terms[index][0] < self.features.count and terms[index][1] == NO_FACTOR
            if not (new or refining) or (not is_linear and nonlinear >= _NONLINEAR_A_ROUND):
                continue
            own_z, pull = z[index], pulls[:, outputs[index]]
            if neighbours := [other for other in chosen if related[index, other]]:
                block = gram[np.ix_(neighbours, neighbours)] + 1e-4 * np.eye(len(neighbours))
                weights = np.linalg.solve(block, gram[neighbours, index])
                left = 1 - weights @ gram[neighbours, index]
                share = (pull[index] - weights @ pull[neighbours]) / (pull[index] * max(left, 0.05) ** 0.5)
                own_z *= float(np.clip(share, 0, 1))
            log_false = float(_log_chance(own_z, log_trials[index]) + np.log(max(new, 1)))
            # Allow for the discoveries that may still follow, but not for every remaining candidate.
            if log_false <= np.log(_REFINING_LEVEL if refining else self.level * 2 * (len(known) + new + 8)):
                chosen[index] = Admitted(terms[index], members, is_linear, own_z, log_trials[index]), log_false
                known.update(members)
                nonlinear += not is_linear
        return sorted(((index, *entry) for index, entry in chosen.items()), key=lambda entry: entry[2])

    def anchors(self, count: int) -> Tensor:
        """Terms whose partners are worth a scan: the leading features' lines, sizes and pairs, and known products."""
        leaders = self.leaders(count)
        products = [term.factors for term in self.nonlinear if term.factors[-1] == NO_FACTOR][: 2 * count]
        parts = [leaders, leaders + self.features.count, torch.combinations(leaders)]
        parts.append(torch.tensor(products, dtype=torch.long, device=leaders.device).view(-1, 4))
        return torch.cat([as_terms(part) for part in parts]).unique(dim=0)
