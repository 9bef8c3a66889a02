"""What every generator returns."""

from typing import NamedTuple

from numpy.typing import NDArray


class Problem(NamedTuple):
    """A simulated table.

    Attributes
    ----------
    X : ndarray of shape (samples, features)
    y : ndarray of shape (samples,)
    true_features : ndarray of shape (true features,)
        Positions of the columns that make `y`, in the order of the generator's formula.
    """

    X: NDArray
    y: NDArray
    true_features: NDArray
