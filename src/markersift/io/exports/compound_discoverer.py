"""Compound Discoverer's table of compounds."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, told_apart, without_rows
from markersift.io.exports.quantities import sample_columns
from markersift.io.identities import peak_identities
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_TEMPLATE = r"{}(?:: |\.\.)(?!Max\.)(.+?)(?: \(F\d+\)|\.\.F\d+\.)?"  # R turns the marks into points.
_MASS = ("Calc. MW", "Molecular Weight")


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features go by name. Where that is shared or lacking, the mass and the retention time tell them apart."""
    minutes = column(headed, "RT [min]")
    if minutes is None or not fits(headed.names, _TEMPLATE.format(r"(?:Norm\W+)?Area")).any():
        return None
    is_background = fits(cells_of(headed, "Background"), "true")
    headed = without_rows(headed, is_background, "compound", "marked background", context)
    quantity, samples = sample_columns(headed, "compound-discoverer", _TEMPLATE, ("Norm. Area", "Area"), context)

    names = cells_of(headed, "Name")
    places = zip(cells_of(headed, *_MASS, "m/z"), headed.body.column(minutes), strict=True)
    features = told_apart(names, [f"{mass}@{time}" for mass, time in places])
    mz = column(headed, "m/z")
    ions = peak_identities(headed.numbers(mz), headed.numbers(minutes))
    identities = [None if name == feature else ion for name, feature, ion in zip(names, features, ions, strict=True)]
    annotations = {"mz": mz, "rt": minutes, "formula": column(headed, "Formula")}
    return replace(
        by_features(headed, features, samples, annotations, context), quantity=quantity, identities=identities
    )
