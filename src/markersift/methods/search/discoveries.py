"""What a finished search reports of its working set: each feature's q-value, and the features that act together."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from markersift.methods.search.families import LINE_SHARE
from markersift.methods.search.working_set import WorkingSet
from markersift.stats.multiple_testing import benjamini_hochberg_q_values

# Carries the error rate. A feature that was not admitted has had only a rough test, so its q-value is held just above
# the rate asked for, whatever its z.
_JUST_ABOVE = 1.001
# A product may have entered only to stand in for terms that came later. It is reported as an interaction only if it
# keeps this z beside all the others. Its features stay discovered either way.
_STILL_NEEDED_Z = 2.5
# Only orders the products that have no area on the path.
_TIE_BREAK_WEIGHT = 1e-12


def q_values(working: WorkingSet, line_z: NDArray, line_tests: int) -> NDArray:
    """Benjamini and Hochberg's q-values, of shape (features,).

    A feature that was not admitted has only its line's last z, in `line_z` of shape (features,), as one of
    `line_tests` two-sided tests.
    """
    log_expected_false_positives = np.log(2 * line_tests / LINE_SHARE) + log_ndtr(-line_z)
    is_discovered = np.zeros(len(line_z), dtype=bool)
    for feature, on_entry in working.discoveries.items():
        log_expected_false_positives[feature] = on_entry
        is_discovered[feature] = True
    order = np.lexsort((log_expected_false_positives, ~is_discovered))
    lower_bounds = np.where(is_discovered, 0, working.fdr * _JUST_ABOVE)
    in_order = benjamini_hochberg_q_values(log_expected_false_positives[order], lower_bounds[order])
    return in_order[order.argsort()]


def interactions(working: WorkingSet, areas: NDArray, final_z: list[float]) -> list[tuple[int, ...]]:
    """The admitted products' features, strongest first, without sets that a stronger one contains.

    `areas` has a value for each nonlinear term, and `final_z` for each term.
    """
    nonlinear_z = [z for term, z in zip(working.terms, final_z, strict=True) if not term.is_linear]
    strengths: dict[tuple[int, ...], float] = {}
    for term, area, z in zip(working.nonlinear, areas, nonlinear_z, strict=True):
        if len(term.members) > 1 and z > _STILL_NEEDED_Z:
            members = tuple(sorted(term.members))
            strengths[members] = strengths.get(members, 0) + area**2 + _TIE_BREAK_WEIGHT * term.z
    sets: list[tuple[int, ...]] = []
    for members in sorted(strengths, key=lambda members: -strengths[members]):
        if not any(set(members) <= set(stronger) for stronger in sets):
            sets.append(members)
    return sets
