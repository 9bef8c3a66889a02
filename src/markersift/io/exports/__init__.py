"""Tools' exports, recognised by their content. `--help` lists them, so this file imports nothing.

To add one, write a module with `read_table(headed, context)`, which gives a `Table` or None for a file that is not
its tool's, and list it here.
"""

READER_MODULES = {
    "maxquant": "maxquant",
    "dia-nn": "diann",
    "fragpipe": "fragpipe",
    "mzmine": "mzmine",
    "ms-dial": "msdial",
    "xcms": "xcms",
    "olink": "olink",
    "long": "long",
}
"""By the name of each format, in the order in which they are tried."""

FORMATS = ("table", "mztab-m", *READER_MODULES, "spectra")
"""What the option `format` takes."""
