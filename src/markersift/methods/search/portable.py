"""The search's curves and products as functions of the features' own values, which a model can apply to new samples."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from markersift.methods.search.features import Features
from markersift.methods.search.terms import ScoredTerm
from markersift.units import Product

# A curve has so many knots at the feature's quantiles, to follow its bulk, and as many evenly spread, for its tails.
_KNOTS = 49


def _curves(values: NDArray, forms: list[int]) -> tuple[NDArray, list[NDArray]]:
    """The knots of one feature's values (samples,), and the heights of each of its `forms` there."""
    values = np.sort(values[~np.isnan(values)]).astype(float)
    heights = Features(values[:, None], torch.device("cpu")).factors(torch.tensor(forms)).numpy()
    quantiles = np.quantile(values, np.linspace(0, 1, _KNOTS), method="nearest")
    knots = np.union1d(quantiles, np.linspace(values[0], values[-1], _KNOTS))
    return knots, [np.interp(knots, values, of_form) for of_form in heights]


def portable_terms(X: NDArray, features: Features, terms: Sequence[ScoredTerm]) -> list[Product]:
    """Terms that a search of X (samples, features) admitted. A factor that is a network's signal is left out."""
    of_features = dict.fromkeys(tuple(filter(features.is_feature, term.factors)) for term in terms)
    factors_by_feature = defaultdict(list)
    for number in set().union(*of_features):
        factors_by_feature[number % features.count].append(number)

    curves: dict[int, tuple[int, NDArray, NDArray]] = {}
    for feature, numbers in factors_by_feature.items():
        knots, by_form = _curves(X[:, feature].copy(), [number // features.count for number in numbers])
        curves |= {number: (feature, knots, heights) for number, heights in zip(numbers, by_form, strict=True)}

    products = []
    for factors in of_features:
        inputs, all_knots, all_heights = zip(*(curves[number] for number in factors), strict=True)
        products.append(Product(np.array(inputs), all_knots, all_heights))
    return products
