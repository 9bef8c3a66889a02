"""Tools' exports, recognised by their content. `--help` lists them, so this file imports nothing.

To add one, write a module that gives a `Table`, or None for a file that is not its tool's, and list it here. Each is
listed by the name of its format, in the order in which they are tried.
"""

GRID_READERS = {
    "mztab-m": "mztab",
    "perseus": "perseus",
    "somascan": "somascan",
    "olink-wide": "olink_wide",
    "nightingale": "nightingale",
    "biocrates": "biocrates",
    "mwtab": "mwtab",
    "geo": "geo",
    "gct": "gct",
}
"""For files with sections or several headers. Each module has `read_grid(grid, context)`."""

TABLE_READERS = {
    "maxquant": "maxquant",
    "dia-nn": "diann",
    "spectronaut": "spectronaut",
    "tmt-integrator": "tmt_integrator",
    "fragpipe": "fragpipe",
    "progenesis": "progenesis",
    "proteome-discoverer": "proteome_discoverer",
    "skyline": "skyline",
    "olink": "olink",
    "mzmine": "mzmine",
    "ms-dial": "msdial",
    "xcms": "xcms",
    "compound-discoverer": "compound_discoverer",
    "metabolon": "metabolon",
    "maf": "maf",
    "featurecounts": "featurecounts",
    "long": "long",
}
"""For files with one header. Each module has `read_table(headed, context)`."""

FORMATS = ("table", *TABLE_READERS, *GRID_READERS, "spectra")
"""What the option `format` takes."""
