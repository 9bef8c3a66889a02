"""SomaScan's ADAT: a row a sample, under rows that describe the aptamers."""

from dataclasses import replace

import numpy as np

from markersift.design import Role
from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.parts import fits, marked_row, with_controls
from markersift.io.table import Table
from markersift.io.tables.block import find_block
from markersift.io.tables.grid import Grid
from markersift.io.tables.header import split_at_header
from markersift.io.tables.sample_rows import table_of_sample_rows
from markersift.prose import counted, examples

_TABLE = "^TABLE_BEGIN"
_CONTROL_SAMPLES = {Role.QC: "qc", Role.BLANK: "buffer|blank", None: "calibrator"}
_ANNOTATION_NAMES = {"EntrezGeneSymbol": "gene", "TargetFullName": "description"}
_CONTROL_APTAMER = "hybridi[sz]ation.*|non-?(biotin|cleavable)|spuriomer"


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Features are named by SeqId, since several aptamers may have one target. Control aptamers are dropped."""
    if marked_row(grid, r"\^HEADER|!Checksum") is None:
        return None
    sections = grid.column(0)
    if _TABLE not in sections:
        raise InputError("It is a SomaScan ADAT file without its table. Is it truncated?")
    block = find_block(split_at_header(grid.take(slice(sections.index(_TABLE) + 1, None)), context), context)
    if "SeqId" not in block.descriptions:
        raise InputError("It is a SomaScan ADAT file, but its table has no row 'SeqId'.")
    is_control = fits(block.descriptions.get("Type", [""] * len(block.headed.names)), _CONTROL_APTAMER)
    if is_control.any():
        context.note(f"Left out {counted(is_control.sum(), 'control aptamer')}.")
    table = table_of_sample_rows(block.take_columns(np.flatnonzero(~is_control).tolist()), context)
    annotations = table.annotations.drop(columns="SeqId").rename(columns=_ANNOTATION_NAMES)
    table = replace(table, features=table.annotations["SeqId"].tolist(), annotations=annotations, quantity="RFU")
    context.agree(samples_in="rows")

    flagged = np.array(table.samples or [])[fits(table.metadata.get("RowCheck", []), "flag").nonzero()]
    if len(flagged):
        context.note(f"Kept these samples, though their RowCheck is FLAG: {examples(flagged)}.")
    types = table.metadata.get("SampleType")
    return with_controls(table, types, _CONTROL_SAMPLES, context) if types else table
