"""Bruker flex: a file `fid` of 32-bit counts, and beside it `acqu` or `acqus` with the time axis and its calibration.

Bruker does not publish the format. The meanings of the fields are those that readBrukerFlexData documents.
"""

import re
from math import isfinite, nan

import numpy as np
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.io.spectra.spectrum import NEGATIVE, POSITIVE, OtherScan, Scan, Spectrum

_FIELD = re.compile(r"^##\$(\w+)=[ \t]*(<[^>#]*|\S*)", re.M)
_ML1_SCALE = 1e12
_CUBIC_MARKER = "V1.0CTOF2CalibrationConstants"
_CUBIC_CONSTANTS = ("DELAY", "DW", "ML2", "ML1", "ML3", "cubic term", "mass offset")
_ROOTS_OF_MZ = np.linspace(0, 1500, 150_001)
"""Up to m/z 2 million, in steps so fine that a straight line between two is off by far less than 1 ppm."""
_FRAGMENT_TYPES = {"1": "PSD", "2": "LIFT", "3": "PSD"}
"""By SPType."""
_POLARITIES = {"0": NEGATIVE, "1": POSITIVE}
"""By POLARI. The field IONIZATION MODE is reported to say LD+ in either mode."""


def read_bruker(fid: bytes, acqu: bytes) -> Scan:
    """A spectrum on its m/z axis, unless it is one of fragments."""
    fields = dict(_FIELD.findall(acqu.decode("latin-1")))
    if method := _FRAGMENT_TYPES.get(fields.get("SPType", "")):
        return OtherScan(f"{method} (fragment) spectra")
    points = _number(fields, "TD")
    count_type = np.dtype(">i4" if fields.get("BYTORDA") == "1" else "<i4")
    stored_points = len(fid) // count_type.itemsize
    if "PULPROG" in fields and "ML1" not in fields:
        raise InputError("It is an NMR signal, and only mass spectra are read. Give a table of its bins or peaks.")
    if not 0 <= points <= stored_points:
        raise InputError(f"It is truncated: it has {stored_points:,} points, where acqu says {points:,.0f}.")

    intensity = np.frombuffer(fid, count_type, int(points))
    time = _number(fields, "DELAY") + _number(fields, "DW") * np.arange(len(intensity))
    cubic = _cubic_constants(fields)
    mz = _quadratic_mz(time, fields) if cubic is None else _cubic_mz(time, cubic)
    return Spectrum(mz, intensity, is_centroided=False, polarity=_POLARITIES.get(fields.get("POLARI", "")))


def _quadratic_mz(time: NDArray, fields: dict[str, str]) -> NDArray:
    """The flight time is ML2 + √(10¹² ÷ ML1)·√(m/z) + ML3·m/z (Titulaer et al. 2006)."""
    ml1, ml2, ml3 = (_number(fields, name) for name in ("ML1", "ML2", "ML3"))
    if ml1 <= 0:
        raise InputError("Its acqu file holds no mass calibration.")
    flight = (time - ml2).clip(0)
    slope = np.sqrt(_ML1_SCALE / ml1)
    # This form of the quadratic's root also holds when ML3 is zero.
    root_of_mz = 2 * flight / (slope + np.sqrt(slope**2 + 4 * ml3 * flight))
    return root_of_mz**2


def _cubic_constants(fields: dict[str, str]) -> dict[str, float] | None:
    """Those of NTBCal's first cubic calibration, which overrule the fields ML1 to ML3. None if it has none."""
    _, marker, rest = fields.get("NTBCal", "").partition(_CUBIC_MARKER)
    if not marker:
        return None
    words = {f"NTBCal's {name}": word for name, word in zip(_CUBIC_CONSTANTS, rest.split(), strict=False)}
    constants = {name: _number(words, f"NTBCal's {name}") for name in _CUBIC_CONSTANTS}
    return constants if constants["ML1"] > 0 else None  # An unused calibration is all zeros.


def _cubic_mz(time: NDArray, constants: dict[str, float]) -> NDArray:
    """With u = √(m/z + offset), the flight time is ML2 + √(10¹² ÷ ML1)·u + ML3·u² + cubic term·u³."""
    slope = np.sqrt(_ML1_SCALE / constants["ML1"])
    times = np.polyval([constants["cubic term"], constants["ML3"], slope, constants["ML2"]], _ROOTS_OF_MZ)
    # A cubic turns back somewhere, and only its first rise is a calibration.
    rise = np.diff(times, append=-np.inf) > 0
    end = int(rise.argmin()) + 1
    if time.max(initial=-np.inf) > times[end - 1]:
        raise InputError("Its cubic calibration does not reach its last points. Export the spectra as mzML or mzXML.")
    mz = np.interp(time, times[:end], _ROOTS_OF_MZ[:end]) ** 2 - constants["mass offset"]
    return np.where(time < constants["ML2"], 0, mz)  # No ion arrives so early.


def _number(fields: dict[str, str], name: str) -> float:
    if not fields.get(name):
        raise InputError(f"Its acqu file lacks {name}. Is it truncated?")
    try:
        value = float(fields[name].replace(",", "."))  # The instrument's computer may write decimal commas.
    except ValueError:
        value = nan
    if not isfinite(value):
        raise InputError(f"Its acqu file gives {name} as '{fields[name]}', which is not a number.")
    return value
