"""Files to a `Cohort`. Nothing here imputes or scales, and every guess leaves a notice."""

from markersift.io.cohort import Cohort
from markersift.io.reading import read

__all__ = ["Cohort", "read"]
