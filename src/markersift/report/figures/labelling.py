"""Which samples a study's figures show, and what they call a feature."""

import numpy as np
from numpy.typing import NDArray

from markersift.study.result import Study

_MOST_POINTS = 1500


def shown_rows(study: Study) -> NDArray:
    """Few enough samples to keep the page small, in an order that hides no class under another."""
    return np.random.default_rng(0).permutation(len(study.values))[:_MOST_POINTS]


def label_of(study: Study, feature: str) -> str:
    """A feature's name, after its first gene where that is known."""
    marker = study.markers[study.markers["feature"] == feature].iloc[0]
    genes = marker.get("gene")
    if not isinstance(genes, str) or not genes:
        return feature
    first_gene = genes.partition(";")[0]
    return f"{first_gene} ({feature})"
