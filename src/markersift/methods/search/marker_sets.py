"""For each discovery, the features that could be the true marker in its place.

This is the credible set of a single-effect regression (Wang, Sarkar, Carbonetto and Stephens 2020). The model's other
terms stay as they are, each feature that is correlated with the discovery takes its place in turn, and each is as
likely to be the marker as its fit is good. Least squares stands in for the likelihood of classes and of survival.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch import Tensor

from markersift.design import Design
from markersift.methods.search.evidence import design_effect
from markersift.methods.search.features import Features
from markersift.methods.search.scans import line_covariances
from markersift.methods.search.terms import FORM_COUNT, LINE
from markersift.methods.search.working_set import WorkingSet
from markersift.network.standard_scores import standardised

CONFIDENCE = 0.95
"""Carries the error rate: a set grows until it has this share of the posterior probability."""

# Carries the error rate: a feature may stand in for a discovery if their correlation has this z.
_CORRELATED_Z = 3
# Saves time: only so many of the most correlated features are tried.
_MOST_CANDIDATES = 200
# Only keeps the algebra stable where terms are copies of each other, or fit the outcome exactly.
_RIDGE = 1e-4


def _without(rows: Tensor, columns: Tensor) -> Tensor:
    """Rows (..., samples) with columns (terms, samples) regressed out."""
    gram = (columns @ columns.T).double() / columns.shape[1] + _RIDGE * torch.eye(len(columns), device=rows.device)
    return rows - rows @ columns.T @ torch.linalg.inv(gram).float() @ columns / columns.shape[1]


def _credible_set(lead: int, candidates: NDArray, log_likelihoods: NDArray) -> tuple[int, ...]:
    probabilities = softmax(log_likelihoods)
    order = np.lexsort((-probabilities, candidates != lead))
    size = np.searchsorted(probabilities[order].cumsum(), CONFIDENCE) + 1
    return tuple(candidates[order[:size]].tolist())


def marker_sets(
    features: Features, working: WorkingSet, design: Design, response: Tensor
) -> dict[int, tuple[int, ...]]:
    """Each discovery's set, with itself first. `response` has the shape (outputs, samples)."""
    leads = list(working.discoveries)
    if not leads:
        return {}
    device = features.device
    subjects = torch.as_tensor(design.subjects, device=device)
    correlations = line_covariances(features, features.form(LINE, torch.tensor(leads, device=device))).abs().T
    sets = {}
    for lead, of_lead in zip(leads, correlations.cpu().numpy(), strict=True):
        closest = np.argsort(-of_lead, kind="stable")[:_MOST_CANDIDATES]
        closest = closest[of_lead[closest] * design.n_subjects**0.5 > _CORRELATED_Z]
        candidates = np.r_[lead, closest[closest != lead]]
        is_own = torch.tensor([lead in term.members for term in working.terms], device=device)
        others = torch.cat([working.fixed, working.columns[~is_own]])
        terms = torch.tensor([term.factors for term in working.terms], device=device)[is_own]
        is_lead = (terms >= 0) & (terms < FORM_COUNT * features.count) & (terms % features.count == lead)
        swapped = terms + is_lead * torch.as_tensor(candidates - lead, device=device)[:, None, None]
        columns = _without(standardised(features.products(swapped.flatten(0, 1))), others)
        columns = columns.view(len(candidates), len(terms), -1)
        target = _without(standardised(response), others)
        gram = columns @ columns.mT + _RIDGE * features.samples * torch.eye(len(terms), device=device)
        errors = target - torch.linalg.solve(gram, columns @ target.T).mT @ columns
        inflation = design_effect(standardised(columns[0, :1]), standardised(errors[0, :1]), subjects).clamp(min=1)
        log_likelihoods = -(errors.square().mean(2) + _RIDGE).log().sum(1) * (features.samples - len(others)) / 2
        sets[lead] = _credible_set(lead, candidates, (log_likelihoods / inflation).cpu().numpy())
    return sets
