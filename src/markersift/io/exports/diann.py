"""DIA-NN's matrices of protein groups, genes or precursors, and its main report."""

from dataclasses import replace

import numpy as np

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.quantities import quantity_column
from markersift.io.names import folded
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.pivoting import pivot
from markersift.prose import counted

_COUNTS = {"N.Sequences", "N.Proteotypic.Sequences", "Proteotypic", "Precursor.Charge"}
_DESCRIPTIONS = {"Protein.Group", "Protein.Ids", "Protein.Names", "Genes", "First.Protein.Description"}
_ANNOTATION_NAMES = {"Genes": "gene", "First.Protein.Description": "description"}
_USUAL_QUANTITY = "PG.MaxLFQ"
_HIGHEST_Q_VALUE = 0.01
"""The customary false discovery rate for identifications."""


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Samples keep their runs' whole paths as names; a sample sheet may leave out the folder and extension."""
    group = headed.position("Protein.Group")
    run = headed.position("Run", "File.Name")
    is_gene_matrix = headed.names[0] == "Genes" and "N.Sequences" in headed.names
    if group is None and not is_gene_matrix:
        return None
    table = _matrix(headed, context) if group is None or run is None else _report(headed, run, group, context)
    return replace(table, zero_is_missing=True)


def _matrix(headed: HeadedGrid, context: ReadContext) -> Table:
    precursor = headed.position("Precursor.Id")
    group = headed.position("Protein.Group")
    wanted = context.wanted_quantity("dia-nn")
    # A matrix offers no choice, but that of protein groups holds the report's usual quantity.
    if wanted and precursor is None and group is not None and folded(wanted) == folded(_USUAL_QUANTITY):
        context.use("quantity")
    elif wanted and context.options.quantity is None:
        raise context.absent_quantity("dia-nn", f"It is a matrix without '{wanted}'. Give DIA-NN's main report.")

    samples = {}
    for position, name in enumerate(headed.names):
        if not headed.is_worded[position] and name not in _COUNTS | _DESCRIPTIONS:
            samples[position] = name
    names = headed.body.column(headed.position("Precursor.Id", "Protein.Group") or 0)
    annotations = {ours: headed.position(theirs) for theirs, ours in _ANNOTATION_NAMES.items()}
    return by_features(headed, names, samples, annotations, context)


def _report(headed: HeadedGrid, run: int, group: int, context: ReadContext) -> Table:
    """The main report has a row a precursor, each repeating its protein group's quantity."""
    is_doubtful = np.zeros(headed.body.shape[0], dtype=bool)
    for name in "Q.Value", "PG.Q.Value":
        is_doubtful |= headed.numbers(headed.position(name)) > _HIGHEST_Q_VALUE
    if is_doubtful.all():
        raise InputError(f"Every precursor has a q-value above {_HIGHEST_Q_VALUE}.")
    context.note(f"Left out {counted(is_doubtful.sum(), 'precursor')} with a q-value above {_HIGHEST_Q_VALUE}.")
    headed = headed.take_rows(~is_doubtful)

    value = quantity_column(headed, "dia-nn", _USUAL_QUANTITY, context)
    headed = headed.take_rows(_row_for_each_protein(headed, run, group, value))
    table = pivot(headed, run, group, value, context, only=[*_ANNOTATION_NAMES, "Protein.Names"])
    return replace(table, annotations=table.annotations.rename(columns=_ANNOTATION_NAMES), quantity=headed.names[value])


def _row_for_each_protein(headed: HeadedGrid, run: int, group: int, value: int) -> list[int]:
    """One row for each protein group in each run. That loses nothing only if its rows all have the same value."""
    pairs = list(zip(headed.body.column(run), headed.body.column(group), strict=True))
    last_row = {pair: row for row, pair in enumerate(pairs)}
    values = np.nan_to_num(headed.numbers(value))  # To DIA-NN a gap and a zero are the same.
    differs = values != values[[last_row[pair] for pair in pairs]]
    if not differs.any():
        return sorted(last_row.values())

    sample, protein = pairs[differs.argmax()]
    complaint = f"'{headed.names[value]}' has several values for '{protein}' in the run '{sample}'"
    channel = headed.position("Channel")
    if channel is not None and len(set(headed.body.column(channel))) > 1:
        raise InputError(f"{complaint}, which has more than one Channel. Give each channel its own name in 'Run'.")
    raise InputError(
        f"{complaint}, so it is not one quantity for each protein group. Choose another with --quantity.",
        option="quantity",
        choices=[name for name in headed.names if name.startswith("PG.") and not name.endswith((".Value", "PEP"))],
    )
