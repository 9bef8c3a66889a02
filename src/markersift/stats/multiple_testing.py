"""Control of the false discovery rate.

Benjamini and Hochberg (1995), Controlling the false discovery rate, with the weights of Genovese, Roeder and
Wasserman (2006), False discovery control with p-value weighting.

Evidence is given as the *expected false positives*: how many tests would reach it by chance. Among m tests of equal
weight that is m × p. For a family of m tests that has the share s of the error rate, it is m × p ÷ s. It is held as a
logarithm, because a strong effect's p-value is too small for a float.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def benjamini_hochberg_step_up(log_expected_false_positives: ArrayLike, discoveries: ArrayLike, fdr: float) -> int:
    """How many tests to reject: all down to the last that passes, even if an earlier one fails.

    Parameters
    ----------
    log_expected_false_positives : array of shape (tests,)
        Ascending.
    discoveries : array of shape (tests,)
        How many discoveries there would be if the list ended at each test. In the textbook's rule, 1, 2, 3 and so on.
    fdr : float
    """
    log_limits = np.log(fdr * np.asarray(discoveries))
    passing = np.flatnonzero(np.asarray(log_expected_false_positives) <= log_limits)
    return int(passing[-1]) + 1 if len(passing) else 0


def benjamini_hochberg_q_values(log_expected_false_positives: ArrayLike) -> NDArray:
    """The least false discovery rate of any list that reaches each test, of shape (tests,).

    Parameters
    ----------
    log_expected_false_positives : array of shape (tests,)
        In the order in which the tests would be rejected.
    """
    expected_false_positives = np.exp(np.asarray(log_expected_false_positives))
    discoveries = np.arange(1, len(expected_false_positives) + 1)
    rates = expected_false_positives / discoveries
    least_from_here_on = np.minimum.accumulate(rates[::-1])[::-1]
    return least_from_here_on.clip(max=1)
