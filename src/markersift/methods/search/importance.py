"""One ranking of every feature: the area under a LASSO path in which lines and the admitted terms compete.

With no curve or product admitted, this is a sparse linear model's own ranking. That is why the method does not lose
to one on a small cohort. The thresholds here bear on the ranking, and none on the error rate.
"""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path
from torch import Tensor

from markersift.methods.search.features import Features
from markersift.methods.search.scans import line_covariances
from markersift.methods.search.terms import LINE, ScoredTerm
from markersift.methods.search.working_set import WorkingSet
from markersift.network.standard_scores import standardised

# Saves time: the path is solved at this many strengths.
_STRENGTHS = 12
# The path aims to end at a tenth of its first strength. It ends no lower than a third of the noise's ceiling and no
# higher than that ceiling, but always falls by half.
_USUAL_FALL = 10
_LEAST_FALL = 2
_CEILING_TO_LOWEST_END = 3
# Keeps the first strength above zero where nothing covaries with the outcome: it is at least the noise over this.
_NOISE_TO_LEAST_START = 100
# Keeps the Gram matrix invertible, and lets copies of a feature share its coefficient.
_RIDGE = 0.002

# These save time. The path is solved on an active set of lines, which grows by those that violate the
# Karush-Kuhn-Tucker (KKT) conditions: their covariance with the residual exceeds the strength.
_MOST_PASSES = 8
_MOST_ENTERING = 100
_MOST_STAYING = 400
_KKT_TOLERANCE = 1.001

# An admitted term keeps at least this share of its z² after the discount for its family's size.
_LEAST_SHARE_KEPT = 0.1
# What a unit of z adds to an importance, in standard errors of a covariance. It lifts a small but certain effect
# above the noise at the path's end.
_EVIDENCE_WEIGHT = 0.05
# Orders the features that never enter the path by how near they came, with too little weight to reorder the others.
_NEAR_MISS_WEIGHT = 1e-4


class Importance(NamedTuple):
    """Areas of shape (features,) and, for the working set's nonlinear terms, (terms,)."""

    features: NDArray
    terms: NDArray


class _Path(NamedTuple):
    """The LASSO path on the nonlinear terms and the `active` lines.

    `kkt_ratios`, of shape (features, strengths), is each line's covariance with the residual over the strength.
    """

    active: Tensor
    term_areas: NDArray
    line_areas: NDArray
    kkt_ratios: Tensor


def _multiplicity_discount(term: ScoredTerm, n_features: int) -> float:
    """The share of a term's z that is left after what its family's size, beyond one test a feature, gives by chance."""
    # The largest z² among m tests of noise is about 2 log m.
    by_chance = 2 * (term.log_tests - np.log(n_features))
    return float(np.sqrt(np.clip(1 - by_chance / term.z**2, _LEAST_SHARE_KEPT, 1)))


def _strengths(largest_covariance: float, features: Features) -> NDArray:
    """A geometric grid from where the first column enters down into the noise."""
    noise = features.samples**-0.5
    noise_ceiling = noise * np.sqrt(2 * np.log(features.count + 1))  # The largest covariance that chance gives.
    first = max(largest_covariance, noise / _NOISE_TO_LEAST_START)
    last = np.clip(first / _USUAL_FALL, noise_ceiling / _CEILING_TO_LOWEST_END, noise_ceiling)
    return np.geomspace(first, min(last, first / _LEAST_FALL), _STRENGTHS)


def _lasso_coefficients(columns: Tensor, response: Tensor, strengths: NDArray) -> NDArray:
    """Coefficients of shape (outputs, strengths, columns), from the columns' Gram matrix alone."""
    samples = columns.shape[1]
    gram = (columns @ columns.T).double().cpu().numpy() / samples + _RIDGE * np.eye(len(columns))
    covariances = (response @ columns.T).double().cpu().numpy() / samples
    # A square root of the Gram matrix is a table with the same solution and no more rows than columns.
    root = np.asfortranarray(np.linalg.cholesky(gram).T)
    paths = []
    for of_output in covariances:
        root_response = np.linalg.solve(root.T, of_output)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            _, path, _ = lasso_path(root, root_response, alphas=strengths / len(root), precompute=gram, random_state=0)
        paths.append(path.T)
    return np.array(paths)


def _solve_path(features: Features, terms: Tensor, active: Tensor, response: Tensor, strengths: NDArray) -> _Path:
    """Solve the path on the columns `terms` and the lines of the features `active`."""
    columns = torch.cat([terms, features.form(LINE, active)])
    coefficients = _lasso_coefficients(columns, response, strengths)
    residuals = response[:, None] - response.new_tensor(coefficients) @ columns
    covariances = line_covariances(features, residuals.flatten(0, 1)).abs()
    kkt_ratios = covariances.view(features.count, len(response), -1).amax(1) / response.new_tensor(strengths)
    # The root favours staying on the path over one large coefficient at its noisy end.
    areas = np.sqrt(np.abs(coefficients).sum(0)).mean(0) ** 2
    return _Path(active, areas[: len(terms)], areas[len(terms) :], kkt_ratios)


def _entering_lines(path: _Path) -> Tensor:
    """The lines that violate the KKT conditions. Those that do so along more of the path come first."""
    violated_strengths = (path.kkt_ratios > _KKT_TOLERANCE).sum(1)
    kkt_violation = violated_strengths * path.kkt_ratios.amax(1)
    kkt_violation[path.active] = 0
    count = min(_MOST_ENTERING, int((kkt_violation > 0).sum()))
    return kkt_violation.argsort(descending=True, stable=True)[:count]


def _active_set_path(features: Features, terms: Tensor, response: Tensor) -> _Path:
    """The path on the columns `terms` and all lines, found by growing an active set."""
    of_lines = line_covariances(features, response).abs().amax(1)
    of_terms = (terms @ response.T).flatten().abs() / features.samples
    strengths = _strengths(float(torch.cat([of_lines, of_terms]).max()), features)
    active = of_lines.argsort(descending=True, stable=True)[:_MOST_ENTERING]
    for _ in range(_MOST_PASSES):
        path = _solve_path(features, terms, active, response, strengths)
        entering = _entering_lines(path)
        if not len(entering):
            break
        largest = np.argsort(-path.line_areas, kind="stable")[:_MOST_STAYING]
        staying = largest[path.line_areas[largest] > 0]
        active = torch.cat([active[staying], entering])
    return path


def path_importance(features: Features, working: WorkingSet, response: Tensor) -> Importance:
    """Rank by least squares on a response (outputs, samples). For classes that is sparse discriminant analysis."""
    response = standardised(response)
    # A column that is scaled down needs a larger coefficient, and so pays more of the penalty.
    discounts = [_multiplicity_discount(term, features.count) for term in working.nonlinear]
    terms = working.nonlinear_columns * response.new_tensor(discounts)[:, None]
    path = _active_set_path(features, terms, response)

    term_areas = path.term_areas * discounts
    squared_areas = np.zeros(features.count)
    squared_areas[path.active.cpu().numpy()] = path.line_areas**2
    for term, area in zip(working.nonlinear, term_areas, strict=True):
        squared_areas[term.members] += area**2

    # An effect may be too small for the path and yet certain, once the model has quietened the residual.
    evidence = _NEAR_MISS_WEIGHT * path.kkt_ratios[:, -1].double().cpu().numpy()
    for term in working.terms:
        discounted_z = term.z * _multiplicity_discount(term, features.count)
        evidence[term.members] = evidence[term.members].clip(min=discounted_z)
    noise = features.samples**-0.5
    return Importance(np.sqrt(squared_areas) + _EVIDENCE_WEIGHT * noise * evidence, term_areas)
