"""Simulated MALDI profiles with planted markers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markersift.datasets.cohort import N_MARKERS, draw_diagnoses
from markersift.options import check_integer

# The m/z axis.
_LOWEST_MZ = 2000.0
_HIGHEST_MZ = 20_000.0
_AXIS_END_JITTER = 0.005  # The share by which each end may move, so that no two spectra have the same points.
_PPM = 1e-6
_DRIFT_TILT = 0.3  # The calibration error that changes along the axis, as a share of the error common to all peaks.

# The baseline decays exponentially from the lowest m/z to a floor.
_BASELINE_HEIGHTS = (200, 800)  # Each spectrum's height at the lowest m/z is drawn from this range.
_BASELINE_DECAY_MZ = 3000
_BASELINE_FLOOR = 30

# Peaks are Gaussian, and about evenly spaced in log m/z.
_PEAK_WIDTH = 6e-4  # The standard deviation, as a share of m/z: a resolving power of about 700.
_PEAK_REACH = 5  # In standard deviations. It only saves time: further out, a peak is under 4 millionths of its height.
_PEAK_MARGIN = 0.03  # The share of m/z that the even spacing leaves free at each end.
_PEAK_JITTER = 0.3  # As a share of the spacing. Under a half, so that neighbours keep their order.
_LARGEST_JITTERED_SPACING = 0.05  # In log m/z. With few peaks, this keeps the jitter within the margin.

# Intensities, as natural logarithms.
_LOG_HEIGHT_MEAN = 6.3  # A median height of about 540, like that of the baseline's start.
_LOG_SD_BETWEEN_PEAKS = 0.8
_LOG_SD_BETWEEN_SPECTRA = 0.5  # Of one peak's height.
_LOG_SD_OF_LOADING = 0.4  # Of the factor on a whole spectrum, which normalisation has to undo.

_SEED_LIMIT = 2**31


def _draw_axis(random: np.random.Generator, n_points: int) -> NDArray:
    """One spectrum's m/z values. They are even in flight time, which goes as the root of m/z."""
    jitter = random.uniform(1 - _AXIS_END_JITTER, 1 + _AXIS_END_JITTER, 2)
    first_time, last_time = np.sqrt(jitter * [_LOWEST_MZ, _HIGHEST_MZ])
    return np.linspace(first_time, last_time, n_points) ** 2


def _draw_centres(random: np.random.Generator, n_peaks: int) -> NDArray:
    """The peaks' true m/z values, of shape (peaks,), in rising order."""
    lowest = (1 + _PEAK_MARGIN) * _LOWEST_MZ
    highest = (1 - _PEAK_MARGIN) * _HIGHEST_MZ
    log_centres = np.linspace(np.log(lowest), np.log(highest), n_peaks)
    spacing = min(log_centres[1] - log_centres[0], _LARGEST_JITTERED_SPACING)
    jitter = random.uniform(-_PEAK_JITTER, _PEAK_JITTER, n_peaks)
    return np.exp(log_centres + jitter * spacing)


def _miscalibrate(random: np.random.Generator, centres: NDArray, drift_ppm: float) -> NDArray:
    """Where one spectrum shows the peaks: all shifted alike, and tilted from the first to the last."""
    shift = random.normal()
    tilt = _DRIFT_TILT * random.normal()
    drift = shift + tilt * np.linspace(-1, 1, len(centres))
    return centres * (1 + drift_ppm * _PPM * drift)


def _draw_baseline(random: np.random.Generator, mz: NDArray) -> NDArray:
    height = random.uniform(*_BASELINE_HEIGHTS)
    return height * np.exp(-(mz - _LOWEST_MZ) / _BASELINE_DECAY_MZ) + _BASELINE_FLOOR


def _add_peak(intensity: NDArray, mz: NDArray, centre: float, height: float) -> None:
    reach = _PEAK_WIDTH * _PEAK_REACH
    first, last = np.searchsorted(mz, [centre * (1 - reach), centre * (1 + reach)])
    z = (mz[first:last] / centre - 1) / _PEAK_WIDTH
    intensity[first:last] += height * np.exp(-(z**2) / 2)


@dataclass(frozen=True)
class SimulatedSpectra:
    """Spectra that are drawn one at a time, as pairs of m/z and intensity arrays, when iterated over.

    Attributes
    ----------
    y : ndarray of shape (spectra,)
        "case" or "control".
    true_mz : ndarray of shape (5,)
        Three markers that act alone, then a pair that acts only together.
    centres : ndarray of shape (peaks,)
        The m/z of every peak, before any error of calibration.
    heights : ndarray of shape (spectra, peaks)
    n_points, drift_ppm, noise
        As given to `make_spectra`.
    seed : int
        Makes every iteration draw the same spectra.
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
            mz = _draw_axis(random, self.n_points)
            centres = _miscalibrate(random, self.centres, self.drift_ppm)
            intensity = _draw_baseline(random, mz)
            for centre, height in zip(centres, heights, strict=True):
                _add_peak(intensity, mz, centre, height)
            # Counting noise has a variance equal to the count.
            intensity += self.noise * np.sqrt(intensity) * random.standard_normal(self.n_points)
            intensity *= random.lognormal(0, _LOG_SD_OF_LOADING)
            yield mz, intensity.clip(min=0)

    def write(self, folder: str | Path) -> None:
        """Save the spectra as two-column text, in the subfolders `case` and `control`."""
        for index, (mz, intensity) in enumerate(self):
            subfolder = Path(folder) / self.y[index]
            subfolder.mkdir(parents=True, exist_ok=True)
            lines = map("{:.3f},{:.1f}\n".format, mz.tolist(), intensity.tolist())
            (subfolder / f"s{index + 1:04}.csv").write_text("mz,intensity\n" + "".join(lines))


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

    Returns
    -------
    SimulatedSpectra
    """
    check_integer("n_spectra", n_spectra, least=1)
    check_integer("n_points", n_points, least=1)
    check_integer("n_peaks", n_peaks, least=N_MARKERS)
    random = np.random.default_rng(random_state)
    centres = _draw_centres(random, n_peaks)
    true_peaks = random.permutation(n_peaks)[:N_MARKERS]
    standard_scores = random.standard_normal((n_spectra, n_peaks))
    median_heights = random.lognormal(_LOG_HEIGHT_MEAN, _LOG_SD_BETWEEN_PEAKS, n_peaks)
    diagnoses = draw_diagnoses(random, standard_scores[:, true_peaks])
    return SimulatedSpectra(
        y=diagnoses,
        true_mz=centres[true_peaks],
        centres=centres,
        heights=median_heights * np.exp(_LOG_SD_BETWEEN_SPECTRA * standard_scores),
        n_points=n_points,
        drift_ppm=drift_ppm,
        noise=noise,
        seed=int(random.integers(_SEED_LIMIT)),
    )
