"""Ridge regression at several penalties.

A penalty is given in units of the mean squared length of a sample, so that it means the same for any number of columns.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from markersift.methods.panel.table import TINY

# The rounding in a float32 Gram matrix, as a share of its trace. A smaller penalty would not make it invertible.
_ROUNDING = 1e-6


def solve_penalised(gram: NDArray, right_side: NDArray, samples: int, penalties: Sequence[float]) -> NDArray:
    """Solutions of shape (penalties, outputs, rows) for a Gram matrix (rows, rows) and a right side (rows, outputs)."""
    trace = max(float(np.trace(gram)), TINY)
    solutions = np.zeros((len(penalties), *right_side.T.shape), np.float32)
    for solution, penalty in zip(solutions, penalties, strict=True):
        system = gram.astype(float).T  # It is symmetric, and LAPACK need not copy it in this order.
        system.flat[:: len(system) + 1] += trace * max(penalty / samples, _ROUNDING)
        _, solved, failed = dposv(system, right_side, lower=True, overwrite_a=True)
        if not failed:
            solution[:] = solved.T
    return solutions


def ridge_path(columns: NDArray, targets: NDArray, penalties: Sequence[float]) -> NDArray:
    """Coefficients (penalties, outputs, columns) for centred columns (columns, samples) and targets (outputs, samples).

    It solves for the columns or for the samples, whichever are fewer.
    """
    count, samples = columns.shape
    if count <= samples:
        return solve_penalised(columns @ columns.T, columns @ targets.T, samples, penalties)
    return solve_penalised(columns.T @ columns, targets.T, samples, penalties) @ columns.T
