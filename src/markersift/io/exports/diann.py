"""DIA-NN's matrices of protein groups, genes or precursors, and its main report."""

from dataclasses import replace

import numpy as np

from markersift.errors import InputError, counted
from markersift.io.exports.long import pivot
from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet, is_text, require_column
from markersift.io.table import Table

_COUNTS = {"N.Sequences", "N.Proteotypic.Sequences", "Proteotypic", "Precursor.Charge"}
_DESCRIPTIONS = {"Protein.Group", "Protein.Ids", "Protein.Names", "Genes", "First.Protein.Description"}
_ANNOTATIONS = {"Genes": "gene", "First.Protein.Description": "description", "Protein.Names": "Protein.Names"}
_Q_LIMIT = 0.01


def _report(sheet: Sheet, run: int, group: int, options: Options) -> Table:
    """The main report has a row a precursor, each repeating its protein group's quantity."""
    q_values = [position for name in ("Q.Value", "PG.Q.Value") if (position := sheet.position(name)) is not None]
    doubtful = (sheet.body.take(columns=np.array(q_values, dtype=int)).numbers() > _Q_LIMIT).any(1)
    options.note(f"Left out {counted(doubtful.sum(), 'precursor')} with a q-value above {_Q_LIMIT}.")
    sheet = sheet.rows(np.flatnonzero(~doubtful))
    pairs = list(zip(sheet.body.column(run), sheet.body.column(group), strict=True))
    value = require_column(sheet, options.quantity or "PG.MaxLFQ")
    last_rows = {pair: row for row, pair in enumerate(pairs)}
    numbers = np.nan_to_num(sheet.body.take(columns=[value]).numbers()[:, 0])
    if (differs := numbers != numbers[[last_rows[pair] for pair in pairs]]).any():
        sample, protein = pairs[differs.argmax()]
        raise InputError(
            f"'{sheet.names[value]}' has several values for '{protein}' in the run '{sample}', so it is not a "
            "protein group's quantity. Choose another with --quantity."
        )
    sheet = sheet.rows(sorted(last_rows.values()))
    table = pivot(sheet, run, group, value, options, describe=list(_ANNOTATIONS))
    return replace(table, annotations=table.annotations.rename(columns=_ANNOTATIONS), zero_is_missing=True)


def read_diann(sheet: Sheet, options: Options) -> Table | None:
    """Samples keep their runs' whole paths as names; a sample sheet may leave out the folder and extension."""
    group, run = sheet.position("Protein.Group"), sheet.position("Run", "File.Name")
    if group is not None and run is not None:
        return _report(sheet, run, group, options)
    if group is None and not (sheet.names[0] == "Genes" and "N.Sequences" in sheet.names):
        return None
    worded = is_text(sheet.body.kinds)
    samples = {i: name for i, name in enumerate(sheet.names) if not worded[i] and name not in _COUNTS | _DESCRIPTIONS}
    names = sheet.body.column(sheet.position("Precursor.Id", "Protein.Group") or 0)
    annotations = {"gene": sheet.position("Genes"), "description": sheet.position("First.Protein.Description")}
    return by_features(sheet, names, samples, annotations, options, zero_is_missing=True)
