"""How factors and terms are numbered.

A *form* is a function of one feature: its line, its distance from the centre, or one of the curves. A *factor* is one
form of one feature, numbered form × features + feature, or a network's hidden signal, numbered after those. A *term*
is a product of factors, held as a row of `MOST_FACTORS` numbers padded with `NO_FACTOR`.
"""

from math import comb
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from markersift.methods.search import coverage

NO_FACTOR = -1
MOST_FACTORS = 4

# A standard score is held as an int8 *level*, so it runs from −4 to 4 in steps of 1/32.
LEVELS_A_DEVIATION = 32
LEVEL_COUNT = 256
ZERO_LEVEL = LEVEL_COUNT // 2
"""Added to a level, this gives its column in `CURVES`."""

# Power: most shapes resemble one of the curves, but each curve is one more test of every feature.
_WAVE_FREQUENCIES = (1.6, 2.6, 3.6, 4.8, 6.0)
_STEP_EDGES = (-1.3, -0.6, 0.6, 1.3)


def _curves() -> Tensor:
    """The value of each bend, wave and step at every level, of shape (curves, `LEVEL_COUNT`)."""
    x = (torch.arange(LEVEL_COUNT) - ZERO_LEVEL) / LEVELS_A_DEVIATION
    curves = [x.abs(), x * x]
    for frequency in _WAVE_FREQUENCIES:
        curves += [torch.sin(frequency * x), torch.cos(frequency * x)]
    for edge in _STEP_EDGES:
        curves.append((x > edge).float())
    return torch.stack(curves)


CURVES = _curves()

LINE = 0
DISTANCE = 1
FIRST_CURVE = 2
FORM_COUNT = FIRST_CURVE + len(CURVES)

WITH_DISTANCES = ((LINE, DISTANCE), (DISTANCE, LINE), (DISTANCE, DISTANCE))
"""The forms of a pair with a distance."""

MIRRORED_FORMS = np.arange(FORM_COUNT)
"""The form that has the same shape, up to its sign, in a feature that runs the other way. Only steps change."""
MIRRORED_FORMS[-len(_STEP_EDGES) :] = np.flip(MIRRORED_FORMS[-len(_STEP_EDGES) :])


def family_sizes(features: int) -> dict[str, int]:
    """How many terms each family of `coverage` has, among so many varying features."""
    return {
        coverage.LINES: features,
        coverage.CURVES: features * len(CURVES),
        coverage.PAIRS: comb(features, 2),
        coverage.DISTANCE_PAIRS: comb(features, 2) * len(WITH_DISTANCES),
        coverage.TRIPLES: comb(features, 3),
    }


class ScoredTerm(NamedTuple):
    """A term with its evidence, as it was when the term was tested.

    Attributes
    ----------
    factors : list of int
        The term's row.
    members : list of int
        The features in it.
    is_linear : bool
        Whether it is one feature's line.
    z : float
        Beside the working set and the stronger candidates.
    log_tests : float
        The logarithm of the tests that its family made, over the family's share of the error rate.
    log_expected_false_positives : float
        The logarithm of how many features chance would bring in on evidence as strong.
    """

    factors: list[int]
    members: list[int]
    is_linear: bool
    z: float
    log_tests: float
    log_expected_false_positives: float


def as_terms(factors: Tensor) -> Tensor:
    """Pad factor numbers of shape (terms,) or (terms, factors) to full rows, highest number first."""
    if factors.dim() == 1:
        factors = factors[:, None]
    padded = torch.nn.functional.pad(factors, (0, MOST_FACTORS), value=NO_FACTOR)
    return padded.sort(1, descending=True).values[:, :MOST_FACTORS]
