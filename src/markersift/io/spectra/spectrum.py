"""One spectrum, and the bins that put spectra with different m/z axes side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markersift.errors import InputError

USUAL_PPM = 200.0
LOWEST_MZ, HIGHEST_MZ = 10.0, 1e7


class Spectrum(NamedTuple):
    """Arrays of shape (points,). `is_centroided` is None where the file does not say."""

    mz: NDArray
    intensity: NDArray
    is_centroided: bool | None = None


class Bins(NamedTuple):
    """A run of bins on a fixed scale: bin k covers m/z from exp(k·w) to exp((k + 1)·w), where w = ppm ÷ 10⁶.

    The scale owes nothing to the data, so spectra read at different times share it.
    """

    ppm: float
    first: int
    stop: int

    def mz(self, positions: ArrayLike) -> NDArray:
        """The m/z at positions in the run: whole numbers are bins' lower edges, and halves their middles."""
        return np.exp((self.first + np.asarray(positions)) * self.ppm * 1e-6)

    def names(self) -> list[str]:
        return [f"{mz:.8g}" for mz in self.mz(np.arange(self.stop - self.first) + 0.5)]

    @classmethod
    def named(cls, names: Sequence[object], ppm: float) -> "Bins":
        """The run that has these names."""
        try:
            numbers = np.floor(np.log(np.array(names, dtype=float)) / (ppm * 1e-6))
        except ValueError:
            numbers = np.empty(0)
        if len(numbers) < 2 or not np.all(np.diff(numbers) == 1):
            raise InputError(
                f"This needs whole spectra in bins of {ppm:g} ppm. Give it a folder or archive of spectra."
            )
        return cls(ppm, int(numbers[0]), int(numbers[-1]) + 1)

    def copy_into(self, values: NDArray, other: "Bins", fill: float = np.nan) -> NDArray:
        """Lay values of shape (..., these bins) on another run."""
        result = np.full((*values.shape[:-1], other.stop - other.first), fill, dtype=np.float32)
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
    mz, intensity = (np.asarray(part, dtype=float) for part in spectrum[:2])
    if mz.shape != intensity.shape or not (np.isfinite(mz).all() and np.isfinite(intensity).all()):
        raise InputError("Its m/z and intensity values are incomplete. Is it truncated or corrupt?")
    if mz.max(initial=0) > HIGHEST_MZ:
        raise InputError(f"It has an m/z of {mz.max():.3g}. Are its columns the wrong way round?")
    order = np.argsort(mz, kind="stable")
    order = order[mz[order] >= (LOWEST_MZ if mz.max(initial=0) > 10 * LOWEST_MZ else 0.5)]
    mz, intensity = mz[order], intensity[order]
    if not intensity.any():
        return None
    places, steps = np.log(mz) / (ppm * 1e-6), np.diff(mz)
    is_centroided = spectrum.is_centroided
    if is_centroided is None:  # A profile's points are evenly spaced, one step much like the last.
        is_centroided = len(mz) < 3 or float(np.mean(np.abs(np.diff(steps)) <= 0.35 * steps[1:])) < 0.55
    bins = Bins(ppm, int(places[0]), int(places[-1]) + 1)
    if is_centroided or places[0] == places[-1]:
        return Binned(bins, np.bincount(places.astype(int) - bins.first, intensity).astype(np.float32), True)
    # Differences of the running area serve bins both wider and narrower than the points' spacing.
    edges = np.arange(bins.first, bins.stop + 1).clip(places[0], places[-1])
    knots = np.union1d(places, edges)
    heights = np.interp(knots, places, intensity)
    area = np.r_[0, np.cumsum(np.diff(knots) * (heights[1:] + heights[:-1]) / 2)]
    means = np.diff(area[np.searchsorted(knots, edges)]) / np.diff(edges).clip(1e-9)
    return Binned(bins, means.astype(np.float32), False)
