"""XCMS's peak tables and reports, with or without CAMERA's columns. Its bare matrix of values is a plain table."""

from dataclasses import replace

import numpy as np

from markersift.io.context import ReadContext
from markersift.io.identities import in_minutes, peak_identities
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_NOT_SAMPLES = {"peakidx", "ms_level", "isotopes", "adduct", "pcgroup", "metlin"}


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Samples follow `npeaks` and a count of detections for each class."""
    mz = headed.position("mzmed", "mz")
    time = headed.position("rtmed", "rt")
    peak_count = headed.position("npeaks")
    if mz is None or time is None or peak_count is None:
        return None

    first_sample = peak_count + 1
    while first_sample < len(headed.names) and _counts_samples(headed, first_sample):
        first_sample += 1
    samples = {}
    for position, name in enumerate(headed.names):
        if position >= first_sample and not headed.is_worded[position] and name not in _NOT_SAMPLES:
            samples[position] = name

    masses = headed.numbers(mz)
    times = headed.numbers(time)
    name_column = headed.position("name", "featureid", "feature", "")
    if name_column is None:
        names = [f"M{mass:.4f}T{own_time:.1f}" for mass, own_time in zip(masses, times, strict=True)]
    else:
        names = headed.body.column(name_column)
    annotations = {"mz": mz, "rt": time, "adduct": headed.position("adduct")}
    table = by_features(headed, names, samples, annotations, context)
    return replace(table, zero_is_missing=True, identities=peak_identities(masses, in_minutes(times)))


def _counts_samples(headed: HeadedGrid, position: int) -> bool:
    """Whether a column holds whole numbers that are no more than the table has columns."""
    values = headed.numbers(position)
    return bool(np.all((values % 1 == 0) & (values <= len(headed.names))))
