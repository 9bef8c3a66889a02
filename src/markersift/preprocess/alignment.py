"""Moving spectra along the m/z axis, so that their peaks fall in the same bins."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

DRIFT_PPM = 3000
"""The largest shift. A linear MALDI calibration seldom drifts further."""
# Only saves time: the number of shifts to try grows as the square of this.
_MOST_DRIFT_BINS = 40
SEGMENTS = 8
"""A shift is scored as if it were constant over each of so many parts of the axis."""


def _candidate_shifts(reach: int) -> NDArray:
    """Shifts at the first and the last bin, of shape (candidates, 2). The least come first, and so win a tie."""
    lags = range(-reach, reach + 1)
    # A calibration drifts more than it stretches.
    shifts = np.array([(first, last) for first in lags for last in lags if abs(last - first) <= reach / 2])
    return shifts[np.abs(shifts).sum(1).argsort(kind="stable")]


def aligned_to(reference: NDArray, spectra: NDArray, ppm: float) -> NDArray:
    """Move each of `spectra` (spectra, bins) to fit `reference` best, by a shift that is linear in log m/z."""
    length = spectra.shape[1]
    reach = min(round(DRIFT_PPM / ppm), _MOST_DRIFT_BINS)
    # Row k is the reference as a spectrum that has drifted by k − reach bins would show it.
    drifted = sliding_window_view(np.pad(reference - np.median(reference), reach), length)[::-1]
    cuts = np.linspace(0, length, SEGMENTS + 1).astype(int)
    cross_correlations = [spectra[:, start:stop] @ drifted[:, start:stop].T for start, stop in pairwise(cuts)]

    shifts = _candidate_shifts(reach)
    middles = (np.arange(SEGMENTS) + 0.5) / SEGMENTS
    rows_by_segment = np.rint(shifts @ [1 - middles, middles]).astype(int).T + reach
    agreement = np.sum([one[:, rows] for one, rows in zip(cross_correlations, rows_by_segment, strict=True)], axis=0)

    positions = np.arange(length)
    result = np.empty_like(spectra)
    for row, (first, last) in enumerate(shifts[agreement.argmax(1)]):
        shift = np.rint(np.linspace(first, last, length)).astype(int)
        result[row] = spectra[row].take(positions + shift, mode="clip")
    return result
