"""What is read from a trained LASSO path: the best strength, the inputs' scores, and how many to keep.

The first strength of a path is zero.
"""

import numpy as np
from numpy.typing import NDArray

from markersift.methods.lasso_path import PathMeasures, normalised

# An input below this share of the largest magnitude counts as gone, since the thesis's sign gradient never reaches 0.
_LEAST_MAGNITUDE = 0.01
_MAJORITY = 0.5


def best_strength(path: PathMeasures, tie_margin: float) -> int:
    """The position of the greatest strength whose validation error ties with the least, zero strength aside."""
    errors = path.validation_error[1:]
    means = errors.mean(1)
    limit = means.min() + tie_margin * errors[means.argmin()].std(ddof=1)
    return 1 + int(np.flatnonzero(means <= limit)[-1])


def path_scores(strengths: NDArray, path: PathMeasures, best: int) -> dict[str, NDArray]:
    """The thesis's scores, each of shape (features,).

    "optimum" and "area" are its methods (a) and (b). As in its section 4.3.1, the area ends where the validation error
    passes that of no penalty; it is divided by that length. "retention" is the idea of section 5.6: the share of its
    unpenalised magnitude that an input keeps at the best strength.
    """
    magnitudes = path.magnitudes.mean(1)
    curves = normalised(magnitudes)
    errors = path.validation_error.mean(1)
    last_no_worse = int(np.flatnonzero(errors <= errors[0])[-1])
    end = max(best, last_no_worse)
    return {
        "optimum": curves[best],
        "area": np.trapezoid(curves[: end + 1], strengths[: end + 1], axis=0) / strengths[end],
        "retention": magnitudes[best] / np.where(magnitudes[0] > 0, magnitudes[0], np.inf),
    }


def surviving_count(path: PathMeasures, best: int, constant_error: float) -> int:
    """How many inputs most splits keep at the best strength: none, unless some network clearly beats a constant."""
    least_errors = path.validation_error[path.validation_error.mean(1).argmin()]
    standard_error = least_errors.std(ddof=1) / np.sqrt(len(least_errors))
    if least_errors.mean() + standard_error >= constant_error:
        return 0
    is_kept = normalised(path.magnitudes[best]) > _LEAST_MAGNITUDE
    return int((is_kept.mean(0) > _MAJORITY).sum())
