"""What a table's numbers are, beyond their columns' names, and what a model expects them to be."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

_KEY = "markersift"
# These hold whatever the user has put in them.
_GENERAL_FORMATS = ("table", "long", "h5ad", "npz", "mat")


@dataclass(frozen=True)
class Provenance:
    """How a table was read. It rides in the frame's `attrs`, so that `model.predict(cohort.X)` still has it.

    Attributes
    ----------
    format : str or None
        The tool that wrote the file, as the option `format` names it. None for anything else.
    quantity : str or None
        Which of the file's measurements were taken, as the option `quantity` names it, whether given or guessed.
        None where the file offers no choice.
    zeros : {"missing", "keep"} or None
        "missing" where zeros were read as not quantified, and "keep" only where that was asked for.
    identities : dict
        By feature name, what the feature is: {"mz": 200.1, "rt": 1.5} with the retention time in minutes or None,
        or {"olink_id": "OID00001"}. Features that only a name identifies have no entry.
    """

    format: str | None = None
    quantity: str | None = None
    zeros: str | None = None
    identities: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def is_export(self) -> bool:
        """Whether a tool wrote the table, so that all of its features are measurements."""
        return self.format not in (None, *_GENERAL_FORMATS)

    def attach(self, X: pd.DataFrame) -> None:
        """Store it in X. As text it costs nothing when pandas copies `attrs`, and it survives Parquet."""
        X.attrs[_KEY] = json.dumps(vars(self))

    @classmethod
    def of(cls, X: pd.DataFrame) -> Self:
        """What X carries. Of a frame that `read` did not make, nothing is known."""
        return cls(**json.loads(X.attrs.get(_KEY, "{}")))


@dataclass(frozen=True)
class Expected:
    """What new data should be like, because the training data was. Options that the user gives come first.

    Attributes
    ----------
    features : tuple of str
        Names that help to find the file's sheet, header and orientation.
    provenance : Provenance
        Its quantity is taken from a file of the same format, and its rule for zeros from any file.
    bin_ppm : float or None
        Given where the data must be raw spectra.
    inherits_options : bool
        Whether the options were given for another file, so that one that does not apply here is no mistake.
    """

    features: tuple[str, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)
    bin_ppm: float | None = None
    inherits_options: bool = False
