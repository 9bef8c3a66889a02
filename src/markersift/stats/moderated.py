"""A linear model for each of many features, with moderated t and F tests.

Smyth (2004), Linear models and empirical Bayes methods for assessing differential expression in microarray
experiments. The results are those of limma's `lmFit` and `eBayes`, with each feature fitted where it has values.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import digamma, fdtrc, polygamma, stdtr, stdtrit

from markersift.stats.intervals import UPPER_QUANTILE

# A direction of the scaled design with a smaller sum of squares than this is only rounding.
_RANK_TOLERANCE = 1e-7
# A contrast can be estimated if the design spans it to within this.
_ESTIMABLE = 1e-5
# As in limma, a variance counts as at least this share of the median one when the prior is estimated.
_LEAST_VARIANCE_SHARE = 1e-5
# With fewer prior degrees of freedom, variances span so many powers of ten that the features have different units.
# Moderating would then drown one with small units. limma has no such rule.
_LEAST_PRIOR_DF = 0.5
# Only saves memory: about so many numbers are held for one run of features.
_BLOCK_VALUES = 2_000_000


class FeatureTests(NamedTuple):
    """Each feature's tests. NaN marks what could not be estimated.

    Attributes
    ----------
    p_overall : ndarray of shape (features,)
        Of any effect of the outcome.
    estimates, margins, p_values : ndarray of shape (contrasts, features)
        An estimate's 95% interval reaches its margin to either side.
    deviations, df : ndarray of shape (features,)
        The standard deviation that the model leaves, and its degrees of freedom.
    """

    p_overall: NDArray
    estimates: NDArray
    margins: NDArray
    p_values: NDArray
    deviations: NDArray
    df: NDArray


class _Fits(NamedTuple):
    """Least-squares results, whose last axis is the features."""

    estimates: NDArray
    unscaled_variances: NDArray
    tested_squares: NDArray
    tested_df: NDArray
    residual_squares: NDArray
    residual_df: NDArray


def _pseudo_inverses(grams: NDArray) -> tuple[NDArray, NDArray]:
    """The inverses of matrices (patterns, terms, terms) as far as they have one, and their ranks."""
    eigenvalues, eigenvectors = np.linalg.eigh(grams)
    is_spanned = eigenvalues > _RANK_TOLERANCE
    reciprocals = np.divide(1, eigenvalues, out=np.zeros_like(eigenvalues), where=is_spanned)
    return (eigenvectors * reciprocals[:, None]) @ eigenvectors.mT, is_spanned.sum(1)


def _least_squares(Y: NDArray, observed: NDArray, design: NDArray, contrasts: NDArray, strata: NDArray) -> _Fits:
    """Fit features Y (samples, features). `observed` has a column for each, or one for all. Tested terms come first."""
    samples, terms = design.shape
    n_tested = contrasts.shape[1]
    membership = csr_array((np.ones(samples), (strata, np.arange(samples))))
    sizes = membership @ observed

    def centred(values: NDArray) -> NDArray:
        """Of shape (samples, features, columns). Taking out each stratum's mean fits an intercept for it."""
        sums = (membership @ values.reshape(samples, -1)).reshape(-1, *values.shape[1:])
        return (values - (sums / sizes.clip(1)[:, :, None])[strata]) * observed[:, :, None]

    Y = centred(np.where(observed, Y, 0).astype(float)[:, :, None])[:, :, 0]
    columns = centred(observed[:, :, None] * design[:, None]).transpose(1, 0, 2)
    grams = columns.mT @ columns
    moments = (Y.T @ design)[:, :, None]
    inverses, ranks = _pseudo_inverses(grams)
    null_inverses, null_ranks = _pseudo_inverses(grams[:, n_tested:, n_tested:])
    coefficients = inverses @ moments
    explained = (coefficients * moments).sum((1, 2))
    explained_by_null = (null_inverses @ moments[:, n_tested:] * moments[:, n_tested:]).sum((1, 2))

    weights = np.pad(contrasts, ((0, 0), (0, terms - n_tested)))
    is_estimable = np.abs(weights @ grams @ inverses - weights).max(2) < _ESTIMABLE * np.abs(weights).max(1)
    unscaled_variances = np.where(is_estimable, (weights @ inverses * weights).sum(2), np.nan)
    estimates = np.where(is_estimable, coefficients[:, :, 0] @ weights.T, np.nan)
    features = Y.shape[1]
    return _Fits(
        estimates.T,
        np.broadcast_to(unscaled_variances, estimates.shape).T,
        (explained - explained_by_null).clip(0),
        np.broadcast_to(ranks - null_ranks, features),
        (np.einsum("ij,ij->j", Y, Y) - explained).clip(0),
        np.broadcast_to(observed.sum(0) - (sizes > 0).sum(0) - ranks, features),
    )


def _fit_features(Y: NDArray, design: NDArray, contrasts: NDArray, strata: NDArray) -> _Fits:
    """Complete features share one design. Each of the others has that of its own samples."""
    has_gaps = np.isnan(Y.max(0))
    parts = []
    positions = []
    for is_gappy in False, True:
        features = np.flatnonzero(has_gaps == is_gappy)
        step = max(1, _BLOCK_VALUES // (design.size if is_gappy else len(Y)))
        for start in range(0, len(features), step):
            positions.append(features[start : start + step])
            block = Y[:, positions[-1]]
            observed = ~np.isnan(block if is_gappy else block[:, :1])
            parts.append(_least_squares(block, observed.astype(float), design, contrasts, strata))
    order = np.concatenate(positions).argsort()
    return _Fits(*(np.concatenate(field, axis=-1)[..., order] for field in zip(*parts, strict=True)))


def variance_prior(variances: NDArray, df: NDArray) -> tuple[float, float]:
    """The scale and the degrees of freedom of the features' true variances, from the moments of their logarithms."""
    from scipy.optimize import brentq  # Late, so that `predict` need not import it.

    if len(variances) < 2 or not np.median(variances) > 0:
        return 0.0, 0.0
    variances = variances.clip(_LEAST_VARIANCE_SHARE * np.median(variances))
    logarithms = np.log(variances) - digamma(df / 2) + np.log(df / 2)
    excess = logarithms.var(ddof=1) - polygamma(1, df / 2).mean()
    if excess <= 0:
        return float(variances.mean()), np.inf
    # The trigamma function lies between 1/x and 1/x + 1/x².
    half_df = brentq(lambda x: polygamma(1, x) - excess, 1 / (2 * excess), 2 / excess + 1)
    if 2 * half_df < _LEAST_PRIOR_DF:
        return 0.0, 0.0
    return float(np.exp(logarithms.mean() + digamma(half_df) - np.log(half_df))), 2 * half_df


def _moderated_variances(squares: NDArray, df: NDArray) -> tuple[NDArray, NDArray]:
    """The posterior variances of features that are alike, and their degrees of freedom."""
    has_variance = df > 0
    scale, prior_df = variance_prior(squares[has_variance] / df[has_variance], df[has_variance])
    total_df = np.minimum(df + prior_df, df.sum())
    if np.isinf(prior_df):
        return np.full(len(df), scale), total_df
    return (squares * has_variance + prior_df * scale) / (df + prior_df), total_df


def moderated_tests(
    Y: NDArray, tested: NDArray, contrasts: NDArray, fixed: NDArray, strata: NDArray, families: NDArray
) -> FeatureTests:
    """Test each feature's dependence on some terms, beside others.

    Parameters
    ----------
    Y : ndarray of shape (samples, features)
        With NaN for gaps.
    tested : ndarray of shape (samples, terms)
    contrasts : ndarray of shape (contrasts, terms)
        Weights on the coefficients of those terms.
    fixed : ndarray of shape (samples, other terms)
        Standardised.
    strata : ndarray of shape (samples,)
        Numbered from 0. Each has its own intercept, as a subject has in a paired design.
    families : ndarray of shape (features,)
        Features with the same label are on one scale, and share a prior for their variances.
    """
    spreads = tested.std(0)
    spreads[spreads == 0] = 1
    design = np.hstack([(tested - tested.mean(0)) / spreads, fixed])
    fits = _fit_features(Y, design, contrasts / spreads, strata)
    variances = np.empty(Y.shape[1])
    df = np.empty(Y.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):  # A feature may have no residual, or no degree of freedom.
        for family in np.unique(families):
            members = families == family
            moderated = _moderated_variances(fits.residual_squares[members], fits.residual_df[members])
            variances[members], df[members] = moderated
        standard_errors = np.sqrt(fits.unscaled_variances * variances)
        distinct_df, df_positions = np.unique(df, return_inverse=True)  # The quantile is slow to find.
        return FeatureTests(
            fdtrc(fits.tested_df, df, fits.tested_squares / fits.tested_df / variances),
            fits.estimates,
            stdtrit(distinct_df, UPPER_QUANTILE)[df_positions] * standard_errors,
            2 * stdtr(df, -np.abs(fits.estimates / standard_errors)),
            np.sqrt(variances),
            df,
        )
