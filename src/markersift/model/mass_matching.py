"""Finding an LC-MS feature again, by its m/z and retention time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.model.settings import PredictSettings

LEAST_MZ_TOLERANCE = 0.005
"""In m/z. Small ions are measured, and rounded, less well than a tolerance in ppm allows for."""
# Of two candidates within the tolerance, the nearer is taken only if the other is this many times as far.
_CLEARLY_NEARER = 3
# Isomers this many tolerances apart could trade places when retention times drift.
_ISOMER_REACH = 2


class Ion(NamedTuple):
    """A feature's m/z, and its retention time in minutes or NaN."""

    mz: float
    rt: float

    @classmethod
    def of(cls, identity: dict[str, Any]) -> "Ion":
        return cls(identity["mz"], np.nan if identity.get("rt") is None else identity["rt"])

    def __str__(self) -> str:
        return f"m/z {self.mz:.4f}" + ("" if np.isnan(self.rt) else f" at {self.rt:.2f} min")


class Neighbours(NamedTuple):
    """Features near an ion, nearest first. Offsets are in units of the tolerance."""

    names: list[str]
    rt_offsets: NDArray
    distances: NDArray

    def within(self, reach: float) -> "Neighbours":
        near = np.abs(self.rt_offsets) <= reach
        names = [name for name, is_near in zip(self.names, near, strict=True) if is_near]
        return Neighbours(names, self.rt_offsets[near], self.distances[near])

    def clearly_nearest(self) -> str | None:
        """The nearest one's name, unless another is about as near."""
        has_rival = len(self.names) > 1 and self.distances[1] <= _CLEARLY_NEARER * self.distances[0]
        return None if has_rival or not self.names else self.names[0]

    def elution_rank(self, name: str) -> int:
        return int((self.rt_offsets < self.rt_offsets[self.names.index(name)]).sum())


class IonIndex:
    """The features of one table, sorted by m/z."""

    def __init__(self, identities: dict[str, dict[str, Any]], settings: PredictSettings) -> None:
        self.ions = {name: Ion.of(identity) for name, identity in identities.items() if "mz" in identity}
        self.settings = settings
        self._names = sorted(self.ions, key=lambda name: self.ions[name].mz)
        self._mz = np.array([self.ions[name].mz for name in self._names])
        self._rt = np.array([self.ions[name].rt for name in self._names])

    def isomers(self, ion: Ion) -> Neighbours:
        """The features of this m/z that elute nearby. An unknown retention time agrees with any."""
        tolerance = max(LEAST_MZ_TOLERANCE, ion.mz * self.settings.mz_ppm * 1e-6)
        positions = np.arange(*np.searchsorted(self._mz, [ion.mz - tolerance, ion.mz + tolerance]))
        rt_offsets = np.nan_to_num((self._rt[positions] - ion.rt) / self.settings.rt_minutes)
        distances = np.hypot((self._mz[positions] - ion.mz) / tolerance, rt_offsets)
        order = distances.argsort(kind="stable")
        names = [self._names[position] for position in positions[order]]
        return Neighbours(names, rt_offsets[order], distances[order]).within(_ISOMER_REACH)


def match_ion(name: str, training: IonIndex, new: IonIndex) -> tuple[str | None, bool]:
    """The new table's name for a training feature, and whether there is none because several could be it.

    Each of the two must be clearly the other's nearest, and isomers must not have changed their order of elution.
    """
    ion = training.ions[name]
    new_isomers = new.isomers(ion)
    candidates = new_isomers.within(1)
    if not candidates.names:
        return None, False
    # One processing run may list the very same ion twice, and then only its name tells the two apart.
    if name in candidates.names and np.array_equal(new.ions[name], ion, equal_nan=True):
        return name, False
    match = candidates.clearly_nearest()
    if match is None or training.isomers(new.ions[match]).within(1).clearly_nearest() != name:
        return None, True
    old_isomers = training.isomers(ion)
    are_the_same_set = len(old_isomers.names) == len(new_isomers.names)
    if are_the_same_set and old_isomers.elution_rank(name) != new_isomers.elution_rank(match):
        return None, True
    return match, False
