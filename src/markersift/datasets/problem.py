"""What every generator checks and returns."""

from typing import NamedTuple

from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.options import check_integer


def check_size(n_samples: int, n_features: int, n_true: int) -> None:
    """Refuse a table without samples, or too narrow for its true features."""
    check_integer("n_samples", n_samples, least=1)
    check_integer("n_features", n_features, least=1)
    if n_features < n_true:
        raise InputError(
            f"This problem has {n_true} true features, so n_features cannot be {n_features}.", option="n_features"
        )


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
