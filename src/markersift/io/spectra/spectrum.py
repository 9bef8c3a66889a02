"""One spectrum, and the bins that put spectra with different m/z axes side by side."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError

PPM = 1e-6
POSITIVE = "positive"
NEGATIVE = "negative"
_HIGHEST_MZ = 1e7
"""A larger number in the first column is more likely an intensity."""
# Bins narrow towards an m/z of zero, so the first points of a flight-time axis would take most of the columns.
_LOWEST_MZ = 10.0
_LOWEST_MZ_OF_A_SHORT_AXIS = 0.5
_END_OF_A_SHORT_AXIS = 100.0
# A profile's points are evenly spaced: in most places, one step differs from the last by less than this share of it.
_MOST_CHANGE_OF_AN_EVEN_STEP = 0.35
_LEAST_SHARE_OF_EVEN_STEPS = 0.55
_NARROWEST_WIDTH = 1e-9
"""In bins. It keeps a last bin that the spectrum only touches from dividing by zero."""


class Spectrum(NamedTuple):
    """Arrays of shape (points,). `is_centroided` and `polarity` are None where the file does not say."""

    mz: NDArray
    intensity: NDArray
    is_centroided: bool | None = None
    polarity: str | None = None


class OtherScan(NamedTuple):
    """What an instrument recorded beside its survey spectra. `kind` names it in the plural, for messages."""

    kind: str


Scan = Spectrum | OtherScan


class Bins(NamedTuple):
    """A run of bins on a fixed scale: bin k covers m/z from exp(k·w) to exp((k + 1)·w), where w = ppm ÷ 10⁶.

    The scale owes nothing to the data, so spectra read at different times share it.
    """

    ppm: float
    first: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.first

    def mz(self, positions: ArrayLike) -> NDArray:
        """The m/z at positions in the run: whole numbers are bins' lower edges, and halves their middles."""
        return np.exp((self.first + np.asarray(positions)) * self.ppm * PPM)

    def names(self) -> list[str]:
        """The m/z of each bin's middle, as text."""
        return [f"{mz:.8g}" for mz in self.mz(np.arange(self.size) + 0.5)]

    @classmethod
    def named(cls, names: Sequence[object], ppm: float) -> "Bins":
        """The run that has these names."""
        try:
            numbers = np.floor(np.log(np.array(names, dtype=float)) / (ppm * PPM))
        except ValueError:
            numbers = np.empty(0)
        if len(numbers) < 2 or not np.all(np.diff(numbers) == 1):
            raise InputError(
                f"This needs whole spectra in bins of {ppm:g} ppm. Give it a folder or archive of spectra."
            )
        return cls(ppm, int(numbers[0]), int(numbers[-1]) + 1)

    @classmethod
    def spanning(cls, runs: Iterable["Bins"]) -> "Bins":
        """The shortest run that holds some runs of one width."""
        widths, firsts, stops = zip(*runs, strict=True)
        return cls(widths[0], min(firsts), max(stops))

    def copy_into(self, values: NDArray, other: "Bins", fill: float = np.nan) -> NDArray:
        """Lay values of shape (..., these bins) on another run."""
        result = np.full((*values.shape[:-1], other.size), fill, dtype=np.float32)
        first = max(self.first, other.first)
        stop = max(first, min(self.stop, other.stop))
        result[..., first - other.first : stop - other.first] = values[..., first - self.first : stop - self.first]
        return result


class Binned(NamedTuple):
    """Intensities of shape (bins,)."""

    bins: Bins
    values: NDArray
    is_centroided: bool


def binned(spectrum: Spectrum, ppm: float) -> Binned | None:
    """A profile's mean intensity in each bin, or the sum of the centroids in it. None if the spectrum is empty."""
    mz, intensity = _usable_points(spectrum)
    if not intensity.any():
        return None
    positions = np.log(mz) / (ppm * PPM)
    bins = Bins(ppm, int(positions[0]), int(positions[-1]) + 1)
    is_centroided = spectrum.is_centroided
    if is_centroided is None:
        is_centroided = not _is_evenly_spaced(mz)
    if is_centroided or positions[0] == positions[-1]:
        sums = np.bincount(positions.astype(int) - bins.first, intensity)
        return Binned(bins, sums.astype(np.float32), is_centroided=True)
    return Binned(bins, _profile_means(positions, intensity, bins).astype(np.float32), is_centroided=False)


def _usable_points(spectrum: Spectrum) -> tuple[NDArray, NDArray]:
    """The m/z values in rising order and their intensities, without the points too near zero."""
    mz = np.asarray(spectrum.mz, dtype=float)
    intensity = np.asarray(spectrum.intensity, dtype=float)
    if mz.shape != intensity.shape or not (np.isfinite(mz).all() and np.isfinite(intensity).all()):
        raise InputError("Its m/z and intensity values are incomplete. Is it truncated or corrupt?")
    highest = mz.max(initial=0)
    if highest > _HIGHEST_MZ:
        raise InputError(f"It has an m/z of {highest:.3g}. Are its columns the wrong way round?")
    lowest = _LOWEST_MZ if highest > _END_OF_A_SHORT_AXIS else _LOWEST_MZ_OF_A_SHORT_AXIS
    order = np.argsort(mz, kind="stable")
    order = order[mz[order] >= lowest]
    return mz[order], intensity[order]


def _is_evenly_spaced(mz: NDArray) -> bool:
    steps = np.diff(mz)
    if len(steps) < 2:
        return False
    is_even = np.abs(np.diff(steps)) <= _MOST_CHANGE_OF_AN_EVEN_STEP * steps[1:]
    return bool(is_even.mean() >= _LEAST_SHARE_OF_EVEN_STEPS)


def _profile_means(positions: NDArray, intensity: NDArray, bins: Bins) -> NDArray:
    """Differences of the running area serve bins both wider and narrower than the points' spacing."""
    edges = np.arange(bins.first, bins.stop + 1).clip(positions[0], positions[-1])
    knots = np.union1d(positions, edges)
    heights = np.interp(knots, positions, intensity)
    trapezoids = np.diff(knots) * (heights[1:] + heights[:-1]) / 2
    running_area = np.r_[0, np.cumsum(trapezoids)]
    areas = np.diff(running_area[np.searchsorted(knots, edges)])
    return areas / np.diff(edges).clip(_NARROWEST_WIDTH)


def mean_of_scans(scans: Iterable[Spectrum], ppm: float) -> tuple[Binned | None, int]:
    """The mean of a file's scans, and how many had any signal."""
    total = None
    count = 0
    for spectrum in scans:
        scan = binned(spectrum, ppm)
        if scan is not None:
            total = scan if total is None else _sum(total, scan)
            count += 1
    if total is None:
        return None, 0
    return total._replace(values=total.values / count), count


def _sum(first: Binned, second: Binned) -> Binned:
    bins = Bins.spanning([first.bins, second.bins])
    values = first.bins.copy_into(first.values, bins, fill=0) + second.bins.copy_into(second.values, bins, fill=0)
    return Binned(bins, values, first.is_centroided and second.is_centroided)
