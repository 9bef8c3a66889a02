"""The peaks of a set of conditioned spectra, and their intensities in any spectrum."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.names import unique
from markersift.io.spectra.spectrum import Bins
from markersift.preprocess.alignment import SEGMENTS, aligned_to
from markersift.stats.location import MAD_TO_SD

MOST_PEAKS = 3000
"""Only saves time. The most prominent are kept."""
# A bin is used if this share of the spectra reach it, so that one short spectrum does not cut the range for all.
_LEAST_COVERAGE = 0.95
# A peak must stand this many standard deviations out of the noise, which no ripple of it does in 100,000 bins.
_LEAST_SIGNAL_TO_NOISE = 6
# Spectra without noise still have rounding, which is below this share of their range.
_LEAST_RELATIVE_HEIGHT = 1e-4
# With fewer strong peaks the median ratio may be a marker's own, and the total is the safer measure.
_FEWEST_FOR_A_MEDIAN_RATIO = 5
# The total has been equalised already, so a larger correction means a spectrum of another kind.
_MOST_CORRECTION = 2
# Each fold aligns to its own mean, so one peak may lie this many bins apart in two folds.
_SLACK_BINS = 2
_MOST_DECIMALS = 5


def _normalised(spectra: NDArray) -> NDArray:
    """Divide each spectrum by its mean intensity."""
    spectra = np.nan_to_num(spectra)
    return spectra / spectra.clip(0).mean(1, keepdims=True).clip(1e-30)  # An empty one stays zero.


def _windows(aligned: NDArray) -> NDArray:
    """The mean spectrum's peaks, each as wide as at half its height and never into a neighbour."""
    from scipy.signal import find_peaks, peak_widths  # Late, so that `predict` need not import it.

    mean = aligned.mean(0, dtype=float)
    # Two halves' means differ by noise alone, and by twice as much as the whole mean has.
    difference = aligned[::2].mean(0) - aligned[1::2].mean(0)
    noise = MAD_TO_SD * np.median(np.abs(difference)) / 2
    least_prominence = max(_LEAST_SIGNAL_TO_NOISE * noise, _LEAST_RELATIVE_HEIGHT * np.ptp(mean))
    apexes, shapes = find_peaks(mean, prominence=least_prominence)
    if not len(apexes):
        raise InputError("The mean spectrum has no peak above its noise.")
    most_prominent = np.argsort(-shapes["prominences"], kind="stable")[:MOST_PEAKS]
    apexes = np.sort(apexes[most_prominent])
    _, _, left, right = peak_widths(mean, apexes, rel_height=0.5)
    valleys = [apex + int(mean[apex:following].argmin()) for apex, following in pairwise(apexes)]
    start = np.maximum(np.ceil(left), [0, *valleys]).astype(int)
    stop = np.minimum(np.floor(right) + 1, [*valleys, len(mean)]).astype(int)
    return np.column_stack([np.minimum(start, apexes), apexes, np.maximum(stop, apexes + 1)])


def _heights(aligned: NDArray, windows: NDArray) -> NDArray:
    """Each window's mean, of shape (spectra, peaks)."""
    return np.column_stack([aligned[:, start:stop].mean(1, dtype=float) for start, _, stop in windows])


class Peaks(NamedTuple):
    """What is learned from training spectra.

    Attributes
    ----------
    bins : Bins
        The run that they cover.
    reference : ndarray of shape (bins,)
        Their aligned mean.
    windows : ndarray of shape (peaks, 3)
        Each peak's first bin, apex and end.
    levels : ndarray of shape (peaks,)
        Each peak's median intensity.
    """

    bins: Bins
    reference: NDArray
    windows: NDArray
    levels: NDArray

    @classmethod
    def of(cls, conditioned: NDArray, bins: Bins) -> "Peaks":
        """Learn from conditioned spectra of shape (spectra, bins)."""
        covered = np.flatnonzero(np.isfinite(conditioned).mean(0) >= _LEAST_COVERAGE)
        if len(covered) < 2 * SEGMENTS:
            raise InputError("The spectra have almost no m/z range in common.")
        common = Bins(bins.ppm, bins.first + int(covered[0]), bins.first + int(covered[-1]) + 1)
        spectra = _normalised(bins.copy_into(conditioned, common))
        # The plain mean is blurred by drift, so it serves only to make a sharper one.
        reference = aligned_to(spectra.mean(0), spectra, bins.ppm).mean(0)
        aligned = aligned_to(reference, spectra, bins.ppm)
        windows = _windows(aligned)
        return cls(common, reference, windows, np.median(_heights(aligned, windows), axis=0))

    @property
    def apexes(self) -> NDArray:
        """Each peak's highest bin, numbered on the fixed scale."""
        return self.bins.first + self.windows[:, 1]

    def align(self, conditioned: NDArray, bins: Bins) -> NDArray:
        """Conditioned spectra on any run of bins, normalised and aligned on this one."""
        return aligned_to(self.reference, _normalised(bins.copy_into(conditioned, self.bins)), self.bins.ppm)

    def measure(self, conditioned: NDArray, bins: Bins) -> NDArray:
        """Intensities of shape (spectra, peaks), NaN where a spectrum does not reach.

        Each spectrum is divided by its median ratio to the usual intensities, so that one large marker does not make
        every other peak look like one.
        """
        heights = _heights(self.align(conditioned, bins), self.windows)
        at_apexes = bins.copy_into(conditioned, self.bins)[:, self.windows[:, 1]]
        heights[np.isnan(at_apexes)] = np.nan
        strong = (self.levels >= np.median(self.levels)) & (self.levels > 0)
        if strong.sum() < _FEWEST_FOR_A_MEDIAN_RATIO:
            return heights
        ratios = pd.DataFrame(heights[:, strong] / self.levels[strong]).median(axis=1).fillna(1).to_numpy()
        return heights / ratios.clip(1 / _MOST_CORRECTION, _MOST_CORRECTION)[:, None]

    def containing(self, places: NDArray) -> NDArray:
        """The peak at or beside each of some bins, numbered on the fixed scale, or -1."""
        start, apex, stop = (self.windows + self.bins.first).T
        nearest = np.abs(places[:, None] - apex).argmin(1)
        is_within = (places >= start[nearest] - _SLACK_BINS) & (places < stop[nearest] + _SLACK_BINS)
        return np.where(is_within, nearest, -1)

    def table(self) -> pd.DataFrame:
        """Each peak's m/z and range, indexed by its name."""
        start, apex, stop = self.windows.T
        low = self.bins.mz(start)
        high = self.bins.mz(stop)
        # Enough decimals for the two ends of the narrowest peak to differ.
        decimals = int(np.clip(np.ceil(-np.log10((high - low).min())), 1, _MOST_DECIMALS))
        names = unique([f"m/z {one:.{decimals}f}–{other:.{decimals}f}" for one, other in zip(low, high, strict=True)])
        columns = {"mz": self.bins.mz(apex + 0.5), "mz_low": low, "mz_high": high}
        return pd.DataFrame(columns, names).round(decimals + 1)
