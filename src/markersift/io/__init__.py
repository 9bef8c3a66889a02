"""Files to a `Cohort`. Nothing here imputes or scales."""

from markersift.io.cohort import Cohort, read

__all__ = ["Cohort", "read"]
