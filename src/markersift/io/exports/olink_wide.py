"""Olink's wide export: a row a sample, between rows that describe the assays."""

import re

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.olink import CONTROL_ASSAY, CONTROL_SAMPLES, FAILED, WARNED, note_warnings
from markersift.io.exports.parts import TOP_ROWS, fits, told_apart, with_controls
from markersift.io.names import folded, unique
from markersift.io.table import Table
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import measurements
from markersift.prose import examples

# The wide export has no column of sample types, so they follow from how Olink starts its controls' names.
_CONTROL_NAMES = {
    "sample_control": "control_sample|sample_control",
    "negative_control": "neg(ative)?[ _]c(on)?tro?l",
    "plate_control": r"ipc(\b|[_\d])|plate_control|calibrator",
}
_ABOVE = "panel|assay|uniprot ?id|olinkid|units?"
_BELOW = (
    r"(max|plate|assay)? ?(lod|lql)|[lu]loq|missing data freq\.?|normali[sz]ation|assay warning|\w+ quantifiable level"
)


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Columns without an OlinkID, such as the plate and the QC flags, describe the samples."""
    top = [folded(cell) for cell in grid.take(slice(TOP_ROWS)).column(0)]
    if "olinkid" not in top or "assay" not in top:
        return None
    labels = grid.column(0)
    first = int(np.flatnonzero(fits(top, _ABOVE)).max()) + 1
    rows = [row for row in np.flatnonzero(~fits(labels, _BELOW)).tolist() if row >= first and labels[row]]
    assays, olink_ids = (np.array(grid.row(top.index(label)), dtype=object) for label in ("assay", "olinkid"))
    panels = np.array(grid.row(top.index("panel")) if "panel" in top else [""] * len(assays), dtype=object)
    is_control = fits(assays.tolist(), CONTROL_ASSAY)
    is_assay = fits(olink_ids.tolist(), r"OID\w+") & ~is_control
    if not (rows and is_assay.any()):
        raise InputError("It is Olink's wide export, but without samples or assays.")

    features = told_apart(assays[is_assay].tolist(), olink_ids[is_assay].tolist())
    values, sides = measurements(grid.take(rows, np.flatnonzero(is_assay)), features, context)
    samples = np.array(labels, dtype=object)[rows]
    others = [at for at in np.flatnonzero(~is_assay & ~is_control).tolist() if at and assays[at]]
    described = [grid.take(rows).column(at) for at in others]
    for at, flags in zip(others, described, strict=True):
        if folded(assays[at]) == "qc warning":
            note_warnings(samples[fits(flags, WARNED)].tolist(), context)
            if (has_failed := fits(flags, FAILED)).any():
                context.note(
                    f"Left out the values of '{panels[at]}' where it failed QC: {examples(samples[has_failed])}."
                )
                values = np.where(np.outer(has_failed, panels[is_assay] == panels[at]), np.nan, values)
    headings = unique(told_apart(assays[others].tolist(), panels[others].tolist()))
    annotations = {labels[row]: np.array(grid.row(row))[is_assay] for row in range(first) if fits([top[row]], _ABOVE)}
    context.agree(samples_in="rows")
    metadata = dict(zip(headings, described, strict=True))
    identities = [{"olink_id": olink_id} for olink_id in olink_ids[is_assay]]
    annotated = pd.DataFrame(annotations).drop(columns=labels[top.index("assay")])
    is_measured = np.isfinite(values).sum(axis=1) > 0
    table = Table(values, samples.tolist(), features, metadata, annotated, identities=identities, sides=sides)
    table = table.take_samples(is_measured)
    types = [
        next((kind for kind, start in _CONTROL_NAMES.items() if re.match(start, name, re.I)), "")
        for name in table.samples or []
    ]
    return with_controls(table, types, CONTROL_SAMPLES, context)
