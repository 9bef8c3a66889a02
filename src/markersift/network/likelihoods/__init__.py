"""All that depends on the kind of outcome once the data are tensors: a class for each likelihood."""

from markersift.network.likelihoods.base import Likelihood
from markersift.network.likelihoods.cox import Cox
from markersift.network.likelihoods.gaussian import Gaussian
from markersift.network.likelihoods.multinomial import Multinomial

LIKELIHOODS: dict[str, Likelihood] = {"cox": Cox(), "gaussian": Gaussian(), "multinomial": Multinomial()}
"""Every likelihood, by the name that `Outcome.likelihood` gives."""
