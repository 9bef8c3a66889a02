"""What every generator returns."""

from typing import NamedTuple

from numpy.typing import NDArray

from markersift.errors import InputError


def require_features(n_features: int, true_features: int) -> None:
    """Refuse a table too narrow for its true features."""
    if n_features < true_features:
        raise InputError(f"This problem has {true_features} true features, so n_features cannot be {n_features}.")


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
