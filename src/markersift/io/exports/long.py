"""Tables with one measurement a row, such as Olink's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.errors import InputError, examples
from markersift.io.names import find
from markersift.io.options import Options
from markersift.io.sheets import Sheet, measurements, require_column
from markersift.io.sources import require_cells
from markersift.io.table import Table

_SAMPLE = (
    "sample",
    "sample id",
    "sample_id",
    "sampleid",
    "sample name",
    "sample_name",
    "run",
    "file",
    "replicate name",
)
_FEATURE = (
    "feature",
    "feature_id",
    "protein",
    "gene",
    "metabolite",
    "compound",
    "analyte",
    "assay",
    "variable",
    "marker",
)
_VALUE = ("value", "intensity", "abundance", "area", "concentration", "expression", "quantity", "measurement")


def pivot(sheet: Sheet, sample: int, feature: int, value: int, options: Options, describe: Sequence[str] = ()) -> Table:
    """Spread the rows into samples × features.

    Other columns, or only those in `describe`, become metadata if they are constant within each sample, and
    annotations if they are within each feature. A sample that was measured twice throughout becomes two.
    """
    options.agree(samples_in="rows")
    if options.quantity and find(options.quantity, sheet.names) == value:
        options.used.add("quantity")
    others = [
        i
        for i, name in enumerate(sheet.names)
        if i not in (sample, feature, value) and (name in describe or not describe)
    ]
    names, columns = np.array(sheet.body.column(sample), object), np.array(sheet.body.column(feature), object)
    turns = pd.Series(0, range(len(names))).groupby([names, columns]).cumcount()
    (rows, keys), (places, features) = pd.factorize(pd.MultiIndex.from_arrays([names, turns])), pd.factorize(columns)
    sizes = pd.Series(np.bincount(rows), keys)
    # With only some values repeated, nothing says which run each belongs to.
    if len(partial := [name for (name, turn), size in sizes.items() if turn and size != sizes[name, 0]]):
        again = columns[(names == partial[0]) & (turns > 0)]
        raise InputError(
            f"The sample '{partial[0]}' has several values for {examples(again)}, but not for all features."
        )
    require_cells(len(keys), len(features))
    values = np.full((len(keys), len(features)), np.nan)
    values[rows, places] = measurements(sheet.body.take(columns=[value]), [sheet.names[value]], options)[:, 0]
    metadata, annotations = {}, {}
    for position in others:
        cells = pd.Series(sheet.described(position), dtype=object)
        if cells.groupby(rows).nunique().max() == 1:
            metadata[sheet.names[position]] = cells.groupby(rows).first().tolist()
        elif cells.groupby(places).nunique().max() == 1:
            annotations[sheet.names[position]] = cells.groupby(places).first()
    samples = [name for name, _ in keys]
    return Table(values, samples, list(features), {sheet.names[sample]: samples} | metadata, pd.DataFrame(annotations))


def read_olink(sheet: Sheet, options: Options) -> Table | None:
    """Features are named by assay. NPX is a logarithm, so zeros and negative values are measurements."""
    sample, assay = sheet.position("SampleID", "Sample ID"), sheet.position("OlinkID", "Assay")
    value = require_column(sheet, options.quantity) if options.quantity and assay is not None else sheet.position("NPX")
    if sample is None or assay is None or value is None:
        return None
    if (kind := sheet.position("AssayType")) is not None:
        sheet = sheet.rows(np.array([cell.lower() == "assay" for cell in sheet.body.column(kind)]))
        options.note("Left out Olink's control assays.")
    table = pivot(sheet, sample, assay, value, options)
    if "Assay" in table.annotations:
        return replace(
            table,
            features=table.annotations.pop("Assay").tolist(),
            annotations=table.annotations.assign(OlinkID=table.features),
        )
    return table


def read_long(sheet: Sheet, options: Options) -> Table | None:
    """Any other long table, by its usual column names or by those given."""
    if options.long:
        sample, feature, value = (require_column(sheet, name) for name in options.long)
        return pivot(sheet, sample, feature, value, options)
    found = [position for names in (_SAMPLE, _FEATURE, _VALUE) if (position := sheet.position(*names)) is not None]
    if len(found) < 3 or any(len(set(sheet.body.column(i))) > sheet.body.shape[0] / 2 for i in found[:2]):
        return None
    return pivot(sheet, found[0], found[1], found[2], options)
