"""MaxQuant's proteinGroups.txt."""

import re
from dataclasses import replace

import numpy as np

from markersift.io.context import ReadContext
from markersift.io.exports.parts import cells_of, column, fits, without_rows
from markersift.io.exports.quantities import sample_columns
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

PROTEINS = ("Majority protein IDs", "Protein IDs")
_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
_QUANTITIES = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")
_TEMPLATE = r"{}[ .](?!peptides$|(?:corrected|count|variability|iso.count|type|normalized)\b)(.+)"
_SILAC_SAMPLE = re.compile(r"[LMH][ .](.+)")
_REPORTER_SAMPLE = re.compile(r"\d+[ .].+")


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """Features are named by their group's leading protein. Decoys, contaminants and site-only groups are dropped."""
    proteins = column(headed, *PROTEINS)
    if proteins is None or not any("intensity" in name.lower() or "ibaq" in name.lower() for name in headed.names):
        return None
    headed = without_flagged(headed, context)
    quantity, samples = sample_columns(headed, "maxquant", _TEMPLATE, _QUANTITIES, context)
    samples = _without_totals(samples, quantity, has_ratios=column(headed, "Ratio H/L") is not None)
    annotations = {
        "gene": column(headed, "Gene names"),
        "description": column(headed, "Protein names"),
        "proteins": proteins,
    }
    table = by_features(headed, leading_proteins(headed), samples, annotations, context)
    return replace(table, quantity=quantity, zero_is_missing=True)


def leading_proteins(headed: HeadedGrid) -> list[str]:
    """The first of each group."""
    return [group.partition(";")[0] for group in cells_of(headed, *PROTEINS)]


def without_flagged(headed: HeadedGrid, context: ReadContext) -> HeadedGrid:
    """By the columns of flags or, where those were removed, by the prefixes of the names."""
    flags = [fits(cells_of(headed, flag), r"\+") for flag in _FLAGS if column(headed, flag) is not None]
    is_flagged = np.any(flags, axis=0) if flags else fits(leading_proteins(headed), "(REV|CON)__.*")
    return without_rows(headed, is_flagged, "protein group", "marked reverse, contaminant or only by site", context)


def _without_totals(samples: dict[int, str], quantity: str, has_ratios: bool) -> dict[int, str]:
    """With labels, a sample is one label in one experiment. MaxQuant also writes the sums over each of those."""
    labelled = {at: name for at, name in samples.items() if _REPORTER_SAMPLE.fullmatch(name)}
    if labelled and quantity.lower().startswith("reporter"):
        return labelled
    matches = {at: match for at, name in samples.items() if (match := _SILAC_SAMPLE.fullmatch(name))}
    experiments = {match[1] for match in matches.values()}
    # Samples may be called 'H 1' and 'L 1' without any labels, but then no column is their sum.
    is_silac = len(matches) > len(experiments) and (has_ratios or experiments <= set(samples.values()))
    return {at: match[0] for at, match in matches.items()} if is_silac else samples
