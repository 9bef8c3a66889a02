"""The name of every file that a study can write."""

MARKERS = "markers.csv"
PREDICTIONS = "predictions.csv"
MODEL = "model.safetensors"
ALL_FEATURES_MODEL = "all-features.safetensors"
REPORT = "report.html"
SUMMARY = "summary.json"
FIGURES = "figures"

MOST_FIGURES = {
    "performance": 1,
    "calibration": 1,
    "permutations": 1,
    "panel-size": 1,
    "baselines": 1,
    "stability": 1,
    "spectrum": 1,
    "close-up": 12,
    "marker": 12,
    "interaction": 6,
    "method": 3,
}
"""By section of the page. The limits keep the page short, and make every name known before a study runs."""

_FIGURE_FILES = [
    f"{FIGURES}/{section}-{number}.{suffix}"
    for section, most in MOST_FIGURES.items()
    for number in range(1, most + 1)
    for suffix in ("svg", "pdf")
]

RESULT_FILES = (SUMMARY, REPORT, MARKERS, PREDICTIONS, MODEL, ALL_FEATURES_MODEL, *_FIGURE_FILES)
"""Paths within the folder. No other file is ever replaced or removed, whatever a record says.

The summary is the first to leave a folder and the last to enter it, so a folder that has one is whole.
"""
