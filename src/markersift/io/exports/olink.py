"""Olink's results, with one measurement a row."""

from dataclasses import replace

import numpy as np

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.quantities import quantity_column
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.pivoting import pivot


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by assay. NPX is a logarithm, so zeros and negative values are measurements."""
    sample = headed.position("SampleID", "Sample ID")
    assay = headed.position("OlinkID", "Assay")
    has_quantity = headed.position("NPX") is not None or context.wanted_quantity("olink") is not None
    if sample is None or assay is None or not has_quantity:
        return None
    value = quantity_column(headed, "olink", "NPX", context)
    table = pivot(_without_control_assays(headed, context), sample, assay, value, context)
    table = replace(table, quantity=headed.names[value])

    if assay == headed.position("OlinkID"):
        table = replace(table, identities=[{"olink_id": name} if name else None for name in table.features])
    if "Assay" not in table.annotations:
        return table
    annotations = table.annotations.drop(columns="Assay").assign(OlinkID=table.features)
    return replace(table, features=table.annotations["Assay"].tolist(), annotations=annotations)


def _without_control_assays(headed: HeadedGrid, context: ReadContext) -> HeadedGrid:
    assay_type = headed.position("AssayType")
    if assay_type is None:
        return headed
    is_assay = np.array([cell.lower() == "assay" for cell in headed.body.column(assay_type)])
    if not is_assay.any():
        raise InputError("It holds only Olink's control assays: no AssayType is 'assay'.")
    context.note("Left out Olink's control assays.")
    return headed.take_rows(is_assay)
