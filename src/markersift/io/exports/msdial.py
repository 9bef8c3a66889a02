"""MS-DIAL's alignment results."""

from markersift.io.layouts import by_features
from markersift.io.options import Options
from markersift.io.sheets import Sheet
from markersift.io.table import Table


def read_msdial(sheet: Sheet, options: Options) -> Table | None:
    """The rows above the header give each sample's class, type, order and batch. Class summaries are dropped."""
    row, last = sheet.position("Alignment ID"), sheet.position("MS/MS spectrum", "EI spectrum")
    above = [sheet.above.row(index) for index in range(sheet.above.shape[0])]
    last = next((cells.index("Class") for cells in above if "Class" in cells), last)
    if row is None or last is None:
        return None
    summaries = {position for cells in above for position, cell in enumerate(cells) if cell in ("Average", "Stdev")}
    samples = {
        position: name for position, name in enumerate(sheet.names) if position > last and position not in summaries
    }
    annotations = {
        "mz": sheet.position("Average Mz", "Quant mass"),
        "rt": sheet.position("Average Rt(min)"),
        "compound": sheet.position("Metabolite name"),
        "adduct": sheet.position("Adduct type"),
    }
    table = by_features(sheet, sheet.body.column(row), samples, annotations, options, zero_is_missing=True)
    table.metadata.update({cells[last]: [cells[position] for position in samples] for cells in above if cells[last]})
    return table
