"""How unlikely a term's agreement with the residual would be, if the term were unrelated to it.

A scan tries millions of terms, so the tail matters at probabilities near 1e-9: beyond any affordable number of
permutations, and far from normal for rare classes or zero-heavy columns. The saddlepoint approximation gives that
tail for resampling the term's values against the residual.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_ndtr
from torch import Tensor

from markersift.network.standard_scores import NEGLIGIBLE

# Carries the error rate: fewer bins are faster, but follow the tails of a term and of the residual less closely.
_BINS = 32
# Saves time: the tilts tried, as multiples of the normal distribution's, from 0.08 to 3.2. Every tilt gives a lower
# bound of the rate function, so a coarse grid errs on the safe side.
_TILT_MULTIPLES = torch.logspace(-1.1, 0.5, 17).tolist()
# Only keeps rounding from making a logarithm infinite.
_LEAST_GROWTH = -0.999999
# Carries the error rate: pairing can lower the variance, but an estimate near zero would turn chance into certainty.
_LEAST_DESIGN_EFFECT = 0.25


def log_expected_false_positives(z: NDArray | float, log_tests: NDArray | float) -> NDArray:
    """The logarithm of how many of exp(`log_tests`) two-sided tests would reach z by chance."""
    return log_tests + np.log(2) + log_ndtr(-np.asarray(z, dtype=float))


class _Histogram(NamedTuple):
    """Each bin's mean value and share, of shape (rows, bins), and each row's widest gap between values, (rows,)."""

    values: Tensor
    shares: Tensor
    widest_gap: Tensor


def _histogram(rows: Tensor) -> _Histogram:
    """Bin standardised rows of shape (rows, samples)."""
    low = rows.amin(1, keepdim=True)
    high = rows.amax(1, keepdim=True)
    width = (high - low).clamp(min=NEGLIGIBLE) / (_BINS - 1)
    nearest_bins = (rows - low).div_(width).add_(0.5).long()
    counts = rows.new_zeros(len(rows), _BINS).scatter_add_(1, nearest_bins, torch.ones_like(rows))
    shares = counts / rows.shape[1]
    values = torch.zeros_like(counts).scatter_add_(1, nearest_bins, rows) / counts.clamp(min=1)
    # Binning loses the variance within the bins, so it is brought back to one.
    values /= (shares * values.square()).sum(1, keepdim=True).clamp(min=NEGLIGIBLE).sqrt()

    bins = torch.arange(_BINS, device=rows.device)
    last_occupied = torch.where(counts > 0, bins, 0).cummax(1).values
    longest_empty_run = (bins - last_occupied).amax(1)
    return _Histogram(values, shares, (longest_empty_run + 1) * width[:, 0])


def _saddlepoint_z(term: _Histogram, residual: _Histogram, correlations: Tensor, samples: int) -> Tensor:
    """The z of each correlation, where the `term`'s values are drawn against those of the `residual`."""
    # Half a step of the sum. It matters only for discrete columns.
    continuity_correction = term.widest_gap * residual.widest_gap / (2 * samples)
    observed = (correlations.abs() - continuity_correction).clamp(min=0)

    products = residual.values[:, :, None] * (term.values * correlations.sign()[:, None])[:, None, :]
    rate_function = torch.zeros_like(observed)
    for multiple in _TILT_MULTIPLES:
        tilt = observed * multiple
        # The moment-generating function of the term, less one, at each of the residual's values.
        growth = (products * tilt[:, None, None]).expm1_() @ term.shares[:, :, None]
        log_moments = growth[:, :, 0].clamp(min=_LEAST_GROWTH).log1p()
        cumulant = (log_moments * residual.shares).sum(1)
        rate_function = torch.fmax(rate_function, tilt * observed - cumulant)
    return (2 * samples * rate_function).sqrt()


def exact_z(columns: Tensor, residual: Tensor, outputs: Tensor, correlations: Tensor, is_product: Tensor) -> Tensor:
    """Turn correlations of standardised columns with the residual into z values with normal tails.

    A term that `is_product` also has the residual resampled against it. Drawing either side with replacement gives
    longer tails than permuting does (Hoeffding 1963), so the shorter of the two will do. A product's own tails are
    long, and drawing its values would cost it a fifth of its z.

    Parameters
    ----------
    columns : Tensor of shape (terms, samples)
    residual : Tensor of shape (outputs, samples)
    outputs, correlations, is_product : Tensor of shape (terms,)
        `outputs` says which row of the residual each correlation is with.
    """
    samples = columns.shape[1]
    of_terms = _histogram(columns)
    of_residuals = _Histogram(*(field[outputs] for field in _histogram(residual)))
    z = _saddlepoint_z(of_terms, of_residuals, correlations, samples)
    if not is_product.any():
        return z
    return torch.where(is_product, z.maximum(_saddlepoint_z(of_residuals, of_terms, correlations, samples)), z)


def weighted_variance(noise: Tensor, weights: Tensor) -> Tensor:
    """The mean square of each row of `noise` under its `weights`, both of shape (terms, samples)."""
    return (weights * noise.square()).sum(1) / weights.sum(1).clamp(min=NEGLIGIBLE)


def heteroscedasticity(factors: list[Tensor], noise: Tensor) -> Tensor:
    """How much the variance of a product's sum grows because the noise is larger where some of its factors are.

    Each factor and `noise` have the shape (terms, samples). The result, of shape (terms,), is the worst over which
    factor is the unrelated one, and at least 1.
    """
    inflation = noise.new_ones(len(noise))
    if len(factors) == 1:
        return inflation
    squares = [factor.square() for factor in factors]
    for unrelated in range(len(factors)):
        weights = reduce(torch.mul, squares[:unrelated] + squares[unrelated + 1 :])
        inflation = torch.maximum(inflation, weighted_variance(noise, weights))
    return inflation


def _within_subject_products(rows: Tensor, subjects: Tensor, n_subjects: int) -> Tensor:
    """For each standardised row, the sum of the products of any two different samples of one subject."""
    subject_sums = rows.new_zeros(len(rows), n_subjects).index_add_(1, subjects, rows)
    return subject_sums.square().sum(1) - len(subjects)


def design_effect(columns: Tensor, residuals: Tensor, subjects: Tensor) -> Tensor:
    """How much the variance of each sum grows because a subject's samples resemble each other, of shape (terms,).

    `columns` and `residuals` are standardised, of shape (terms, samples). `subjects` has the shape (samples,).
    """
    sizes = subjects.bincount()
    pairs = float((sizes * (sizes - 1)).sum())
    if not pairs:
        return columns.new_ones(len(columns))
    in_columns = _within_subject_products(columns, subjects, len(sizes))
    in_residuals = _within_subject_products(residuals, subjects, len(sizes))
    effect = 1 + in_columns * in_residuals / (pairs * len(subjects))
    return effect.clamp(min=_LEAST_DESIGN_EFFECT)
