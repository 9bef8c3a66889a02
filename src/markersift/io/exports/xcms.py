"""XCMS's peak tables and reports, with or without CAMERA's columns. Its bare matrix of values is a plain table."""

import numpy as np

from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet, is_text
from markersift.io.table import Table

_AFTER_SAMPLES = {"peakidx", "ms_level", "isotopes", "adduct", "pcgroup", "metlin"}


def read_xcms(sheet: Sheet, options: Options) -> Table | None:
    """Samples follow `npeaks` and a count of detections for each class."""
    mz, time, peaks = sheet.position("mzmed", "mz"), sheet.position("rtmed", "rt"), sheet.position("npeaks")
    if mz is None or time is None or peaks is None:
        return None
    values, worded = sheet.body.numbers(), is_text(sheet.body.kinds)
    is_count = np.all((values % 1 == 0) & (values <= len(sheet.names)), axis=0)
    first = peaks + 1 + int(np.argmin([*is_count[peaks + 1 :], False]))
    samples = {
        i: name for i, name in enumerate(sheet.names) if i >= first and not worded[i] and name not in _AFTER_SAMPLES
    }
    named = sheet.position("name", "featureid", "feature", "")
    names = [f"M{m:.4f}T{t:.1f}" for m, t in values[:, [mz, time]]] if named is None else sheet.body.column(named)
    annotations = {"mz": mz, "rt": time, "adduct": sheet.position("adduct")}
    return by_features(sheet, names, samples, annotations, options, zero_is_missing=True)
