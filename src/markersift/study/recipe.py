"""The numbers of a study's procedure that its report quotes."""

MAX_PANEL = 50
"""About what a targeted assay can measure."""
SIZES = (1, 2, 3, 5, 8, 10, 15, 20, 30, MAX_PANEL)
"""The panel sizes whose scores are reported."""
L1_FOLDS = 3
"""Only saves time, since each of the L1 baseline's inner folds fits a whole path."""
F_TEST_PANEL = 10
"""The size of panel that a researcher would usually take from a list of single tests."""
TREES = 200
"""Only saves time: a forest's score has levelled off by then."""
LINEAR_BASELINES = ("F test", "L1")
FOREST = "random forest"
DIFFERENCE_RATE = 0.05
"""The q-value up to which a feature is said to differ on its own, as is usual. Every feature's is in the table."""
