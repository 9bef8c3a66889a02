"""Backward elimination of the discoveries that only stood in for others.

A feature may be admitted beside several true markers because it is a little correlated with each. Beside all of them
it adds nothing. But separate signs of one disease also add little to each other, and those must stay. So a discovery
that is weak beside the others goes only if there is a further sign that it is a stand-in.

The thresholds here only take discoveries away. They trade power for fewer marker sets without a true marker.
"""

import numpy as np
from numpy.typing import NDArray

from markersift.methods.search.least_squares import RIDGE, LeastSquares, covariances

NEEDED_Z = 3.0
"""A term with this z beside all the others always stays."""

# The first sign: among samples with the same outcome, the term still follows what the others predict. A separate sign
# of the disease does that once in two hundred times.
_FOLLOWS_OTHERS_Z = 2.6
# The second sign: the terms that are needed have this multiple of their own z beside each other, at the median. Markers
# that add up to the outcome sharpen each other so, and then a true one has no reason to be weak. Separate signs of a
# disease mask each other.
_SHARPENING = 1.1
_FEWEST_TO_COMPARE = 2
# The second sign is too indirect to overrule a term that has this z alone.
_CERTAIN_Z = 5


def _follows_others_z(model: LeastSquares, terms: NDArray) -> NDArray:
    """The z of some terms' partial correlations, given the outcome, with what the other terms predict of it."""
    # With several outputs, each term is judged on the combination of them that it follows.
    contrasts = model.correlations[terms]
    weights = contrasts @ model.coefficients.T
    own_weights = weights[np.arange(len(terms)), terms] / model.precision[terms, terms]
    predictions = (weights - own_weights[:, None] * model.precision[terms]) @ model.columns

    predictions -= covariances(predictions, model.response) @ model.response
    products = predictions * (model.columns[terms] - contrasts @ model.response)
    # A sandwich variance, since on/off markers vary in one class only and a subject's samples are alike.
    deviations = products - products.mean(1, keepdims=True)
    variances = np.array([np.square(np.bincount(model.subjects, row)).sum() for row in deviations])
    return products.sum(1) / np.sqrt(variances + RIDGE**2)


def _sharpen_each_other(z_beside_others: NDArray, z_alone: NDArray) -> bool:
    """Whether the terms that are needed are clearer beside each other than alone."""
    needed = z_beside_others >= NEEDED_Z
    if needed.sum() < _FEWEST_TO_COMPARE:
        return False
    return bool(np.median(z_beside_others[needed] - _SHARPENING * z_alone[needed]) > 0)


def redundant_terms(model: LeastSquares, may_go: NDArray, needed_z: float) -> dict[int, float]:
    """The positions of the terms to drop, each with its last z beside the others.

    Parameters
    ----------
    model : LeastSquares
    may_go : ndarray of shape (terms,), bool
    needed_z : float
        A term with this z beside the others stays.
    """
    remaining = np.arange(len(may_go))
    dropped: dict[int, float] = {}
    while len(remaining) > 1 and may_go[remaining].any():
        z = model.z_beside_others()
        weak = np.flatnonzero(may_go[remaining] & (z < needed_z))
        z_alone = model.z_alone()
        is_stand_in = _follows_others_z(model, weak) > _FOLLOWS_OTHERS_Z
        if _sharpen_each_other(z, z_alone):
            is_stand_in |= z_alone[weak] < _CERTAIN_Z
        if not is_stand_in.any():
            break
        stand_ins = weak[is_stand_in]
        weakest = stand_ins[z[stand_ins].argmin()]
        dropped[int(remaining[weakest])] = float(z[weakest])
        staying = np.arange(len(remaining)) != weakest
        remaining = remaining[staying]
        model = model.of_terms(staying)
    return dropped
