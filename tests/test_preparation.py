"""What each step of preparation does to the values."""

import numpy as np
import pandas as pd
from scipy import stats

from markersift.preprocess import ColumnPreparer
from markersift.preprocess.steps.logarithm import TakeLogarithms


def table(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)))


def floors(X):
    return next(step.floor for step in ColumnPreparer().fit(X).preparation_.steps if isinstance(step, TakeLogarithms))


def test_raw_intensities_become_logarithms_and_logarithms_stay():
    logarithms = 20 + table(200, 30).to_numpy()
    assert not floors(logarithms + np.exp(logarithms - 20) / 2).any()
    plain = ColumnPreparer().fit_transform(logarithms)
    np.testing.assert_allclose(plain, stats.zscore(logarithms))
    np.testing.assert_allclose(ColumnPreparer().fit_transform(2**logarithms), plain, atol=1e-9)


def test_gaps_below_a_detection_limit_are_filled_low_and_others_in_the_middle():
    X, random = table(200, 40).to_numpy() + np.linspace(20, 23, 40), np.random.default_rng(0)
    for gaps, low, high in (X < 19.7, -6, -1), (random.random(X.shape) < 0.2, -0.3, 0.3):
        assert low < ColumnPreparer().fit_transform(np.where(gaps, np.nan, X))[:, 0][gaps[:, 0]].mean() < high
    y = np.arange(200) < 50
    X[~y, 0], X[np.arange(200) % 3 > 0, 1] = np.nan, np.nan
    assert ColumnPreparer().fit(X, y).kept_[:2].tolist() == [0, 2]


def test_zeros_are_raised_to_a_floor_that_is_higher_where_they_are_common():
    positive = 2.0 ** np.linspace(0, 20, 21)
    X = np.column_stack([np.r_[0, positive, positive[:20]], np.r_[np.zeros(21), positive]])
    assert floors(X).tolist() == [0.5, 512]
