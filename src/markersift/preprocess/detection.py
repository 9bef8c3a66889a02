"""Whether a feature's being detected at all follows the outcome."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import ndtri

from markersift.design import Design
from markersift.stats.association import signed_root_g

# Carries the error rate. A feature is kept, and filled low, on this evidence, so chance must seldom give it anywhere
# in the table.
_FAMILYWISE_RATE = 0.02
# A lack of values is general if so many features, and such a share of all, have gaps, and the typical one of them
# leans to one class by this z beyond the error of a median.
_FEWEST_WITH_GAPS = 10
_SHARE_WITH_GAPS = 0.25
_GENERAL_Z = 0.5
_MEDIAN_ERRORS = 3
# The general lack is judged among so many features that are about as often missing, of which markers are a minority.
_PEERS = 21
# A lack that reaches even the most complete quarter of the features, by this z, is not from a detection limit.
_DROPOUT_Z = 1
# Where few features have gaps, those are usually tests that were not ordered, unless a class all but lacks one.
_ALL_BUT_ABSENT = 0.1


class Detection(NamedTuple):
    """What the gaps say of the outcome.

    Attributes
    ----------
    on_off : ndarray of shape (features,)
        Which features are detected more in one class, beyond chance and beyond that class's general lack of values.
    has_dropout : bool
        Whether a class lacks values throughout, in abundant features too.
    """

    on_off: NDArray
    has_dropout: bool


def _median_of_peers(z: NDArray) -> NDArray:
    """For z values in the order of their features' gaps, the median of each one's nearest."""
    width = min(_PEERS, len(z))
    medians = np.median(sliding_window_view(z, width), axis=1)
    return medians[(np.arange(len(z)) - width // 2).clip(0, len(medians) - 1)]


def detection_of(present: NDArray, design: Design) -> Detection:
    """Test each column of `present` (samples, features), for each class or half of the outcome against the rest."""
    on_off = np.zeros(present.shape[1], dtype=bool)
    missing_shares = 1 - present.mean(0)
    tested = np.flatnonzero((missing_shares > 0) & (missing_shares < 1))
    if not len(tested):
        return Detection(on_off, False)
    tested = tested[missing_shares[tested].argsort(kind="stable")]
    codes = design.outcome.contrast().codes
    # A subject's samples of one class count as one.
    weights = 1 / pd.Series(codes).groupby([design.subjects, codes]).transform("size").to_numpy()
    levels = np.unique(codes)
    compared = levels[1:] if len(levels) <= 2 else levels
    gaps_are_common = len(tested) >= max(_FEWEST_WITH_GAPS, _SHARE_WITH_GAPS * len(on_off))
    most_complete = max(0, len(on_off) // 4 - int((missing_shares == 0).sum()))

    has_dropout = False
    for level in compared:
        z, rates = signed_root_g(present[:, tested], codes == level, weights)
        needed = -ndtri(_FAMILYWISE_RATE / (2 * len(tested) * len(compared)))
        is_evidence = np.abs(z) > needed
        if not gaps_are_common:
            is_evidence &= rates.min(0) < _ALL_BUT_ABSENT
        elif abs(np.median(z)) > _GENERAL_Z + _MEDIAN_ERRORS / np.sqrt(len(z)):
            is_evidence &= np.abs(z - _median_of_peers(z)) > needed
            has_dropout |= most_complete > 0 and bool(abs(np.median(z[:most_complete])) > _DROPOUT_Z)
        on_off[tested[is_evidence]] = True
    return Detection(on_off, has_dropout)
