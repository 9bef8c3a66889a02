"""MaxQuant's proteinGroups.txt."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from markersift.io.context import ReadContext
from markersift.io.exports.quantities import sample_columns
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid
from markersift.prose import counted

_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
_QUANTITIES = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")
_TEMPLATE = r"{}[ .](?!peptides$)(.+)"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by their group's leading protein. Decoys, contaminants and site-only groups are dropped."""
    proteins = _position(headed, "Majority protein IDs", "Protein IDs")
    if proteins is None or not any("intensity" in name.lower() or "ibaq" in name.lower() for name in headed.names):
        return None
    is_flagged = _flagged_rows(headed, proteins)
    context.note(f"Left out {counted(is_flagged.sum(), 'protein group')} marked reverse, contaminant or only by site.")
    headed = headed.take_rows(~is_flagged)

    quantity, samples = sample_columns(headed, "maxquant", _TEMPLATE, _QUANTITIES, context)
    names = [group.partition(";")[0] for group in headed.body.column(proteins)]
    annotations = {
        "gene": _position(headed, "Gene names"),
        "description": _position(headed, "Protein names"),
        "proteins": proteins,
    }
    return replace(by_features(headed, names, samples, annotations, context), quantity=quantity, zero_is_missing=True)


def _position(headed: HeadedGrid, *names: str) -> int | None:
    return headed.position(*names, *(name.replace(" ", ".") for name in names))  # R turns spaces into points.


def _flagged_rows(headed: HeadedGrid, proteins: int) -> NDArray:
    """By the columns of flags or, where those were removed, by the prefixes of the names."""
    positions = (_position(headed, flag) for flag in _FLAGS)
    flags = [np.array(headed.body.column(position)) == "+" for position in positions if position is not None]
    if flags:
        return np.any(flags, axis=0)
    return np.array([name.startswith(("REV__", "CON__")) for name in headed.body.column(proteins)])
