"""The least correlation with an outcome that one of many tests would probably show."""

import numpy as np
from scipy.special import ndtri, stdtrit

POWER = 0.8
"""The usual chance of success that a study is planned for."""


def least_correlation_by_t_test(df: float, level: float) -> float:
    """For a two-sided t test with `df` degrees of freedom, which must reach the p-value `level`."""
    noncentrality = stdtrit(df, POWER) - stdtrit(df, level / 2)
    return float(noncentrality / np.sqrt(noncentrality**2 + df))


def least_correlation_by_score_test(samples: float, level: float) -> float:
    """For a two-sided score test, whose z is the correlation × √samples. Above 1, no effect would do."""
    return float((ndtri(POWER) - ndtri(level / 2)) / np.sqrt(samples))
