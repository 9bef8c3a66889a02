"""Smooth curves through many columns at once."""

import numpy as np
from numpy.typing import NDArray

# Steadies a slope where nearly all the weight lies on one point, as a share of the squared bandwidth.
_RIDGE = 0.01


def local_linear(x: NDArray, Y: NDArray, at: NDArray, bandwidth: float, leave_out: bool = False) -> NDArray:
    """Local linear regression with a Gaussian kernel, of each column of Y (points, columns) on x (points,).

    Gives the curves `at` some positions, of shape (positions, columns), skipping gaps. An infinite `bandwidth` gives
    the mean. With `leave_out`, `at` must be x, and each point is predicted without itself. A library's smoother takes
    one column at a time, which is too slow for thousands of features in every fold.
    """
    offsets = (x - at[:, None]) / bandwidth
    # The floor lets far points serve where all the near ones are gaps.
    kernel = np.exp(-(offsets**2) / 2) + np.finfo(np.float32).eps
    if leave_out:
        np.fill_diagonal(kernel, 0)
    present = (~np.isnan(Y)).astype(float)
    values = np.nan_to_num(Y)
    with np.errstate(invalid="ignore"):  # A column without values has no curve.
        total = kernel @ present
        mean_offset = (kernel * offsets) @ present / total
        mean_value = kernel @ values / total
        variance = (kernel * offsets**2) @ present / total - mean_offset**2
        covariance = (kernel * offsets) @ values / total - mean_offset * mean_value
    return mean_value - mean_offset * covariance / (variance + _RIDGE)
