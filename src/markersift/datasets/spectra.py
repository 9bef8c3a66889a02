"""Simulated MALDI profiles with planted markers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markersift.datasets.cohort import diagnoses
from markersift.datasets.problem import require_features

_RANGE = (2000.0, 20_000.0)
_PEAK_WIDTH = 6e-4


@dataclass(frozen=True)
class SimulatedSpectra:
    """Spectra that are drawn one at a time, as pairs of m/z and intensity arrays, when iterated over.

    Attributes
    ----------
    y : ndarray of shape (spectra,)
        "case" or "control".
    true_mz : ndarray of shape (5,)
        Three markers that act alone, then a pair that acts only together.
    """

    y: NDArray
    true_mz: NDArray
    centres: NDArray
    heights: NDArray
    n_points: int
    drift_ppm: float
    noise: float
    seed: int

    def __iter__(self) -> Iterator[tuple[NDArray, NDArray]]:
        random = np.random.default_rng(self.seed)
        for heights in self.heights:
            # Points are even in flight time, and each spectrum has its own axis and its own error of calibration.
            first, last = np.sqrt(_RANGE * random.uniform(0.995, 1.005, 2))
            mz = np.linspace(first, last, self.n_points) ** 2
            drift = random.normal() + 0.3 * random.normal() * np.linspace(-1, 1, len(self.centres))
            signal = random.uniform(200, 800) * np.exp(-(mz - _RANGE[0]) / 3000) + 30
            for centre, height in zip(self.centres * (1 + self.drift_ppm * 1e-6 * drift), heights, strict=True):
                near = slice(*np.searchsorted(mz, centre * (1 + _PEAK_WIDTH * np.array([-5, 5]))))
                signal[near] += height * np.exp(-0.5 * ((mz[near] / centre - 1) / _PEAK_WIDTH) ** 2)
            signal += self.noise * np.sqrt(signal) * random.standard_normal(self.n_points)
            yield mz, (signal * random.lognormal(0, 0.4)).clip(0)

    def write(self, folder: str | Path) -> None:
        """Save the spectra as two-column text, in the subfolders `case` and `control`."""
        for number, (label, (mz, intensity)) in enumerate(zip(self.y, self, strict=True), 1):
            (Path(folder) / label).mkdir(parents=True, exist_ok=True)
            lines = map("{:.3f},{:.1f}\n".format, mz.tolist(), intensity.tolist())
            (Path(folder) / label / f"s{number:04}.csv").write_text("mz,intensity\n" + "".join(lines))


def make_spectra(
    n_spectra: int = 400,
    n_points: int = 100_000,
    n_peaks: int = 150,
    drift_ppm: float = 600,
    noise: float = 2.0,
    random_state: int | None = None,
) -> SimulatedSpectra:
    """Simulate profiles from m/z 2,000 to 20,000, on a falling baseline and at varying total intensity.

    Parameters
    ----------
    n_spectra, n_points : int
    n_peaks : int
        At least 5. All vary between spectra, but only five with the class.
    drift_ppm : float
        The standard deviation of a spectrum's error in m/z.
    noise : float
        As a multiple of counting noise.
    random_state : int, optional
    """
    require_features(n_peaks, 5)
    random = np.random.default_rng(random_state)
    spacing = np.linspace(np.log(1.03 * _RANGE[0]), np.log(0.97 * _RANGE[1]), n_peaks)
    centres = np.exp(spacing + random.uniform(-0.3, 0.3, n_peaks) * min(spacing[1] - spacing[0], 0.05))
    true, scores = random.permutation(n_peaks)[:5], random.standard_normal((n_spectra, n_peaks))
    heights = random.lognormal(6.3, 0.8, n_peaks) * np.exp(0.5 * scores)
    y = diagnoses(scores[:, true], random)
    return SimulatedSpectra(y, centres[true], centres, heights, n_points, drift_ppm, noise, int(random.integers(2**31)))
