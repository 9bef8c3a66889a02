"""The random forest baseline.

scikit-learn's forest spends longer setting up a tree than growing it on a usual cohort, so its trees are grown here.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from markersift.design import Design
from markersift.study.recipe import TREES

# Only saves time on large cohorts.
_MOST_SAMPLES_A_TREE = 5000


def forest(Z: NDArray, design: Design, test: NDArray, random: np.random.Generator) -> NDArray:
    """A random forest on all features. For classes, the squared error of their indicators is Gini's impurity."""
    columns = np.asfortranarray(Z, dtype=np.float32)
    test = np.ascontiguousarray(test, dtype=np.float32)
    response = design.outcome.response()
    tree = DecisionTreeRegressor(max_features="sqrt", random_state=np.random.RandomState(random.integers(2**31)))
    total = np.zeros((len(test), response.shape[1]))
    for _ in range(TREES):
        drawn = random.integers(len(Z), size=min(len(Z), _MOST_SAMPLES_A_TREE))
        tree.fit(columns, response, np.bincount(drawn, minlength=len(Z)).astype(float), check_input=False)
        total += tree.tree_.predict(test).reshape(total.shape)
    return total / TREES
