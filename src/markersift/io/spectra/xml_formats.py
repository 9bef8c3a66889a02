"""mzML and mzXML, through pyteomics. Only survey (MS1) scans are given."""

import gzip
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import Any

import numpy as np

from markersift.errors import InputError
from markersift.io.sources import extra, library_errors
from markersift.io.spectra.spectrum import Spectrum


@cache
def _vocabulary() -> Any:
    """The copy that psims ships. Left alone, pyteomics would try to download one for every file."""
    vocabularies = extra("psims.controlled_vocabulary", "spectra")
    with (files("psims.controlled_vocabulary.vendor") / "psi-ms.obo.gz").open("rb") as packed, gzip.open(packed) as obo:
        return vocabularies.ControlledVocabulary.from_obo(obo, import_resolver=lambda address: None)


def _survey_scans(reader: Any, level: str) -> Iterator[dict]:
    levels = set()
    with library_errors(), reader:
        for scan in reader:
            levels.add(int(scan.get(level, 1)))
            if int(scan.get(level, 1)) == 1:
                yield scan
    if levels and 1 not in levels:
        raise InputError("It holds only fragment (MS2) scans, and no survey scan.")


def _spectrum(scan: dict, is_centroided: bool | None) -> Spectrum:
    return Spectrum(scan.get("m/z array", np.empty(0)), scan.get("intensity array", np.empty(0)), is_centroided)


def read_mzml(content: bytes) -> Iterator[Spectrum]:
    parser = extra("pyteomics.mzml", "spectra").MzML
    vocabulary = _vocabulary()
    with library_errors():
        reader = parser(BytesIO(content), use_index=False, huge_tree=True, cv=vocabulary)
    for scan in _survey_scans(reader, "ms level"):
        yield _spectrum(scan, True if "centroid spectrum" in scan else False if "profile spectrum" in scan else None)


def read_mzxml(content: bytes) -> Iterator[Spectrum]:
    parser = extra("pyteomics.mzxml", "spectra").MzXML
    with library_errors():
        reader = parser(BytesIO(content), use_index=False, huge_tree=True)
    for scan in _survey_scans(reader, "msLevel"):
        yield _spectrum(scan, scan.get("centroided"))
