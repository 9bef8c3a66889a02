"""For each discovery, the features that could be the true marker in its place.

This is the credible set of a single-effect regression (Wang, Sarkar, Carbonetto and Stephens 2020). The model's other
terms stay as they are. Each feature that is correlated with the discovery takes its place in turn, in its line, its
curves and its products, and is as likely to be the marker as its fit is good. A discovery that the other terms could do
without also takes the set of the discovery that is most like it, since both may stand for one marker.

After a change to a threshold that carries the confidence, run benchmarks/marker_sets.py.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import ndtri
from torch import Tensor

from markersift.methods.search.features import Features
from markersift.methods.search.least_squares import RIDGE, LeastSquares, covariances, without_fixed
from markersift.methods.search.redundancy import NEEDED_Z
from markersift.methods.search.scans import line_covariances
from markersift.methods.search.score_tests import term_values
from markersift.methods.search.terms import LINE, MIRRORED_FORMS, MOST_FACTORS, NO_FACTOR, ScoredTerm

CONFIDENCE = 0.95
"""A set grows until it has this share of the posterior probability."""

# These carry the confidence. A candidate's correlation with the discovery must have the first z, and more in a wide
# table, so that no more than the second number of features reach it by chance.
_CORRELATED_Z = 2
_CANDIDATES_BY_CHANCE = 25
# Saves time in a tall table: the least correlation of a candidate.
_LEAST_CORRELATION = 0.1
# Saves memory: a discovery's candidates, the most correlated first, hold at most so many values. A limit that binds
# costs confidence, since in a small, wide cohort the marker may be any of thousands.
_MOST_CANDIDATE_VALUES = 5_000_000
# These keep sets small, at some cost in confidence. A candidate must have this z in the discovery's place or, alone,
# this share of the discovery's correlation with the outcome. Otherwise it could not have led to the discovery.
_PLAUSIBLE_Z = 2
_PLAUSIBLE_SHARE = 0.6
# Keeps sets small, at some cost in confidence: a marker's effect is taken to be at least so many standard errors,
# as one must be to be discovered. Without it, hundreds of features with no effect would add up to a large probability.
_LEAST_EFFECT_Z = 3
# Carries the confidence. A small cohort leaves true markers out of the model, which misleads the comparison, so the
# log-likelihood is weighted by subjects ÷ (subjects + this).
_TEMPERING_SUBJECTS = 30


def _credible_set(candidates: NDArray, z: NDArray) -> tuple[int, ...]:
    """The first candidate, and then the likeliest others until the set reaches the confidence."""
    shortfall = (_LEAST_EFFECT_Z - z).clip(0)
    log_likelihoods = (z**2 - shortfall**2) / 2
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max())
    order = np.r_[0, 1 + np.argsort(-likelihoods[1:], kind="stable")]
    size = np.searchsorted(likelihoods[order].cumsum(), CONFIDENCE * likelihoods.sum()) + 1
    return tuple(candidates[order[:size]].tolist())


def _filled_from_lead(columns: NDArray, observed: NDArray) -> NDArray:
    """Columns (candidates, terms, samples) with their gaps predicted from the first candidate's.

    A true marker would otherwise lose to a stand-in that was merely measured more often.
    """
    lead = columns[0]
    slopes = (columns * lead).sum(2) / (observed * lead**2).sum(2).clip(RIDGE)
    filled = np.where(observed, columns, slopes[:, :, None] * lead)
    return filled - filled.mean(2, keepdims=True)


class _Substitution:
    """Puts other features in a discovery's place in the `model` of the `terms`."""

    def __init__(self, features: Features, terms: Sequence[ScoredTerm], model: LeastSquares, fixed: Tensor) -> None:
        self._features = features
        self._terms = terms
        self._model = model
        self._fixed = fixed

    def z(self, candidates: NDArray, signs: NDArray) -> NDArray:
        """The root of each candidate's likelihood-ratio statistic in place of the first, of shape (candidates,).

        `signs` are those of their correlations with the first.
        """
        model = self._model
        is_own = np.array([candidates[0] in term.members for term in self._terms])
        columns = self._columns(candidates, signs, np.flatnonzero(is_own))

        # The precision of the other terms alone, with zeros in the rows and columns of the discovery's own.
        of_own = model.precision[is_own]
        precision = model.precision - of_own.T @ np.linalg.solve(of_own[:, is_own], of_own)
        coefficients = precision @ model.correlations
        errors = (1 + RIDGE) * np.eye(len(model.response)) - model.correlations.T @ coefficients

        with_terms = covariances(columns, model.columns)
        with_errors = covariances(columns, model.response) - with_terms @ coefficients
        gram = columns @ columns.mT / columns.shape[2] - with_terms @ precision @ with_terms.mT
        explained = with_errors.mT @ np.linalg.solve(gram + RIDGE * np.eye(columns.shape[1]), with_errors)
        log_wilks = np.linalg.slogdet(errors - explained)[1] - np.linalg.slogdet(errors)[1]
        return np.sqrt(-log_wilks.clip(max=0) * model.degrees_of_freedom / model.design_effects[is_own].max())

    def _columns(self, candidates: NDArray, signs: NDArray, own: NDArray) -> NDArray:
        """Each candidate's line and its version of the terms at `own`, of shape (candidates, terms, samples)."""
        features = self._features
        lead = candidates[0]
        line = [lead] + [NO_FACTOR] * (MOST_FACTORS - 1)
        factors = np.array([line] + [self._terms[term].factors for term in own if not self._terms[term].is_linear])
        forms, members = np.divmod(factors, features.count)
        is_lead = (members == lead) & features.is_feature(factors)
        forms = np.where(is_lead, forms, LINE)
        forms = np.where(signs[:, None, None] < 0, MIRRORED_FORMS[forms], forms)
        swapped = np.where(is_lead, forms * features.count + candidates[:, None, None], factors)

        if len(factors) == 1 and features.gaps is None:  # The usual case, which is worth a short cut.
            columns, observed = features.form(LINE, torch.as_tensor(candidates, device=features.device)), None
        else:
            terms = torch.as_tensor(swapped.reshape(-1, MOST_FACTORS), device=features.device)
            _, columns, observed = term_values(features, terms)
        shape = len(candidates), len(factors), features.samples
        adjusted = without_fixed(columns, self._fixed).reshape(shape)
        return adjusted if observed is None else _filled_from_lead(adjusted, observed.cpu().numpy().reshape(shape))


def _is_needed(leads: list[int], terms: Sequence[ScoredTerm], z_beside_others: NDArray) -> list[bool]:
    """Whether each discovery has a term that clearly adds to the others."""
    needed = {
        member for term, z in zip(terms, z_beside_others, strict=True) if z >= NEEDED_Z for member in term.members
    }
    return [lead in needed for lead in leads]


def marker_sets(
    features: Features, terms: Sequence[ScoredTerm], model: LeastSquares, fixed: Tensor
) -> dict[int, tuple[int, ...]]:
    """The set of each feature of the `terms`, with that feature first.

    `model` is the regression on those terms, beyond the `fixed` ones of shape (fixed terms, samples).
    """
    leads = list(dict.fromkeys(member for term in terms for member in term.members))
    lines = features.form(LINE, torch.tensor(leads, dtype=torch.long, device=features.device))
    response = torch.as_tensor(model.response, device=features.device)
    with_lines = line_covariances(features, torch.cat([lines, response])).cpu().numpy()
    with_leads = with_lines[:, : len(leads)]
    with_leads[leads, np.arange(len(leads))] = 0
    with_outcome = np.linalg.norm(with_lines[:, len(leads) :], axis=1)
    # Another discovery follows the outcome in its own right, so it is a candidate only if it also fits in this place.
    of_undiscovered = with_outcome.copy()
    of_undiscovered[leads] = 0

    n_subjects = model.subjects.max() + 1
    chance_share = min(_CANDIDATES_BY_CHANCE / features.count, 1)
    least_z = max(_CORRELATED_Z, -ndtri(chance_share / 2))
    least_correlation = max(least_z / n_subjects**0.5, _LEAST_CORRELATION)
    most_candidates = _MOST_CANDIDATE_VALUES // features.samples
    tempering = n_subjects / (n_subjects + _TEMPERING_SUBJECTS)

    substitution = _Substitution(features, terms, model, fixed)
    sets: dict[int, tuple[int, ...]] = {}
    for lead, correlations in zip(leads, with_leads.T, strict=True):
        correlated = np.flatnonzero(np.abs(correlations) > least_correlation)
        if not len(correlated):
            sets[lead] = (lead,)
            continue
        closest = correlated[np.argsort(-np.abs(correlations[correlated]), kind="stable")[:most_candidates]]
        candidates = np.r_[lead, closest]
        z = substitution.z(candidates, np.sign(correlations[candidates])) * tempering**0.5
        is_plausible = (z > _PLAUSIBLE_Z) | (of_undiscovered[candidates] >= _PLAUSIBLE_SHARE * with_outcome[lead])
        is_plausible[0] = True
        sets[lead] = _credible_set(candidates[is_plausible], z[is_plausible])

    # A discovery that adds little to the others may be a second sign of the marker behind the one that is most like it.
    widened = dict(sets)
    is_needed = _is_needed(leads, terms, model.z_beside_others() * tempering**0.5)
    for lead, likeness, needed in zip(leads, np.abs(with_leads[leads]), is_needed, strict=True):
        if not needed and likeness.max() > max(_CORRELATED_Z / n_subjects**0.5, _LEAST_CORRELATION):
            widened[lead] = tuple(dict.fromkeys(sets[lead] + sets[leads[likeness.argmax()]]))
    return widened
