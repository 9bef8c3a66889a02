"""MS-DIAL's alignment results."""

from dataclasses import replace

from markersift.io.context import ReadContext
from markersift.io.identities import peak_identities
from markersift.io.table import Table
from markersift.io.tables.feature_rows import by_features
from markersift.io.tables.headed import HeadedGrid

_SUMMARIES = ("Average", "Stdev")


def read_table(headed: HeadedGrid, context: ReadContext) -> Table | None:
    """The rows above the header give each sample's class, type, order and batch. Class summaries are dropped."""
    alignment_id = headed.position("Alignment ID")
    if alignment_id is None:
        return None
    above = [headed.above.row(row) for row in range(headed.above.shape[0])]
    # The last column before the samples also holds the names of the rows above.
    under_class = (cells.index("Class") for cells in above if "Class" in cells)
    last_annotation = next(under_class, headed.position("MS/MS spectrum", "EI spectrum"))
    if last_annotation is None:
        return None

    samples = {}
    for position in range(last_annotation + 1, len(headed.names)):
        if not any(cells[position] in _SUMMARIES for cells in above):
            samples[position] = headed.names[position]
    metadata = {}
    for cells in above:
        if heading := cells[last_annotation]:
            metadata[heading] = [cells[position] for position in samples]

    mz = headed.position("Average Mz", "Quant mass")
    minutes = headed.position("Average Rt(min)")
    annotations = {
        "mz": mz,
        "rt": minutes,
        "compound": headed.position("Metabolite name"),
        "adduct": headed.position("Adduct type"),
    }
    return replace(
        by_features(headed, headed.body.column(alignment_id), samples, annotations, context),
        metadata=metadata,
        zero_is_missing=True,
        identities=peak_identities(headed.numbers(mz), headed.numbers(minutes)),
    )
