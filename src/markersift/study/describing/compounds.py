"""Which LC-MS features look like isotopes or adducts of one compound."""

from collections.abc import Iterator, Mapping
from typing import Any

_PROTON = 1.007276
_CARBON_13 = 1.003355
# In m/z, from the lighter ion to the heavier.
_SHIFTS = {
    "isotopes": (_CARBON_13, 2 * _CARBON_13, 3 * _CARBON_13, _CARBON_13 / 2, _CARBON_13 / 3, 1.995796, 1.997050),
    "ammonium adduct": (17.026549,),
    "loss of water": (18.010565,),
    "sodium adduct": (21.981944,),
    "chloride adduct": (35.976678,),
    "potassium adduct": (37.955882,),
    "formate adduct": (46.005479,),
    "acetate adduct": (60.021129,),
    "sodium and ammonium adducts": (4.955395,),
    "sodium and potassium adducts": (15.973938,),
    "sodium formate cluster": (67.987424,),
}
# Ions of one compound leave the column together. Tools place their apexes up to a few seconds apart.
_SAME_MINUTES = 0.1
# What a time-of-flight instrument manages. Tables with rounded m/z values are mostly beyond it, and get no names.
_MZ_TOLERANCE = 0.005
_PPM_TOLERANCE = 20


def _expected(lighter: float) -> Iterator[tuple[str, float]]:
    for relation, shifts in _SHIFTS.items():
        for shift in shifts:
            yield relation, lighter + shift
    for charge in 1, -1:
        yield "dimer", 2 * lighter - charge * _PROTON


def ion_relation(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """How two features may be one compound's, from identities with `mz` and `rt` in minutes. None if in no way."""
    if first.get("rt") is None or second.get("rt") is None or abs(first["rt"] - second["rt"]) > _SAME_MINUTES:
        return None
    lighter, heavier = sorted([first["mz"], second["mz"]])
    error, relation = min((abs(heavier - mz), relation) for relation, mz in _expected(lighter))
    return relation if error <= max(_MZ_TOLERANCE, heavier * _PPM_TOLERANCE / 1e6) else None
