"""All that the report takes from `study`: its records, and the constants that the report's words quote."""

from markersift.study.baselines import F_TEST_PANEL, LINEAR_BASELINES, TREES
from markersift.study.markers import Interaction
from markersift.study.procedure import INNER_FOLDS, LARGE_PANEL
from markersift.study.result import Study
from markersift.study.scores import Interval

__all__ = [
    "F_TEST_PANEL",
    "INNER_FOLDS",
    "LARGE_PANEL",
    "LINEAR_BASELINES",
    "TREES",
    "Interaction",
    "Interval",
    "Study",
]
