"""The record that every reader gives."""

from dataclasses import dataclass, field

import pandas as pd
from numpy.typing import NDArray

from markersift.io.spectra.spectrum import Bins


@dataclass(frozen=True)
class Table:
    """Measurements and their descriptions, as the file has them.

    Attributes
    ----------
    values : ndarray of shape (samples, features)
    samples : list of str or None
        None where the file has no identifiers.
    features : list of str
    metadata : dict
        Text about each sample, by column.
    annotations : DataFrame
        A row a feature, in order, or empty.
    zero_is_missing : bool
        Whether the tool that wrote the file uses a zero for "not quantified".
    bins : Bins or None
        Given where the features are the bins of raw spectra.
    """

    values: NDArray
    samples: list[str] | None
    features: list[str]
    metadata: dict[str, list[str]] = field(default_factory=dict)
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    zero_is_missing: bool = False
    bins: Bins | None = None
