"""What is done to each binned spectrum alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markersift.extras import import_optional

SMOOTHING_BINS = 1.5
"""The Gaussian's width: well under that of a linear MALDI peak, so that peaks keep their shape."""
BASELINE_PPM = 15_000
"""How far SNIP looks to either side: several peaks' widths, so that it passes under clusters of them."""
# SNIP follows the floor of the noise, so it gets a smoother copy.
_BASELINE_SMOOTHING_BINS = 2


def condition(X: ArrayLike, ppm: float) -> NDArray[np.float32]:
    """Take square roots, smooth, and remove the SNIP baseline.

    Parameters
    ----------
    X : array of shape (spectra, bins)
        NaN beyond a spectrum's range.
    ppm : float
        The bins' width.

    Returns
    -------
    ndarray of shape (spectra, bins)
    """
    from scipy.ndimage import gaussian_filter1d

    snip = import_optional("pybaselines.smooth", "spectra").snip
    result = np.array(X, dtype=np.float32, order="C")
    for spectrum in result:
        measured = np.isfinite(spectrum)
        if not measured.any():
            continue
        signal = gaussian_filter1d(np.sqrt(spectrum[measured].clip(0), dtype=float), SMOOTHING_BINS)
        half_window = min(round(BASELINE_PPM / ppm), (len(signal) - 1) // 2)
        if half_window:
            smoother = gaussian_filter1d(signal, _BASELINE_SMOOTHING_BINS)
            signal -= snip(smoother, half_window, decreasing=True, pad_kwargs={"mode": "edge"})[0]
        spectrum[measured] = signal
    return result
