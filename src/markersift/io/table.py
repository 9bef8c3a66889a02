"""The record that every reader gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from markersift.io.provenance import Part
from markersift.io.spectra.spectrum import Bins

TextColumns = dict[str, list[str]]
"""Columns of text by name, with empty text for gaps."""
Identity = dict[str, Any]
"""What a feature is, as `Provenance.identities` describes it."""


@dataclass(frozen=True)
class Table:
    """Measurements and their descriptions, as the file has them.

    Attributes
    ----------
    values : ndarray of shape (samples, features)
    samples : list of str or None
        None where the file has no identifiers.
    features : list of str
        These may repeat.
    metadata : dict
        Text about each sample, by column.
    annotations : DataFrame
        A row a feature, in order, or empty.
    zero_is_missing : bool
        Whether the tool that wrote the file uses a zero for "not quantified".
    bins : Bins or None
        Given where the features are the bins of raw spectra.
    format, quantity : str or None
        As in `Provenance`.
    identities : sequence of dict or None
        For each feature in order what it is, or None. Empty where the format has no such thing.
    is_long : bool
        Whether the file has a measurement a row.
    sides : ndarray of shape (samples, features) or None
        As `censoring.censored_sides` gives them.
    roles : sequence of str
        Each sample's `Role`, where the tool that wrote the file marks its own controls. Otherwise empty.
    parts : list of Part
        Where it was joined from several.
    """

    values: NDArray
    samples: list[str] | None
    features: list[str]
    metadata: TextColumns = field(default_factory=dict)
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    zero_is_missing: bool = False
    bins: Bins | None = None
    format: str | None = None
    quantity: str | None = None
    identities: Sequence[Identity | None] = ()
    is_long: bool = False
    sides: NDArray | None = None
    parts: list[Part] = field(default_factory=list)
    roles: Sequence[str] = ()

    def take_samples(self, rows: NDArray) -> "Table":
        """The samples under a mask."""

        def taken(cells: Sequence[str]) -> list[str]:
            return list(compress(cells, rows))

        return replace(
            self,
            values=self.values[rows],
            samples=self.samples and taken(self.samples),
            metadata={heading: taken(cells) for heading, cells in self.metadata.items()},
            sides=None if self.sides is None else self.sides[rows],
            roles=taken(self.roles),
        )
