"""From binned spectra to peak intensities.

`condition` treats each spectrum alone, so it runs once. `PeakPicker` learns from many, so each fold has its own.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, peak_widths
from sklearn.base import BaseEstimator, TransformerMixin

from markersift.errors import InputError
from markersift.io.names import unique
from markersift.io.sources import extra
from markersift.io.spectra.spectrum import Bins

SMOOTHING_BINS = 1.5
BASELINE_PPM = 15_000
DRIFT_PPM = 3000
MOST_PEAKS = 3000
_SEGMENTS = 8


def condition(X: ArrayLike, ppm: float) -> NDArray[np.float32]:
    """Take square roots, smooth, and remove the SNIP baseline. X has the shape (spectra, bins), NaN out of range."""
    snip = extra("pybaselines.smooth", "spectra").snip
    result = np.array(X, dtype=np.float32, order="C")
    for spectrum in result:
        if (measured := np.isfinite(spectrum)).any():
            smooth = gaussian_filter1d(np.sqrt(spectrum[measured].clip(0), dtype=float), SMOOTHING_BINS)
            window = min(round(BASELINE_PPM / ppm), (len(smooth) - 1) // 2)
            # SNIP follows the floor of the noise, so it gets a smoother copy.
            baseline = (
                snip(gaussian_filter1d(smooth, 2), window, decreasing=True, pad_kwargs={"mode": "edge"})[0]
                if window
                else 0
            )
            spectrum[measured] = smooth - baseline
    return result


def _normalised(spectra: NDArray) -> NDArray:
    spectra = np.nan_to_num(spectra)
    return spectra / spectra.clip(0).mean(1, keepdims=True).clip(1e-30)


def _aligned(spectra: NDArray, reference: NDArray, ppm: float) -> NDArray:
    """Move each spectrum to fit the reference best, by a shift that changes linearly along log m/z."""
    length, reach = spectra.shape[1], min(round(DRIFT_PPM / ppm), 40)
    lags = np.arange(-reach, reach + 1)
    # Row k is the reference as a spectrum that has drifted by lags[k] would show it.
    drifted = np.lib.stride_tricks.sliding_window_view(np.pad(reference - np.median(reference), reach), length)[::-1]
    cuts = np.linspace(0, length, _SEGMENTS + 1).astype(int)
    fits = [spectra[:, start:stop] @ drifted[:, start:stop].T for start, stop in pairwise(cuts)]
    ends = np.array([(first, last) for first in lags for last in lags if abs(last - first) <= reach / 2])
    ends = ends[np.abs(ends).sum(1).argsort(kind="stable")]  # A tie goes to the least movement.
    middles = (np.arange(_SEGMENTS) + 0.5) / _SEGMENTS
    steps = np.rint(ends @ [1 - middles, middles]).astype(int) + reach
    best = ends[np.sum([fit[:, step] for fit, step in zip(fits, steps.T, strict=True)], axis=0).argmax(1)]
    places, result = np.arange(length), np.empty_like(spectra)
    for row, (first, last) in enumerate(best):
        result[row] = spectra[row].take(places + np.rint(np.linspace(first, last, length)).astype(int), mode="clip")
    return result


class Peaks(NamedTuple):
    """What is learned from training spectra, within the run `bins` that they cover.

    `reference` has the shape (bins,). `windows` (peaks, 3) holds each peak's first bin, apex and end, and `levels`
    (peaks,) its median intensity.
    """

    bins: Bins
    reference: NDArray
    windows: NDArray
    levels: NDArray

    def align(self, conditioned: NDArray, bins: Bins) -> NDArray:
        """Conditioned spectra on any run of bins, normalised and aligned on this one."""
        return _aligned(_normalised(bins.copy_into(conditioned, self.bins)), self.reference, self.bins.ppm)

    def heights(self, aligned: NDArray) -> NDArray:
        """Each window's mean, of shape (spectra, peaks)."""
        start, _, stop = self.windows.T
        return np.column_stack([aligned[:, a:b].mean(1, dtype=float) for a, b in zip(start, stop, strict=True)])

    def measure(self, conditioned: NDArray, bins: Bins) -> NDArray:
        """Intensities of shape (spectra, peaks), NaN where a spectrum does not reach.

        Each spectrum is divided by its median ratio to the usual intensities, so that one large marker does not make
        every other peak look like one.
        """
        heights = self.heights(self.align(conditioned, bins))
        heights[np.isnan(bins.copy_into(conditioned, self.bins)[:, self.windows[:, 1]])] = np.nan
        strong = (self.levels >= np.median(self.levels)) & (self.levels > 0)
        ratios = pd.DataFrame(heights[:, strong] / self.levels[strong]).median(axis=1).to_numpy()
        # With few peaks the median may be a marker's own, and the total is the safer measure.
        return heights / np.nan_to_num(ratios, nan=1).clip(0.5, 2)[:, None] if strong.sum() >= 5 else heights

    def containing(self, places: NDArray) -> NDArray:
        """The peak at or beside each of some bins, numbered on the fixed scale, or -1."""
        start, apex, stop = (self.windows + self.bins.first).T
        nearest = np.abs(places[:, None] - apex).argmin(1)
        return np.where((places >= start[nearest] - 2) & (places < stop[nearest] + 2), nearest, -1)

    def table(self) -> pd.DataFrame:
        """Each peak's m/z and range, indexed by its name."""
        low, apex, high = self.bins.mz(self.windows + np.array([0, 0.5, 0])).T
        decimals = int(np.clip(np.ceil(-np.log10((high - low).min())), 1, 5))
        names = unique([f"m/z {one:.{decimals}f}–{other:.{decimals}f}" for one, other in zip(low, high, strict=True)])
        return pd.DataFrame({"mz": apex, "mz_low": low, "mz_high": high}, names).round(decimals + 1)


def _windows(aligned: NDArray) -> NDArray:
    """The mean spectrum's peaks, each as wide as at half its height and never into a neighbour."""
    mean = aligned.mean(0, dtype=float)
    noise = 1.48 * np.median(np.abs(aligned[::2].mean(0) - aligned[1::2].mean(0))) / 2
    apexes, shapes = find_peaks(mean, prominence=max(6 * noise, 1e-4 * np.ptp(mean)))
    if not len(apexes):
        raise InputError("The mean spectrum has no peak above its noise.")
    apexes = np.sort(apexes[np.argsort(-shapes["prominences"], kind="stable")[:MOST_PEAKS]])
    _, _, left, right = peak_widths(mean, apexes, 0.5)
    valleys = [a + int(mean[a:b].argmin()) for a, b in pairwise(apexes)]
    start = np.maximum(np.ceil(left), [0, *valleys]).astype(int)
    stop = np.minimum(np.floor(right) + 1, [*valleys, len(mean)]).astype(int)
    return np.column_stack([np.minimum(start, apexes), apexes, np.maximum(stop, apexes + 1)])


class PeakPicker(TransformerMixin, BaseEstimator):
    """Normalise and align conditioned spectra, and measure the peaks of their mean. `peaks_` holds what was learned."""

    def __init__(self, bins: Bins) -> None:
        self.bins = bins

    def fit(self, X: NDArray, y: object = None) -> Self:
        """Learn from conditioned spectra of shape (spectra, bins)."""
        covered = np.flatnonzero(np.isfinite(X).mean(0) >= 0.95)
        if len(covered) < 2 * _SEGMENTS:
            raise InputError("The spectra have almost no m/z range in common.")
        bins = Bins(self.bins.ppm, self.bins.first + int(covered[0]), self.bins.first + int(covered[-1]) + 1)
        spectra = _normalised(self.bins.copy_into(X, bins))
        reference = _aligned(spectra, spectra.mean(0), bins.ppm).mean(0)
        aligned = _aligned(spectra, reference, bins.ppm)
        peaks = Peaks(bins, reference, _windows(aligned), np.empty(0))
        self.peaks_ = peaks._replace(levels=np.median(peaks.heights(aligned), axis=0))
        return self

    def transform(self, X: NDArray) -> NDArray:
        """Peak intensities of shape (spectra, peaks)."""
        return self.peaks_.measure(X, self.bins)
