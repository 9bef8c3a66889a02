"""Bruker flex: a file `fid` of 32-bit counts, and beside it `acqu` with the time axis and its calibration."""

import re

import numpy as np

from markersift.errors import InputError
from markersift.io.sources import library_errors
from markersift.io.spectra.spectrum import Spectrum

_NEEDED = ("TD", "DELAY", "DW", "ML1", "ML2", "ML3")


def read_bruker(fid: bytes, acqu: bytes) -> Spectrum:
    """The flight time t relates to m/z by t = ML2 + √(10¹² ÷ ML1)·√(m/z) + ML3·m/z (Titulaer et al. 2006)."""
    fields = dict(re.findall(r"^##\$(\w+)=[ \t]*(\S*)", acqu.decode("latin-1"), flags=re.M))
    if absent := [name for name in _NEEDED if not fields.get(name)]:
        raise InputError(f"Its acqu file lacks {absent[0]}. Is it truncated?")
    with library_errors():
        points, delay, step, scale, offset, bend = (float(fields[name]) for name in _NEEDED)
    if len(fid) < 4 * points:
        raise InputError(f"It is truncated: it has {len(fid) // 4:,} points, where acqu says {points:,.0f}.")
    if scale <= 0:
        raise InputError("Its acqu file holds no mass calibration.")
    intensity = np.frombuffer(fid, ">i4" if fields.get("BYTORDA") == "1" else "<i4", int(points))
    time, slope = (delay + step * np.arange(len(intensity)) - offset).clip(0), np.sqrt(1e12 / scale)
    # This form of the quadratic's root also holds when the bend is zero.
    return Spectrum((2 * time / (slope + np.sqrt(slope**2 + 4 * bend * time))) ** 2, intensity, False)
