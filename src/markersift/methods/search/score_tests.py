"""Score tests of candidate terms, beside the terms that are already in the model."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.adjustment import fixed_terms
from markersift.design import Design
from markersift.methods.search.evidence import (
    design_effect,
    exact_z,
    heteroscedasticity,
    log_expected_false_positives,
    weighted_variance,
)
from markersift.methods.search.features import Features
from markersift.methods.search.terms import NO_FACTOR
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.standard_scores import standardised

LEAST_NEW_VARIANCE = 0.05
"""Carries the error rate: what is left of a term that others explain better than this is not scaled up and tested."""

# These four save time. A cheap z is multiplied by one of them before it may rule a term out, since it can fall short
# of the exact z: a scan's where known terms hide a part of it, and more so where samples are paired. A product's
# normal z falls short where the residual has short tails.
_ROUGH_Z_SLACK = 1.25
_PAIRED_ROUGH_Z_SLACK = 2
_NORMAL_Z_SLACK = 1.1
_PRODUCT_Z_SLACK = 1.3
# These two save memory: the values of a family's terms that are tested at once, and the least number of its terms.
_MOST_TESTED_VALUES = 1_000_000
_FEWEST_TESTED_TERMS = 16
# Saves time: products are dearer to test than lines, and few of them enter in a round.
_MOST_TESTED_PRODUCT_VALUES = 500_000
# A direction along which the model's standardised columns have less variance than this is only rounding.
_LEAST_SPANNED_VARIANCE = 1e-4


class Candidates(NamedTuple):
    """Tested terms, a row each.

    Attributes
    ----------
    terms : Tensor of shape (terms, `MOST_FACTORS`)
    columns : Tensor of shape (terms, samples)
        Their standardised values.
    directions : Tensor of shape (terms, samples)
        The same, with the model's terms regressed out.
    outputs : Tensor of shape (terms,)
        The row of the residual that each follows most closely.
    z, log_tests : Tensor of shape (terms,)
        As in `ScoredTerm`, but with each term on its own.
    """

    terms: Tensor
    columns: Tensor
    directions: Tensor
    outputs: Tensor
    z: Tensor
    log_tests: Tensor

    @classmethod
    def joined(cls, families: list["Candidates"]) -> "Candidates":
        """Several families' candidates as one list."""
        return cls(*(torch.cat(field) for field in zip(*families, strict=True)))


def _centred_where(observed: Tensor, rows: Tensor) -> Tensor:
    """Rows with a mean of zero over their observed samples, and zero at the others."""
    means = (rows * observed).sum(1, keepdim=True) / observed.sum(1, keepdim=True).clamp(min=1)
    return (rows - means) * observed


def _blind_to_gaps(factors: list[Tensor], observed: list[Tensor]) -> list[Tensor]:
    """Factors that say nothing where a value is missing.

    A gap lies at the centre, which for a distance or a curve is a value like no other. A class with more gaps would
    then show in every feature.
    """
    pairs = zip(factors, observed, strict=True)
    return [
        torch.where(mask.all(1, keepdim=True), factor, standardised(_centred_where(mask, factor)))
        for factor, mask in pairs
    ]


def _term_columns(factors: list[Tensor], is_product: Tensor, observed: Tensor | None) -> Tensor:
    """Standardised terms. A product loses its own factors, so that it is not credited with their effects alone."""
    columns = factors[0].clone()
    for factor in factors[1:]:
        columns *= factor
    columns = columns - columns.mean(1, keepdim=True) if observed is None else _centred_where(observed, columns)
    if len(factors) > 1:
        for factor in factors:
            slopes = (columns * factor).mean(1, keepdim=True)
            columns.addcmul_(factor, torch.where(is_product[:, None], slopes, 0), value=-1)
    return standardised(columns)


def term_values(features: Features, terms: Tensor) -> tuple[list[Tensor], Tensor, Tensor | None]:
    """Terms' factors, their columns and, if the table has gaps, where they were measured. Each is (terms, samples)."""
    factors = features.factors_of(terms)
    observed = None
    if (by_factor := features.observed(terms)) is not None:
        factors = _blind_to_gaps(factors, by_factor)
        observed = torch.stack(by_factor).all(0)
    return factors, _term_columns(factors, terms[:, 1] != NO_FACTOR, observed), observed


class ScoreTests:
    """Tests whether terms follow the residual, allowing for subjects, uneven noise and the model so far.

    `fixed` holds the design's fixed terms, standardised, of shape (terms, samples).
    """

    def __init__(self, features: Features, design: Design) -> None:
        self._features = features
        self._subjects = torch.as_tensor(design.subjects, device=features.device)
        self._n_subjects = design.n_subjects
        self._likelihood = LIKELIHOODS[design.outcome.likelihood]
        terms = fixed_terms(design)
        self.fixed = torch.as_tensor(terms.T, dtype=torch.float32, device=features.device)
        # A term costs the subjects a degree of freedom only as far as it differs between them.
        subject_sums = pd.DataFrame(terms).groupby(design.subjects).sum().to_numpy()
        between_subjects = (subject_sums**2 / np.bincount(design.subjects)[:, None]).sum() / len(design)
        self._fixed_share = max(between_subjects / design.n_subjects, len(self.fixed) / len(design))
        self._basis = self.fixed / features.samples**0.5

    def condition_on(self, columns: Tensor) -> None:
        """From now on, test only what the fixed terms and standardised columns (terms, samples) do not span."""
        columns = torch.cat([self.fixed, columns])
        eigenvalues, eigenvectors = torch.linalg.eigh((columns @ columns.T).double())
        spanned = eigenvalues > _LEAST_SPANNED_VARIANCE * self._features.samples
        whitening = eigenvectors[:, spanned] * eigenvalues[spanned].rsqrt()
        self._basis = whitening.T.float() @ columns

    def screen(self, rough_z: NDArray, log_tests: float, log_limit: float) -> NDArray:
        """Mark a scan's terms whose logarithm of the expected false positives could be within `log_limit`."""
        has_repeats = self._n_subjects < self._features.samples
        slack = _PAIRED_ROUGH_Z_SLACK if has_repeats else _ROUGH_Z_SLACK
        return log_expected_false_positives(slack * rough_z, log_tests) <= log_limit

    def run(self, screened: list[list[int]], residual: Tensor, log_tests: float, log_limit: float) -> Candidates | None:
        """Test a family's terms, which come best first. Give those that may be within `log_limit`, if there are any."""
        features = self._features
        most_values = _MOST_TESTED_VALUES if screened[0][1] == NO_FACTOR else _MOST_TESTED_PRODUCT_VALUES
        most_terms = max(_FEWEST_TESTED_TERMS, most_values // features.samples)
        terms = torch.tensor(screened[:most_terms], device=features.device)
        factors, columns, observed = term_values(features, terms)
        directions = self._new_directions(columns)

        by_output = directions @ residual.T / features.samples
        outputs = by_output.abs().argmax(1)
        correlations = by_output.gather(1, outputs[:, None])[:, 0]
        residuals = residual[outputs]
        inflation = self._variance_inflation(factors, directions, residuals, correlations, observed)

        normal_z = correlations.abs() * (features.samples / inflation).sqrt()
        is_product = terms[:, 1] != NO_FACTOR
        slack = torch.where(is_product, _PRODUCT_Z_SLACK, _NORMAL_Z_SLACK)
        log_expected = log_expected_false_positives((slack * normal_z).cpu().numpy(), log_tests)
        kept = torch.as_tensor(log_expected <= log_limit, device=features.device)
        if not kept.any():
            return None
        directions = directions[kept]
        z = exact_z(directions, residual, outputs[kept], correlations[kept], is_product[kept])
        z *= inflation[kept].rsqrt()
        return Candidates(terms[kept], columns[kept], directions, outputs[kept], z, torch.full_like(z, log_tests))

    def _new_directions(self, columns: Tensor) -> Tensor:
        """Columns without what the model spans, standardised again. One that is almost wholly spanned becomes zeros."""
        rest = torch.addmm(columns, columns @ self._basis.T, self._basis, alpha=-1)
        variance = rest.square().mean(1, keepdim=True)
        return rest.mul_(torch.where(variance > LEAST_NEW_VARIANCE, variance.rsqrt(), 0))

    def _variance_inflation(
        self,
        factors: list[Tensor],
        directions: Tensor,
        residuals: Tensor,
        correlations: Tensor,
        observed: Tensor | None,
    ) -> Tensor:
        """The variance of each term's correlation under the null, over that for independent and even noise."""
        noise = self._likelihood.noise(residuals, directions, correlations)
        inflation = heteroscedasticity(factors, noise) * design_effect(directions, residuals, self._subjects)
        if observed is not None:  # The samples that a term has may be the noisier ones, such as those of a rare class.
            inflation *= weighted_variance(noise, observed.float()).clamp(min=1)
        if len(self.fixed):  # So may be those of the batch in which it varies most.
            expected = 1 + noise.square() @ self.fixed.T @ self.fixed / self._features.samples
            inflation *= (directions.square() * expected.clamp(min=0)).mean(1).clamp(min=1)
        # The residual has lost a degree of freedom for each direction of the model.
        spent = self._fixed_share + (len(self._basis) - len(self.fixed)) / self._n_subjects
        return inflation / max(1 - spent, 1 / self._n_subjects)
