"""Spectra that resemble no other, such as failed spots. They are only named, so these limits change no result."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# With fewer spectra or bins there is no usual likeness to compare with.
_FEWEST_SPECTRA = 5
_FEWEST_BINS = 21
# Spectra are not yet aligned, so they are compared in bins that are coarse enough to forgive drift.
_COARSE_BINS = 1500
_BINS_TO_AVERAGE = 3
_MOST_SPECTRA_TO_COMPARE_WITH = 2000
"""It only saves time."""
_LEAST_SHARE_OF_USUAL_LIKENESS = 0.5
_SMALLEST_NORM = 1e-12


def outlying_spectra(values: NDArray) -> NDArray:
    """A mask over spectra of shape (spectra, bins): those far less like their nearest neighbour than is usual."""
    n_spectra, n_bins = values.shape
    if n_spectra < _FEWEST_SPECTRA or n_bins < _FEWEST_BINS:
        return np.zeros(n_spectra, dtype=bool)
    starts = np.arange(0, n_bins, max(1, n_bins // _COARSE_BINS))
    coarse = np.sqrt(np.add.reduceat(np.nan_to_num(values).clip(0), starts, axis=1))
    smooth = sliding_window_view(coarse, _BINS_TO_AVERAGE, axis=1).mean(axis=2)[:, ::_BINS_TO_AVERAGE]
    slopes = np.diff(smooth, axis=1)  # These show the peaks, and hardly the baseline.
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True).clip(_SMALLEST_NORM)

    others = np.arange(0, n_spectra, n_spectra // _MOST_SPECTRA_TO_COMPARE_WITH + 1)
    cosines = slopes @ slopes[others].T
    cosines[others, np.arange(len(others))] = -1  # No spectrum is its own neighbour.
    nearest = cosines.max(axis=1)
    return nearest < _LEAST_SHARE_OF_USUAL_LIKENESS * np.median(nearest)
