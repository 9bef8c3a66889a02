"""One ranking of every feature: the area under a LASSO path in which lines and the admitted terms compete.

With no curve or product admitted, this is a sparse linear model's own ranking. That is why the method does not lose
to one on a small cohort.
"""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path
from torch import Tensor

from markersift.methods.search.features import LINE, Features, standardised
from markersift.methods.search.scans import line_covariances
from markersift.methods.search.working_set import Admitted, WorkingSet

_STRENGTHS = 12
_RIDGE = 0.002
_GROWTH = 100
_MOST_ACTIVE = 400
_PASSES = 8
_EVIDENCE_WEIGHT = 0.05


class Importance(NamedTuple):
    """Areas of shape (features,) and, for the working set's nonlinear terms, (terms,)."""

    features: NDArray
    terms: NDArray


def _handicap(term: Admitted, features: int) -> float:
    """The share of a term's z that is left after what its family's size, beyond one test a feature, gives by chance."""
    return float(np.sqrt(np.clip(1 - 2 * (term.log_trials - np.log(features)) / term.z**2, 0.1, 1)))


def _solve(columns: Tensor, targets: Tensor, strengths: NDArray) -> NDArray:
    """Coefficients of shape (outputs, strengths, columns), from the columns' Gram matrix alone."""
    samples = columns.shape[1]
    gram = (columns @ columns.T).double().cpu().numpy() / samples + _RIDGE * np.eye(len(columns))
    root = np.asfortranarray(np.linalg.cholesky(gram).T)
    paths = []
    for pull in (targets @ columns.T).double().cpu().numpy() / samples:
        # A square root of the Gram matrix is a table with the same solution and no more rows than columns.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            response = np.linalg.solve(root.T, pull)
            path = lasso_path(root, response, alphas=strengths / len(root), precompute=gram, random_state=0)[1]
        paths.append(path.T)
    return np.array(paths)


def path_importance(features: Features, working: WorkingSet, targets: Tensor) -> Importance:
    """Rank by least squares on targets (outputs, samples); for classes that is sparse discriminant analysis."""
    targets, nonlinear = standardised(targets), working.nonlinear
    handicaps = [_handicap(term, features.count) for term in nonlinear]
    extra = working.columns[[not term.is_linear for term in working.terms]] * targets.new_tensor(handicaps)[:, None]
    pulls = line_covariances(features, targets).abs().amax(1)
    noise = features.samples**-0.5
    top = max(float(torch.cat([pulls, (extra @ targets.T).flatten().abs() / features.samples]).max()), noise / 100)
    ceiling = noise * np.sqrt(2 * np.log(features.count + 1))
    # The path ends among the noise: at a third of its ceiling, or at the ceiling where the signal towers over it.
    strengths = np.geomspace(top, min(np.clip(top / 10, ceiling / 3, ceiling), top / 2), _STRENGTHS)

    active = pulls.argsort(descending=True, stable=True)[:_GROWTH]
    for passes_left in reversed(range(_PASSES)):
        columns = torch.cat([extra, features.form(LINE, active)])
        paths = _solve(columns, targets, strengths)
        residuals = targets[:, None] - targets.new_tensor(paths) @ columns
        pulls = line_covariances(features, residuals.flatten(0, 1)).abs().view(features.count, len(targets), -1).amax(1)
        pulls /= targets.new_tensor(strengths)
        # The root favours staying on the path over one large coefficient at its noisy end.
        areas = np.sqrt(np.abs(paths).sum(0)).mean(0) ** 2
        # Lines that would enter: those that would do so along more of the path come first.
        urge = ((pulls > 1.001).sum(1) * pulls.amax(1)).index_fill_(0, active, 0)
        entering = urge.argsort(descending=True, stable=True)[: min(_GROWTH, int((urge > 0).sum()))]
        if not (passes_left and len(entering)):
            break
        staying = np.argsort(-areas[len(extra) :], kind="stable")[:_MOST_ACTIVE]
        active = torch.cat([active[staying[areas[len(extra) :][staying] > 0]], entering])

    squares, term_areas = np.zeros(features.count), areas[: len(extra)] * handicaps
    squares[active.cpu().numpy()] = areas[len(extra) :] ** 2
    for term, area in zip(nonlinear, term_areas, strict=True):
        squares[term.members] += area**2
    # An effect may be too small for the path and yet certain, once the model has quietened the residual.
    evidence = 1e-4 * pulls[:, -1].double().cpu().numpy()
    for term in working.terms:
        evidence[term.members] = evidence[term.members].clip(min=term.z * _handicap(term, features.count))
    return Importance(np.sqrt(squares) + _EVIDENCE_WEIGHT * noise * evidence, term_areas)
