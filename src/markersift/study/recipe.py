"""The numbers of a study's procedure that its report quotes."""

SIZES = (1, 2, 3, 5, 8, 12, 20, 32, 50)
"""The panel sizes that are tried: each about 1.6 times the last, up to what a targeted assay can measure."""
LARGE_PANEL = 12
"""A panel holds all of the selector's own selection, or at least this many of it."""
INNER_FOLDS = 3
"""Only saves time, since each inner fold repeats the whole selection."""
ENSEMBLE = 5
"""One small network depends much on its starting weights, and the mean of a few does not."""
F_TEST_PANEL = 10
"""The size of panel that a researcher would usually take from a list of single tests."""
TREES = 200
"""Only saves time: a forest's score has levelled off by then."""
LINEAR_BASELINES = ("F test", "L1")
