"""Progenesis QI's measurements of compounds or proteins. Two rows above the header give quantities and conditions."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.exports.parts import column, fits
from markersift.io.identities import peak_identities
from markersift.io.names import find
from markersift.io.table import Table
from markersift.io.tables.block import filled_sideways
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_QUANTITY = "(normali[sz]ed|raw) abundance"
_ROWS_ABOVE = 2


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """The normalised abundances, unless another quantity is asked for. `condition` describes the samples."""
    name = column(headed, "Compound", "Accession")
    if name is None or headed.above.shape[0] < _ROWS_ABOVE or not fits(headed.above.row(-_ROWS_ABOVE), _QUANTITY).any():
        return None
    spans, conditions = (filled_sideways(headed.above.row(row)) for row in (-_ROWS_ABOVE, -1))
    quantities = [one for one in dict.fromkeys(spans) if one]
    context.use("quantity")
    wanted = context.wanted_quantity("progenesis") or quantities[fits(quantities, _QUANTITY).argmax()]
    if (chosen := find(wanted, quantities)) is None:
        raise context.absent_quantity("progenesis", f"It has no columns under '{wanted}'.", quantities)
    quantity = quantities[chosen]
    context.note(f"The measurements are the '{quantity}' columns.", "quantity", quantity)

    # The last quantity's span runs on over the tags and identifications. Every quantity has the same runs.
    runs = {run for run, span in zip(headed.names, spans, strict=True) if span == quantities[0]}
    samples = {
        at: run
        for at, run in enumerate(headed.names)
        if spans[at] == quantity and run in runs and conditions[at] != "Tags" and not headed.is_worded[at]
    }
    mz = column(headed, "m/z")
    minutes = column(headed, "Retention time (min)")
    annotations = {"mz": mz, "rt": minutes, "compound": column(headed, "Accepted Description")}
    annotations["description"] = column(headed, "Description")
    return replace(
        by_features(headed, headed.body.column(name), samples, annotations, context),
        metadata={"condition": [conditions[at] for at in samples]},
        quantity=quantity,
        zero_is_missing=True,
        identities=peak_identities(headed.numbers(mz), headed.numbers(minutes)),
    )
