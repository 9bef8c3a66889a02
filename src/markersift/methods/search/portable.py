"""The search's curves and products as functions of the features' own values, which a model can apply to new samples."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from markersift.methods.search.features import Features
from markersift.methods.search.terms import FORM_COUNT, ScoredTerm
from markersift.units import Product

# A curve has so many knots at the feature's quantiles, to follow its bulk, and as many evenly spread, for its tails.
_KNOTS = 49


def _curve(X: NDArray, feature: int, form: int) -> tuple[int, NDArray, NDArray]:
    values = X[:, feature]
    values = np.sort(values[~np.isnan(values)]).astype(float)
    heights = Features(values[:, None], torch.device("cpu")).factors(torch.tensor([form]))[0].numpy()
    quantiles = np.quantile(values, np.linspace(0, 1, _KNOTS), method="nearest")
    knots = np.union1d(quantiles, np.linspace(values[0], values[-1], _KNOTS))
    return feature, knots, np.interp(knots, values, heights)


def portable_terms(X: NDArray, terms: Sequence[ScoredTerm]) -> list[Product]:
    """Terms that a search of X (samples, features) admitted. A factor that is a network's signal is left out."""
    count = X.shape[1]
    of_features = dict.fromkeys(
        tuple(number for number in term.factors if 0 <= number < FORM_COUNT * count) for term in terms
    )
    curves = {number: _curve(X, number % count, number // count) for number in set().union(*of_features)}
    products = []
    for factors in of_features:
        inputs, knots, heights = zip(*(curves[number] for number in factors), strict=True)
        products.append(Product(np.array(inputs), knots, heights))
    return products
