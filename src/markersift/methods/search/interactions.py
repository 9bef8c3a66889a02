from numpy.typing import NDArray

from markersift.methods.search.working_set import WorkingSet

# A product may have entered only to stand in for terms that came later. It is reported as an interaction only if it
# keeps this z beside all the others. Its features stay discovered either way.
_STILL_NEEDED_Z = 2.5
# Only orders the products that have no area on the path.
_TIE_BREAK_WEIGHT = 1e-12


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
