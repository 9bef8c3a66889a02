"""mzML and mzXML, through pyteomics."""

import gzip
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.resources import files
from io import BytesIO
from typing import Any

import numpy as np

from markersift.errors import InputError
from markersift.extras import import_optional
from markersift.io.failures import library_errors
from markersift.io.spectra.numpress import with_numpress_ready
from markersift.io.spectra.spectrum import NEGATIVE, POSITIVE, OtherScan, Scan, Spectrum

_FRAGMENTS = OtherScan("fragment (MS2) scans")
_LIGHT = OtherScan("UV or other light spectra")
# Terms of the PSI-MS vocabulary.
_LIGHT_TERMS = {
    "electromagnetic radiation spectrum",
    "absorption spectrum",
    "emission spectrum",
    "PDA spectrum",
    "wavelength array",
}
_CENTROID_TERMS = {"centroid spectrum": True, "profile spectrum": False}
_POLARITY_TERMS = {"positive scan": POSITIVE, "negative scan": NEGATIVE}
_POLARITY_SIGNS = {"+": POSITIVE, "-": NEGATIVE}


def read_mzml(content: bytes) -> Iterator[Scan]:
    """The scans of an mzML file."""
    parser = partial(import_optional("pyteomics.mzml", "spectra").MzML, cv=_vocabulary())
    for scan in _parsed(parser, with_numpress_ready(content)):
        level = _level(scan.get("ms level", 2 if "MSn spectrum" in scan else 1))
        if level < 1 or not _LIGHT_TERMS.isdisjoint(scan):
            yield _LIGHT
        elif level > 1:
            yield _FRAGMENTS
        else:
            yield _spectrum(scan, _meaning(scan, _CENTROID_TERMS), _meaning(scan, _POLARITY_TERMS))


def read_mzxml(content: bytes) -> Iterator[Scan]:
    """The scans of an mzXML file."""
    parser = import_optional("pyteomics.mzxml", "spectra").MzXML
    for scan in _parsed(parser, content):
        level = _level(scan.get("msLevel", 1))
        if level < 1:
            yield _LIGHT
        elif level > 1:
            yield _FRAGMENTS
        else:
            yield _spectrum(scan, scan.get("centroided"), _POLARITY_SIGNS.get(scan.get("polarity", "")))


@cache
def _vocabulary() -> Any:
    """The copy that psims ships. Left alone, pyteomics would try to download one for every file."""
    vocabularies = import_optional("psims.controlled_vocabulary", "spectra")
    with (files("psims.controlled_vocabulary.vendor") / "psi-ms.obo.gz").open("rb") as packed, gzip.open(packed) as obo:
        return vocabularies.ControlledVocabulary.from_obo(obo, import_resolver=lambda address: None)


def _parsed(parser: Callable[..., Any], content: bytes) -> Iterator[dict]:
    with library_errors(), parser(BytesIO(content), use_index=False, huge_tree=True) as scans:
        yield from scans


def _level(given: Any) -> int:
    try:
        return int(given)
    except (TypeError, ValueError):
        raise InputError(f"A scan gives its MS level as '{given}', which is not a number.") from None


def _meaning(scan: dict, terms: dict[str, Any]) -> Any:
    """What the first of these terms that a scan has stands for, or None."""
    return next((meaning for term, meaning in terms.items() if term in scan), None)


def _spectrum(scan: dict, is_centroided: bool | None, polarity: str | None) -> Spectrum:
    with library_errors():  # Of a damaged array, pyteomics may give the text.
        mz = np.array(scan.get("m/z array", ()), dtype=float, ndmin=1)
        intensity = np.array(scan.get("intensity array", ()), dtype=float, ndmin=1)
    return Spectrum(mz, intensity, is_centroided, polarity)
