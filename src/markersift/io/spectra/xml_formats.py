"""mzML and mzXML, through pyteomics. Only survey (MS1) scans are given."""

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
from markersift.io.spectra.spectrum import Spectrum


def read_mzml(content: bytes) -> Iterator[Spectrum]:
    """The survey scans of an mzML file."""
    parser = partial(import_optional("pyteomics.mzml", "spectra").MzML, cv=_vocabulary())
    for scan in _survey_scans(parser, content, "ms level"):
        if "centroid spectrum" in scan:
            yield _spectrum(scan, is_centroided=True)
        elif "profile spectrum" in scan:
            yield _spectrum(scan, is_centroided=False)
        else:
            yield _spectrum(scan, is_centroided=None)


def read_mzxml(content: bytes) -> Iterator[Spectrum]:
    """The survey scans of an mzXML file."""
    parser = import_optional("pyteomics.mzxml", "spectra").MzXML
    for scan in _survey_scans(parser, content, "msLevel"):
        yield _spectrum(scan, scan.get("centroided"))


@cache
def _vocabulary() -> Any:
    """The copy that psims ships. Left alone, pyteomics would try to download one for every file."""
    vocabularies = import_optional("psims.controlled_vocabulary", "spectra")
    with (files("psims.controlled_vocabulary.vendor") / "psi-ms.obo.gz").open("rb") as packed, gzip.open(packed) as obo:
        return vocabularies.ControlledVocabulary.from_obo(obo, import_resolver=lambda address: None)


def _survey_scans(parser: Callable[..., Any], content: bytes, level_key: str) -> Iterator[dict]:
    levels = set()
    with library_errors(), parser(BytesIO(content), use_index=False, huge_tree=True) as scans:
        for scan in scans:
            level = int(scan.get(level_key, 1))
            levels.add(level)
            if level == 1:
                yield scan
    if levels and 1 not in levels:
        raise InputError("It holds only fragment (MS2) scans, and no survey scan.")


def _spectrum(scan: dict, is_centroided: bool | None) -> Spectrum:
    with library_errors():  # Of a damaged array, pyteomics may give the text.
        mz = np.array(scan.get("m/z array", ()), dtype=float, ndmin=1)
        intensity = np.array(scan.get("intensity array", ()), dtype=float, ndmin=1)
    return Spectrum(mz, intensity, is_centroided)
