"""What makes a model more than a line: the search's curves and products, and layers of hidden units.

Each is a function of prepared features, held as rows of shape (features, samples), and needs NumPy alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit


class Curve(NamedTuple):
    """A function of one feature: straight between the `knots`, where it has the `heights`, and level beyond them."""

    feature: int
    knots: NDArray
    heights: NDArray


Term = Sequence[Curve]
"""One curve, or the product of several."""


def term_values(terms: Sequence[Term], features: NDArray) -> NDArray:
    """Each term's values, of shape (terms, samples)."""
    values = np.ones((len(terms), features.shape[1]), features.dtype)
    for row, term in zip(values, terms, strict=True):
        for curve in term:
            row *= np.interp(features[curve.feature], curve.knots, curve.heights)
    return values


class HiddenLayer(NamedTuple):
    """SiLU units, each less its mean slope, so that they add only curvature to a linear model.

    Attributes
    ----------
    inputs : ndarray of shape (inputs,)
        The positions of the features that the units read.
    weights : ndarray of shape (units, inputs)
    biases, slopes : ndarray of shape (units, 1)
    """

    inputs: NDArray
    weights: NDArray
    biases: NDArray
    slopes: NDArray

    def values(self, features: NDArray) -> NDArray:
        """Each unit's values, of shape (units, samples)."""
        signal = self.weights @ features[self.inputs] + self.biases
        return signal * (expit(signal) - self.slopes)
