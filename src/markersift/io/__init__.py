"""Files to a `Cohort`. Nothing here imputes or scales, and every guess leaves a notice.

`reading` leads the way: `formats` turns bytes into cells, `exports` and `tables` turn cells into a `Table`, as
`spectra` does for instrument files, and `assembly` makes the cohort.
"""

from importlib import import_module  # transitional
from typing import TYPE_CHECKING, Any  # transitional

if TYPE_CHECKING:  # transitional
    from markersift.io.cohort import Cohort as Cohort
    from markersift.io.reading import read as read


def __getattr__(name: str) -> Any:  # transitional
    if name not in ("Cohort", "read"):
        raise AttributeError(name)
    return getattr(import_module("markersift"), name)
