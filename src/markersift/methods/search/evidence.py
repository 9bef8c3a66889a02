"""How unlikely a term's agreement with the residual would be, if the term were unrelated to it.

A scan tries millions of terms, so the tail matters at probabilities near 1e-9: beyond any affordable number of
permutations, and far from normal for rare classes or zero-heavy columns. The saddlepoint approximation gives that
tail for resampling the term's values against the residual.
"""

import torch
from torch import Tensor

from markersift.methods.search.features import standardised

_BINS = 32


def _binned(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Standardised rows as values and shares of shape (rows, bins), and each row's widest gap between values."""
    low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
    width = (high - low).clamp(min=1e-10) / (_BINS - 1)
    bins = (rows - low).div_(width).add_(0.5).long()
    counts = rows.new_zeros(len(rows), _BINS).scatter_add_(1, bins, torch.ones_like(rows))
    values = torch.zeros_like(counts).scatter_add_(1, bins, rows) / counts.clamp(min=1)
    shares = counts / rows.shape[1]
    values /= (shares * values.square()).sum(1, keepdim=True).clamp(min=1e-10).sqrt()
    place = torch.arange(_BINS, device=rows.device)
    gap = (place - torch.where(counts > 0, place, 0).cummax(1).values).amax(1) + 1
    return values, shares, gap * width[:, 0]


def saddlepoint_z(columns: Tensor, residuals: Tensor, correlations: Tensor) -> Tensor:
    """Turn correlations between standardised rows (terms, samples) into z values with normal tails."""
    samples = columns.shape[1]
    values, shares, jump = _binned(columns * correlations.sign()[:, None])
    weights, weight_shares, weight_jump = _binned(residuals)
    # Half a step of the sum, as a continuity correction: it matters only for discrete columns.
    observed = (correlations.abs() - jump * weight_jump / (2 * samples)).clamp(min=0)
    products = weights[:, :, None] * values[:, None, :]
    rate = torch.zeros_like(observed)
    # Every tilt gives a lower bound of the rate, so a coarse search errs on the safe side.
    for multiple in torch.logspace(-1.1, 0.5, 17).tolist():
        tilt = observed * multiple
        growth = (products * tilt[:, None, None]).expm1_() @ shares[:, :, None]
        cumulant = (growth[:, :, 0].clamp(min=-0.999999).log1p() * weight_shares).sum(1)
        rate = torch.fmax(rate, tilt * observed - cumulant)
    return (2 * samples * rate).sqrt()


def uneven_variance(parts: list[Tensor], residuals: Tensor) -> Tensor:
    """How much the variance of a product's sum grows because the residual is larger where some of its factors are.

    `parts` holds the factors, each of shape (terms, samples). The result is the worst over which factor is the
    unrelated one, and at least 1.
    """
    inflation = residuals.new_ones(len(residuals))
    if len(parts) > 1:
        squares, energy = [part.square() for part in parts], residuals.square()
        for index in range(len(parts)):
            rest, *others = squares[:index] + squares[index + 1 :]
            for other in others:
                rest = rest * other
            inflation = torch.maximum(inflation, (rest * energy).sum(1) / rest.sum(1).clamp(min=1e-10))
    return inflation


def design_effect(columns: Tensor, residuals: Tensor, subjects: Tensor) -> Tensor:
    """How much the variance of each sum grows because a subject's samples resemble each other."""
    sizes = subjects.bincount()
    samples, pairs = len(subjects), float((sizes * (sizes - 1)).sum())
    if not pairs:
        return columns.new_ones(len(columns))
    shared = [
        rows.new_zeros(len(rows), len(sizes)).index_add_(1, subjects, rows).square().sum(1) - samples
        for rows in (columns, residuals)
    ]
    # Paired designs can lower the variance, but an estimate near zero would turn chance into certainty.
    return (1 + shared[0] * shared[1] / (pairs * samples)).clamp(min=0.25)


def new_directions(parts: list[Tensor], is_product: Tensor, basis: Tensor) -> tuple[Tensor, Tensor]:
    """Terms as standardised columns, and the same without what the orthonormal rows of `basis` already span.

    A product loses its own factors first, so that it is not credited with their effects alone. A term that is almost
    wholly spanned becomes zeros.
    """
    columns = parts[0].clone()
    for part in parts[1:]:
        columns *= part
    columns -= columns.mean(1, keepdim=True)
    if len(parts) > 1:
        for part in parts:
            columns.addcmul_(part, (columns * part).mean(1, keepdim=True) * is_product[:, None], value=-1)
    columns = standardised(columns)
    rest = torch.addmm(columns, columns @ basis.T, basis, alpha=-1)
    left = rest.square().mean(1, keepdim=True)
    return columns, rest.mul_(torch.where(left > 0.05, left.rsqrt(), 0))
