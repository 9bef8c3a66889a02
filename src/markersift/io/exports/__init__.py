"""Tools' exports, recognised by their content. Each reader gives a `Table`, or None if the file is not its tool's."""

from markersift.errors import InputError
from markersift.io.exports.diann import read_diann
from markersift.io.exports.fragpipe import read_fragpipe
from markersift.io.exports.long import read_long, read_olink
from markersift.io.exports.maxquant import read_maxquant
from markersift.io.exports.msdial import read_msdial
from markersift.io.exports.mzmine import read_mzmine
from markersift.io.exports.mztab import read_mztab
from markersift.io.exports.xcms import read_xcms
from markersift.io.grid import Grid
from markersift.io.options import Options
from markersift.io.sheets import Sheet, find_sheet
from markersift.io.table import Table

_READERS = {
    "maxquant": read_maxquant,
    "dia-nn": read_diann,
    "fragpipe": read_fragpipe,
    "mzmine": read_mzmine,
    "ms-dial": read_msdial,
    "xcms": read_xcms,
    "olink": read_olink,
    "long": read_long,
}
FORMATS = ("table", "mztab-m", *_READERS)


def read_export(grid: Grid, options: Options) -> Table | Sheet:
    """Read a tool's export, or give the plain sheet if it is none."""
    wanted = "long" if options.long else options.format
    options.used.update(["long", "format"])
    if wanted in (None, "mztab-m") and (table := read_mztab(grid, options)):
        options.note("The format is mztab-m, with samples in columns (--format).")
        return table
    sheet = find_sheet(grid, options)
    for name, reader in _READERS.items():
        if wanted in (None, name) and (table := reader(sheet, options)):
            layout = "a measurement a row" if name in ("olink", "long") else "samples in columns"
            options.note(f"The format is {name}, with {layout} (--format).")
            return table
    if wanted not in (None, "table"):
        raise InputError(f"It lacks the columns of the format '{wanted}'.")
    return sheet
