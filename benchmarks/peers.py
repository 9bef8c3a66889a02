"""The methods compared. Each takes X, y, groups and a count, and gives the positions of that many features."""

import signal
from contextlib import contextmanager

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.preprocessing import scale

from markersift import LassoPathSelector, MarkerSelector
from markersift.methods.rankings import ranks
from markersift.methods.search.search import SearchSettings, search
from markersift.network.runtime import computing
from markersift.outcomes import infer_task
from markersift.progress import silent
from markersift.selectors.base import random_stream
from markersift.selectors.checks import design_of


class OverCap(BaseException):
    """Not an Exception, because Boruta catches those."""


@contextmanager
def time_cap(seconds):
    """Raise OverCap after `seconds` of processor time."""

    def stop(*_):
        raise OverCap

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _top(scores, count):
    return np.argsort(-np.nan_to_num(scores), kind="stable")[:count]


def _either(y, for_classes, for_numbers):
    return for_numbers if infer_task(y) == "regression" else for_classes


def markersift(X, y, groups, count):
    return MarkerSelector(count, random_state=0, n_jobs=1).fit(X, y, groups).get_support(indices=True)


def scan_alone(X, y, groups, count):
    """The default method without its network."""
    design = design_of(np.asarray(y), groups)
    settings = SearchSettings(use_network=False)
    with computing(1):
        result = search(np.asarray(X), design, settings, torch.device("cpu"), random_stream(0), silent)
    return np.flatnonzero(ranks(result.varies, result.importances, -result.q_values) <= count)


def network_alone(X, y, groups, count):
    """The default method's kind of network, on all the features and with no scan."""
    network = {"hidden_layer_sizes": (48, 16), "activation": "silu", "loss": "cross-entropy", "penalty": "group-l1"}
    alphas = np.array([0.2, 0.6, 2]) / len(y) ** 0.5
    selector = LassoPathSelector(count, alphas=alphas, layer_factors=(1, 0.1, 0.1), n_folds=3, max_steps=300, **network)
    return selector.set_params(learning_rate=0.02, random_state=0, n_jobs=1).fit(X, y, groups).get_support(indices=True)


def f_test(X, y, groups, count):
    return _top(_either(y, f_classif, f_regression)(X, y)[0], count)


def l1(X, y, groups, count):
    """Weaken the penalty until enough features are in; for classes, each against the rest."""
    X, classes = scale(X), np.unique(y)
    for weakness in np.geomspace(3 / len(y), 10, 30):
        if infer_task(y) == "regression":
            sizes = np.abs(Lasso(3 / len(y) / weakness).fit(X, scale(y)).coef_)
        else:
            model = LogisticRegression(l1_ratio=1, C=weakness, solver="liblinear", random_state=0)
            sizes = np.sum([np.abs(model.fit(X, y == one).coef_[0]) for one in classes[len(classes) == 2 :]], axis=0)
        if (sizes > 0).sum() >= count:
            break
    return _top(sizes, count)


def forest(X, y, groups, count):
    model = _either(y, RandomForestClassifier, RandomForestRegressor)(300, max_features="sqrt", random_state=0)
    return _top(model.fit(X, y).feature_importances_, count)


def lightgbm(X, y, groups, count):
    """Gain importance, with settings for wide and small tables."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    settings = {"colsample_bytree": 0.3, "max_bin": 63, "min_child_samples": 10, "importance_type": "gain"}
    model = _either(y, LGBMClassifier, LGBMRegressor)(n_jobs=1, verbose=-1, **settings)
    return _top(model.fit(X, y).feature_importances_, count)


def boruta(X, y, groups, count):
    """Twenty rounds of 100 trees of depth 6. Its rank's ties are broken by mean importance."""
    from boruta import BorutaPy

    trees = _either(y, RandomForestClassifier, RandomForestRegressor)(max_depth=6, max_features="sqrt")
    fitted = BorutaPy(trees, n_estimators=100, max_iter=20, random_state=0).fit(X, y)
    return np.lexsort((-np.nanmean(fitted.importance_history_, axis=0), fitted.ranking_))[:count]


def lassonet(X, y, groups, count):
    """32 hidden units, 100 epochs to start and 20 a step, the penalty growing by a fifth."""
    from lassonet import LassoNetClassifier, LassoNetRegressor

    # Built afresh each time, since these estimators lose their settings under clone.
    kind = _either(y, LassoNetClassifier, LassoNetRegressor)
    model = kind(hidden_dims=(32,), n_iters=(100, 20), path_multiplier=1.2, verbose=0, random_state=0, torch_seed=0)
    model.path(scale(X), _either(y, y, scale(y)), return_state_dicts=False)
    return _top(model.feature_importances_.numpy(), count)


METHODS = {
    method.__name__: method
    for method in (markersift, scan_alone, network_alone, f_test, l1, forest, lightgbm, boruta, lassonet)
}
