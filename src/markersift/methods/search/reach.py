"""Whether a family's terms could pass its threshold with these samples. A scan that is out of reach only costs time."""

from torch import Tensor

from markersift.methods.search.features import Features
from markersift.methods.search.working_set import WorkingSet
from markersift.network.likelihoods.base import Likelihood

# Saves time: a line with a larger mean absolute value than this has about two levels. A uniform one has 0.87.
_TWO_LEVEL_SIZE = 0.9


class Reach:
    """Judges families of products of the varying features. A `residual` has the shape (outputs, samples)."""

    def __init__(self, features: Features, working: WorkingSet, likelihood: Likelihood) -> None:
        self._working = working
        self._likelihood = likelihood
        self._varying = features.varying
        self._mean_sizes = features.mean_sizes[features.varying]

    def margin(self, residual: Tensor, factors: int, tried: float, share: float) -> float:
        """The z of a product of typical features that explained all of the residual, over the z that it must reach."""
        largest_z = self._likelihood.largest_z(residual, float(self._mean_sizes.median()) ** factors)
        return largest_z / self._working.z_to_pass(tried, share, factors, len(residual))

    def least_correlation(self, residual: Tensor, factors: int, tried: float, share: float) -> float:
        """The correlation with the residual at which a product would pass. Replicates hardly help it."""
        return self._working.z_to_pass(tried, share, factors, len(residual)) / self._working.n_subjects**0.5

    def two_level_features(self, typical_margin: float) -> Tensor:
        """The on/off features whose pairs could pass, given the `margin` of a typical pair."""
        margins = typical_margin * (self._mean_sizes / self._mean_sizes.median()).square()
        return self._varying[(margins >= 1) & (self._mean_sizes > _TWO_LEVEL_SIZE)]
