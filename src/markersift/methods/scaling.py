"""Columns brought to a mean of zero and a variance of one (Torstensson's equation 28)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Scaling(NamedTuple):
    """Each column's mean, and one over its spread or zero if it is constant. Both have the shape (features,)."""

    centre: NDArray
    scale: NDArray

    @classmethod
    def of(cls, X: NDArray) -> "Scaling":
        """Measure X, of shape (samples, features)."""
        spread = X.std(0, dtype=np.float64)
        varies = (np.ptp(X, axis=0) > 0) & (spread > 0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return cls(X.mean(0, dtype=np.float64), scale)

    @property
    def varies(self) -> NDArray:
        """Marks the columns that are not constant."""
        return self.scale > 0

    def apply(self, X: NDArray) -> NDArray[np.float32]:
        """Standardise X in double precision, so that a large offset does not swallow a small spread."""
        centred = X - self.centre
        centred *= self.scale
        return np.ascontiguousarray(centred, dtype=np.float32)
