"""Skyline's reports with a row for each transition in each run, such as the one for MSstats."""

from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, without_rows
from markersift.io.exports.quantities import quantity_column
from markersift.io.table import Table
from markersift.io.tables.headed import HeadedGrid
from markersift.io.tables.pivoting import pivot

_ANALYTE = ("Peptide Modified Sequence", "Peptide Sequence", "Peptide", "Molecule Name", "Molecule")
_PRECURSOR = ("Precursor Charge", "Precursor Adduct", "Precursor Mz")
_TRANSITION = ("Fragment Ion", "Product Charge", "Product Mz")
_PROTEIN = ("Protein Name", "Protein", "Molecule List Name")
_JOINT = "\t"


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """A feature is a peptide or a molecule: the sum of its light transitions."""
    run = column(headed, "Replicate Name", "Replicate", "File Name")
    analyte = column(headed, *_ANALYTE)
    if run is None or analyte is None or column(headed, *_TRANSITION, "Isotope Label Type") is None:
        return None
    is_standard = ~fits(cells_of(headed, "Isotope Label Type"), "|light|l")
    is_standard |= fits(cells_of(headed, "Standard Type"), "irt|qc|.*standard|normali[sz]ation")
    headed = without_rows(headed, is_standard, "row", "of heavy labels or standards", context)

    usual = next((at for name in ("Area", "Total Area") if (at := column(headed, name)) is not None), None)
    value = quantity_column(headed, "skyline", "Area" if usual is None else headed.names[usual], context)
    is_of_a_transition = value in (column(headed, "Area"), column(headed, "Height"))
    parts = [*_PRECURSOR, *(_TRANSITION if is_of_a_transition else ())]
    keys = zip(headed.body.column(analyte), *(cells_of(headed, name) for name in parts), strict=True)
    transitions = pivot(headed, headed.body.column(run), list(map(_JOINT.join, keys)), value, context)

    # A sum that lacked a transition in some runs would be lower in those, so it is missing there.
    names = [key.partition(_JOINT)[0] for key in transitions.features]
    areas = pd.DataFrame(transitions.values.T, names)
    is_used = areas.notna().any(axis=1).to_numpy()
    sums = areas.groupby(level=0, sort=False).sum(min_count=1)
    is_incomplete = (areas.isna() & is_used[:, None]).groupby(level=0, sort=False).any()
    context.note(f"Summed the '{headed.names[value]}' of each peptide or molecule.", "quantity", headed.names[value])
    proteins = dict(zip(headed.body.column(analyte), cells_of(headed, *_PROTEIN), strict=True))
    return replace(
        transitions,
        values=np.ascontiguousarray(sums.mask(is_incomplete).to_numpy().T),
        features=sums.index.tolist(),
        annotations=pd.DataFrame({"description": [proteins[name] for name in sums.index]}),
        sides=None,
        quantity=headed.names[value],
        zero_is_missing=True,
    )
