"""Allowing for the design: covariates, batches and the run order as fixed terms, and comparing within subjects."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from markersift.design import Design, SampleInfo

# Drift is a polynomial in each batch, with one degree for so many samples, up to a cubic.
_SAMPLES_A_DEGREE = 30
_HIGHEST_DEGREE = 3
# Two samples would fit a line exactly, and a few more would be left with next to no evidence.
_FEWEST_FOR_A_TREND = 8
# A covariate that leans this far, as CRP does, may act through its logarithm, for which its normal scores stand in.
_SKEWED = 1
# A direction with less of the terms' spread than this is only rounding: indicators of batches sum to one.
_RANK_TOLERANCE = 1e-6
# A design is paired when this share of its subjects have samples of several classes. One slip of a label is not.
_PAIRED_SHARE = 0.25
# Keeps a feature that never varies within a subject, such as sex, from becoming nothing.
_LEAST_WITHIN_VARIANCE = 1e-3


def _covariate_terms(covariates: NDArray, is_plain: bool) -> list[NDArray]:
    """Each covariate with its gaps at the mean, an indicator of those gaps and, if it is skewed, its normal scores."""
    if not covariates.shape[1]:
        return []
    frame = pd.DataFrame(covariates)
    skewed = frame.loc[:, (frame.skew().abs() > _SKEWED) & (not is_plain)]
    normal_scores = ndtri(skewed.rank() / (skewed.count() + 1))
    graded = pd.concat([frame, normal_scores], axis=1, ignore_index=True)
    scores = ((graded - graded.mean()) / graded.std()).fillna(0)
    return [*scores.to_numpy().T, *frame.isna().to_numpy(float).T]


def _drift_terms(run_order: NDArray, in_batch: NDArray) -> list[NDArray]:
    """Legendre polynomials of the order within one batch, and zero outside it."""
    rows = in_batch & ~np.isnan(run_order)
    order = run_order[rows]
    if len(order) < _FEWEST_FOR_A_TREND or np.ptp(order) == 0:
        return []
    degree = min(1 + len(order) // _SAMPLES_A_DEGREE, _HIGHEST_DEGREE)
    terms = np.zeros((len(rows), degree))
    terms[rows] = np.polynomial.legendre.legvander(2 * (order - order.min()) / np.ptp(order) - 1, degree)[:, 1:]
    return list(terms.T)


def fixed_terms(samples: SampleInfo, is_plain: bool = False) -> NDArray:
    """Standardised, uncorrelated columns of shape (samples, terms) that span the covariates, batches and drift.

    If `is_plain`, each covariate is a straight line, as in an ordinary linear model.
    """
    terms = _covariate_terms(samples.covariates, is_plain)
    for in_batch in samples.batch_masks():
        terms.append(in_batch.astype(float))
        if samples.run_order is not None:
            terms += _drift_terms(samples.run_order, in_batch)
    centred = np.column_stack(terms)
    centred -= centred.mean(0)
    basis, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    return basis[:, spreads > _RANK_TOLERANCE * np.sqrt(len(centred))] * np.sqrt(len(centred))


def residualised(X: NDArray, terms: NDArray) -> NDArray:
    """X (samples, columns) without what `fixed_terms` explain. The columns keep their means."""
    return X - terms @ (terms.T @ X / len(X)) if terms.shape[1] else X


def without_design_effects(X: NDArray, design: Design, training: NDArray | slice = slice(None)) -> NDArray:
    """X as if all samples shared their covariates and batch, with the outcome's own effect left whole.

    The design's effects are learned from the rows `training`. A test on those rows would overstate the outcome's
    effects, since it forgets that the design's were estimated.
    """
    terms = fixed_terms(design)
    if not terms.shape[1]:
        return X
    targets = design.outcome.least_squares_targets().T.astype(float)
    predictors = np.hstack([terms, targets])[training]
    slopes = np.linalg.lstsq(predictors - predictors.mean(0), X[training], rcond=_RANK_TOLERANCE)[0]
    return X - terms @ slopes[: terms.shape[1]]


def is_paired(design: Design) -> bool:
    """Whether many subjects have samples of more than one class."""
    if design.n_subjects == len(design):
        return False
    classes_a_subject = pd.Series(design.outcome.levels.codes).groupby(design.subjects).nunique()
    return bool((classes_a_subject > 1).mean() >= _PAIRED_SHARE)


def within_subjects(X: NDArray, subjects: NDArray) -> NDArray:
    """X (samples, columns) without as much of each subject's mean as a random-effects model would take out.

    This is Fuller and Battese's (1973) transformation. A feature that differs much between people is compared
    within them, as by a paired test, and one that does not is left as it is. It never sees the outcome.
    """
    sizes = np.bincount(subjects)
    centred = X - X.mean(0)
    means = pd.DataFrame(centred).groupby(subjects).mean().to_numpy()
    within = np.square(centred - means[subjects]).sum(0) / (len(X) - len(sizes))
    total = centred.var(0)
    within = np.maximum(within, _LEAST_WITHIN_VARIANCE * total + np.finfo(np.float32).tiny)
    between = (total - within).clip(0)
    shares = 1 - np.sqrt(within / (within + sizes[:, None] * between))
    return centred - (shares * means)[subjects]


def adjuster(design: Design) -> Callable[[NDArray], NDArray] | None:
    """`for_testing` as a function of X alone, for many blocks of columns. None if it would change nothing."""
    terms = fixed_terms(design)
    if is_paired(design):
        return lambda X: within_subjects(residualised(X, terms), design.subjects)
    return (lambda X: residualised(X, terms)) if terms.shape[1] else None


def for_testing(X: NDArray, design: Design) -> NDArray:
    """X (samples, columns) as a test of single features should see it: beyond the fixed terms, and within pairs."""
    adjust = adjuster(design)
    return X if adjust is None else adjust(X)
