"""How closely two things go together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def auc(is_case: NDArray, scores: NDArray) -> float:
    """The area under the ROC curve, as Mann and Whitney's U over the number of pairs.

    A bootstrap calls this thousands of times, which scikit-learn's checks of input would make slow.
    """
    from scipy.stats import rankdata  # It takes half a second to import, which `predict` need not wait for.

    cases = is_case.sum()
    controls = len(is_case) - cases
    return float((rankdata(scores)[is_case].mean() - (cases + 1) / 2) / controls)


def determines(first: NDArray, second: NDArray) -> bool:
    """Whether each value of `first` goes with one value of `second`: a functional dependency."""
    return pd.Series(second).groupby(first).nunique().max() == 1


def correlations(targets: NDArray, Z: NDArray) -> NDArray:
    """Pearson's r, of shape (targets, columns), for `targets` (targets, samples) and Z (samples, columns)."""
    scores = (targets - targets.mean(1, keepdims=True)) / targets.std(1, keepdims=True)
    return scores @ Z / len(Z) / Z.std(0).clip(np.finfo(float).eps)


def explained_variance(terms: NDArray, values: NDArray) -> tuple[NDArray, int]:
    """R² of each column of `values` (samples, columns) on `terms` (samples, terms), and the degrees of freedom."""
    centred_terms = terms - terms.mean(0)
    rank = int(np.linalg.matrix_rank(centred_terms, rtol=1e-8))  # Indicators sum to one, up to rounding.
    basis = np.linalg.svd(centred_terms, full_matrices=False).U[:, :rank]
    centred = values - values.mean(0)
    total = np.square(centred).sum(0).clip(np.finfo(float).eps)
    return np.square(basis.T @ centred).sum(0) / total, rank
