"""Bruker flex: a file `fid` of 32-bit counts, and beside it `acqu` with the time axis and its calibration."""

import re
from math import isfinite, nan

import numpy as np

from markersift.errors import InputError
from markersift.io.spectra.spectrum import Spectrum

_FIELD = re.compile(r"^##\$(\w+)=[ \t]*(\S*)", re.M)
_ML1_SCALE = 1e12


def read_bruker(fid: bytes, acqu: bytes) -> Spectrum:
    """The flight time t relates to m/z by t = ML2 + √(10¹² ÷ ML1)·√(m/z) + ML3·m/z (Titulaer et al. 2006)."""
    fields = dict(_FIELD.findall(acqu.decode("latin-1")))
    points = _number(fields, "TD")
    delay = _number(fields, "DELAY")
    time_step = _number(fields, "DW")
    ml1, ml2, ml3 = (_number(fields, name) for name in ("ML1", "ML2", "ML3"))
    count_type = np.dtype(">i4" if fields.get("BYTORDA") == "1" else "<i4")
    stored_points = len(fid) // count_type.itemsize
    if not 0 <= points <= stored_points:
        raise InputError(f"It is truncated: it has {stored_points:,} points, where acqu says {points:,.0f}.")
    if ml1 <= 0:
        raise InputError("Its acqu file holds no mass calibration.")

    intensity = np.frombuffer(fid, count_type, int(points))
    time = (delay + time_step * np.arange(len(intensity)) - ml2).clip(0)
    slope = np.sqrt(_ML1_SCALE / ml1)
    # This form of the quadratic's root also holds when ML3 is zero.
    root_of_mz = 2 * time / (slope + np.sqrt(slope**2 + 4 * ml3 * time))
    return Spectrum(root_of_mz**2, intensity, is_centroided=False)


def _number(fields: dict[str, str], name: str) -> float:
    if not fields.get(name):
        raise InputError(f"Its acqu file lacks {name}. Is it truncated?")
    try:
        value = float(fields[name])
    except ValueError:
        value = nan
    if not isfinite(value):
        raise InputError(f"Its acqu file gives {name} as '{fields[name]}', which is not a number.")
    return value
