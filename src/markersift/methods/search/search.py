"""The search: scan the residual, admit what clears the noise, refit, and repeat until nothing does.

Scans run from the cheapest to the dearest, and after every find they start again from the cheapest.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.adjustment import adjuster
from markersift.design import Design
from markersift.methods.search import coverage
from markersift.methods.search.discoveries import discoveries
from markersift.methods.search.families import FamilyScanner
from markersift.methods.search.features import Features
from markersift.methods.search.importance import path_importance
from markersift.methods.search.interactions import interactions
from markersift.methods.search.linear_model import fit_terms
from markersift.methods.search.network_correction import correct_with_network
from markersift.methods.search.portable import portable_terms
from markersift.methods.search.shares import LINE_SHARE
from markersift.methods.search.terms import LINE, as_terms, family_sizes
from markersift.methods.search.views import View, Views
from markersift.methods.search.wide_scans import WideScanner
from markersift.methods.search.working_set import MOST_NONLINEAR_TERMS, Family, WorkingSet
from markersift.network.likelihoods import LIKELIHOODS
from markersift.progress import Progress
from markersift.units import Product

# These save time: the rounds of a search, the refinements after each, and the network's lines and its other inputs.
_MOST_ROUNDS = 16
_MOST_REFINEMENTS = 2
_MOST_NETWORK_INPUTS = 40
# Saves time: once the model leaves less than this share of the variance, in less than this share of a tall table's
# samples, a network has nothing to add.
_SEPARATED_SHARE = 0.1
# Power: every fourth round the lines wait their turn, or many small effects would use up the rounds.
_ROUNDS_A_CYCLE = 4
# Power: refinements stop here, to leave room for terms that bring new features.
_MOST_TERMS_TO_REFINE = MOST_NONLINEAR_TERMS // 2
# Power: the share of the error rate that goes to a trend across numbered classes.
_TREND_SHARE = 0.4
# The number of rounds is not known beforehand, so the progress bar takes each to leave this share of what remained.
_SHARE_LEFT_BY_A_ROUND = 0.7


@dataclass(frozen=True)
class SearchSettings:
    """What a caller may choose.

    Attributes
    ----------
    fdr : float
        The false discovery rate.
    scan_all_pairs : bool
        Lift the limit on pairs.
    use_network : bool
        False leaves the scans and the linear model alone, to measure what the network adds.
    lines_only : bool
        Scan nothing but each feature's line.
    """

    fdr: float = 0.1
    scan_all_pairs: bool = False
    use_network: bool = True
    lines_only: bool = False


class SearchResult(NamedTuple):
    """Arrays have the shape (features,). `fully_paired` marks the features that were tried with every other.

    `terms` are the admitted curves and products. `marker_sets` has each discovery's set, under its position.
    """

    importances: NDArray
    q_values: NDArray
    marker_sets: dict[int, tuple[int, ...]]
    interactions: list[tuple[int, ...]]
    terms: list[Product]
    fully_paired: NDArray
    scanned: list[coverage.Scanned]
    varies: NDArray
    stop_reason: str


class _Search:
    """One search's state: the working set, its model, and that model's outputs and residual."""

    def __init__(
        self, features: Features, design: Design, settings: SearchSettings, random: np.random.Generator
    ) -> None:
        self.features = features
        self.likelihood = LIKELIHOODS[design.outcome.likelihood]
        self.design = replace(design, outcome=self.likelihood.robust_outcome(design.outcome))
        self.settings = settings
        self.random = random
        self.targets = torch.as_tensor(self.design.outcome.targets(), device=features.device)
        self.working = WorkingSet(features, self.design, settings.fdr)
        self.coverage = coverage.Coverage(family_sizes(len(features.varying)))
        self.views = Views(features, random)
        self.scanner = FamilyScanner(features, self.working, self.coverage)
        self.wide_scanner = WideScanner(
            features, self.working, self.coverage, self.likelihood, self.scanner.by_promise, settings.scan_all_pairs
        )
        self.signals = as_terms(torch.empty(0, dtype=torch.long, device=features.device))
        self.network_is_due = False
        self.terms_before_network = 0
        self.model = fit_terms(self.working.fixed, self.design.outcome, self.targets)
        self._set_outputs(self.model.estimate.outputs)

    def run(self, progress: Progress) -> str:
        """Search, and say why the search ended."""
        for round_number in range(1, _MOST_ROUNDS + 1):
            lines_first = round_number % _ROUNDS_A_CYCLE != 0
            scans = self._scans(lines_first)
            if not any(self.working.admit(families, self.residual) for families in scans):
                return coverage.SCAN_LIMIT if self.wide_scanner.was_cut_short else coverage.COMPLETED
            self._refit_and_refine()
            if not len(self.signals):
                self.terms_before_network = len(self.working.terms)
            self.network_is_due = self.settings.use_network and bool(self.working.nonlinear)
            progress(1 - _SHARE_LEFT_BY_A_ROUND**round_number)
            if self.working.is_full:
                return coverage.FULL
        return coverage.ROUND_LIMIT

    def result(self, X: NDArray, stop_reason: str) -> SearchResult:
        """Rank the features, and report on the working set."""
        response = self.targets[: self.design.outcome.n_network_outputs]
        fixed = self.working.fixed
        response = response - response @ fixed.T @ fixed / self.features.samples
        importance = path_importance(self.features, self.working, response)
        rough_z = self.scanner.line_z(self.residual).double().cpu().numpy()
        final_z = self.model.z[len(fixed) :].cpu().numpy()
        named = interactions(X, self.features, self.working, self.design, importance.terms, final_z, self.random)
        # A term that showed only once a network had quietened the residual is bound to look weak without it.
        final_z = np.where(np.arange(len(final_z)) < self.terms_before_network, final_z, np.inf)
        found = discoveries(self.features, self.working, self.design, response, self.residual, rough_z, final_z)
        return SearchResult(
            importances=importance.features,
            q_values=found.q_values,
            marker_sets=found.marker_sets,
            interactions=[members for members in named if set(members) <= set(found.marker_sets)],
            terms=portable_terms(X, self.features, self.working.nonlinear),
            fully_paired=self.wide_scanner.fully_paired(),
            scanned=self.coverage.result(),
            varies=self.features.varies,
            stop_reason=stop_reason,
        )

    def _scans(self, lines_first: bool) -> Iterator[list[Family]]:
        """One round's scans, cheapest first. The round ends at the first that admits a term."""
        scanner = self.scanner
        if self.settings.lines_only:
            yield scanner.scan_lines(self.residual)
            return
        if lines_first:
            yield scanner.scan_lines(self.residual)
        view = self.views.first(self.residual)
        had_first_look = view.is_first_look
        yield scanner.scan_near_admitted_terms(self.residual, view, self.signals)
        if had_first_look:
            yield from self.wide_scanner.scans(self.residual, view)

        # The network changes the residual, so the cheap scans are then worth another try.
        has_new_residual = self.network_is_due and not self._classes_are_separated(view)
        if has_new_residual:
            self._train_network()
        if has_new_residual or not lines_first:
            yield scanner.scan_lines(self.residual)
        if has_new_residual or had_first_look:
            view = self.views.full(self.residual)
            yield scanner.scan_near_admitted_terms(self.residual, view, self.signals)
        # Pairs with a distance are three times the work of the others, so a first look at them has to do.
        yield from self.wide_scanner.scans(self.residual, view, with_distances=not had_first_look)

    def _classes_are_separated(self, view: View) -> bool:
        """Whether little of the outcome is left, and in few samples. Either alone also holds for other outcomes."""
        badly_fitted_share = view.features.samples / self.features.samples
        unexplained_share = self.working.unexplained_share(self.residual)
        return not view.is_first_look and max(badly_fitted_share, unexplained_share) < _SEPARATED_SHARE

    def _set_outputs(self, outputs: Tensor) -> None:
        self.outputs = outputs
        self.residual = self.likelihood.residual(outputs, self.targets)

    def _refit(self) -> None:
        columns = torch.cat([self.working.fixed, self.working.columns])
        self.model = fit_terms(columns, self.design.outcome, self.targets, self.model)
        self._set_outputs(self.model.estimate.outputs)

    def _refit_and_refine(self) -> None:
        """Fit the terms, and add any that join features already found."""
        self._refit()
        for _ in range(_MOST_REFINEMENTS):
            if self.settings.lines_only or self.working.is_full or len(self.working.nonlinear) > _MOST_TERMS_TO_REFINE:
                return
            families = self.scanner.scan_refinements(self.residual)
            if not self.working.admit(families, self.residual, refining=True):
                return
            self._refit()

    def _train_network(self) -> None:
        """Let the network learn what the terms miss. That quiets the residual, and its units become anchors."""
        lines = self.features.form(LINE, self.working.leaders(_MOST_NETWORK_INPUTS))
        inputs = torch.cat([lines, self.working.nonlinear_columns[:_MOST_NETWORK_INPUTS]])
        correction = correct_with_network(inputs, self.outputs, self.targets, self.design, self.random)
        self._set_outputs(correction.outputs)
        self.signals = as_terms(self.features.add_signals(correction.signals))
        self.network_is_due = False


def search(
    X: NDArray,
    design: Design,
    settings: SearchSettings,
    device: torch.device,
    random: np.random.Generator,
    progress: Progress,
) -> SearchResult:
    """Find and rank the features that carry the outcome, alone or together.

    Parameters
    ----------
    X : ndarray of shape (samples, features)
        Floats, with NaN for gaps.
    design : Design
        Its outcome is explained beyond its covariates, batches and run order. The samples of one subject do not count
        as independent and, if they are of several classes, are compared with each other.
    settings : SearchSettings
    device : torch.device
    random : Generator
    progress : callable
    """
    features = Features(X, device, adjuster(design))

    def run(design: Design, settings: SearchSettings) -> SearchResult:
        state = _Search(features, design, settings, random)
        return state.result(X, state.run(progress))

    trend = design.outcome.trend
    if trend is None:
        return run(design, settings)
    # Numbered classes may be stages. A search for any difference and one for a trend then share the error rate.
    difference_share = 1 - _TREND_SHARE
    trend_share = _TREND_SHARE / LINE_SHARE  # Its lines spend only their usual share of what it is given.
    differences = run(design, replace(settings, fdr=settings.fdr * difference_share))
    trends = run(replace(design, outcome=trend), replace(settings, fdr=settings.fdr * trend_share, lines_only=True))
    by_difference = (differences.q_values / difference_share).clip(max=1)
    by_trend = (trends.q_values / trend_share).clip(max=1)
    # A discovery of either search has its value. Any other feature has none if either search could give none.
    q_values = np.minimum(by_difference, by_trend)
    marker_sets = differences.marker_sets | trends.marker_sets
    for lead, members in differences.marker_sets.items():
        if by_difference[lead] < by_trend[lead]:
            marker_sets[lead] = members
    leads = list(marker_sets)
    q_values[leads] = np.fmin(by_difference, by_trend)[leads]
    return differences._replace(
        q_values=q_values,
        marker_sets=marker_sets,
        importances=np.maximum(differences.importances, trends.importances),
    )
