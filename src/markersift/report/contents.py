"""The name of every file that a study can write. All are known before it runs."""

MARKERS = "markers.csv"
DIFFERENCES = "differences.csv"
PREPARED = "prepared.csv"
PREDICTIONS = "predictions.csv"
MODEL = "model.safetensors"
ALL_FEATURES_MODEL = "all-features.safetensors"
STUDY = "study.safetensors"
REPORT = "report.html"
SUMMARY = "summary.json"
FIGURES = "figures"

MOST_INTERACTIONS = 6
"""So many are drawn, which keeps the page short."""
FIGURE_NAMES = (
    *("pca", "pca-by-batch", "sample-values", "missing-values", "quality-controls"),
    *("volcano", "heat-map", "marker-values", "mean-spectra", "marker-peaks"),
    *(f"interaction-{number}" for number in range(1, MOST_INTERACTIONS + 1)),
    *("fitted-shapes", "roc", "predicted-and-observed", "kaplan-meier", "calibration", "decision-curve"),
    *("permutations", "baselines", "panel-size", "stability", "learning-curve"),
    *("lasso-errors", "lasso-weights", "lasso-shares", "network-accuracy", "auxiliary-weights"),
)


def _figure_files(*names: str) -> list[str]:
    return [f"{FIGURES}/{name}.{suffix}" for name in names for suffix in ("svg", "pdf")]


# A folder from release 0.1.0 has its figures under these sections, each with so many at most.
_FIRST_SECTIONS = {"close-up": 12, "marker": 12, "interaction": 6, "method": 3} | dict.fromkeys(
    ["performance", "calibration", "permutations", "panel-size", "baselines", "stability", "spectrum"], 1
)
_FIRST_FIGURES = _figure_files(
    *(f"{section}-{number + 1}" for section, most in _FIRST_SECTIONS.items() for number in range(most))
)
FIRST_RELEASE_FILES = (SUMMARY, REPORT, MARKERS, PREDICTIONS, MODEL, *_FIRST_FIGURES)

_WRITTEN = (
    *(SUMMARY, REPORT, MARKERS, DIFFERENCES, PREPARED, PREDICTIONS, MODEL, ALL_FEATURES_MODEL, STUDY),
    *_figure_files(*FIGURE_NAMES),
)
NO_LONGER_WRITTEN = tuple(name for name in FIRST_RELEASE_FILES if name not in _WRITTEN)
"""They leave with the results that they belong to, and are never in the way of new ones."""

RESULT_FILES = (*_WRITTEN, *NO_LONGER_WRITTEN)
"""Paths within the folder. No other file is ever replaced or removed, whatever a record says.

The summary is the first to leave a folder and the last to enter it, so a folder that has one is whole.
"""

PAGE_MARK = '<meta name="generator" content="markersift">'
"""Near the start of every page. One that stands alone, with no summary to vouch for it, is known by this."""
