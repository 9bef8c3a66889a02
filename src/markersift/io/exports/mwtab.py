"""Metabolomics Workbench's mwTab: sections of facts, with the measurements and the metabolites as tables."""

import re
from dataclasses import replace

import pandas as pd

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.exports.parts import keyed_columns, marked_row, under_row
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.grid import Grid
from markersift.io.tables.headed import HeadedGrid

_DATA = ("MS_METABOLITE_DATA", "NMR_METABOLITE_DATA", "NMR_BINNED_DATA")
_SAMPLE_FIELDS = 5  # The section's name, a subject, a sample, its factors and further facts.


def read_grid(grid: Grid, context: ReadContext) -> Table | None:
    """Each factor and further fact describes the samples, as does their `subject`."""
    if marked_row(grid, "#METABOLOMICS WORKBENCH.*") is None:
        return None
    labels = grid.column(0)
    headed = next(filter(None, (_section(grid, labels, name) for name in _DATA)), None)
    if headed is None:
        raise InputError("It is mwTab without a table of measurements. Give the results file that goes with it.")
    samples = dict(list(enumerate(headed.names))[1:])
    names = headed.body.column(0)
    rows = [row for row, name in enumerate(names) if name != "Factors"]
    table = by_features(headed.take_rows(rows), [names[row] for row in rows], samples, {}, context)

    facts = {}
    for row in (row for row, label in enumerate(labels) if label == "SUBJECT_SAMPLE_FACTORS"):
        _, subject, sample, factors, further = [*grid.row(row), *[""] * _SAMPLE_FIELDS][:_SAMPLE_FIELDS]
        facts[sample] = re.findall(r"([^|:]+):([^|]*)", factors) + re.findall(r"([^;=]+)=([^;]*)", further)
        facts[sample] += [] if subject in ("", "-") else [("subject", subject)]
    table = replace(table, metadata=keyed_columns([facts.get(sample, []) for sample in samples.values()]))
    if (metabolites := _section(grid, labels, "METABOLITES")) is None:
        return table
    about = pd.DataFrame({name: metabolites.text(at) for at, name in enumerate(metabolites.names)})
    about = about.drop_duplicates(metabolites.names[0]).set_index(metabolites.names[0])
    return replace(table, annotations=about.reindex(table.features).reset_index(drop=True))


def _section(grid: Grid, labels: list[str], name: str) -> HeadedGrid | None:
    if f"{name}_START" not in labels:
        return None
    if f"{name}_END" not in labels:
        raise InputError(f"It is mwTab, but its {name} has no end. Is it truncated?")
    header, end = labels.index(f"{name}_START") + 1, labels.index(f"{name}_END")
    return under_row(grid, header, end) if end > header + 1 else None
