"""The audit of samples: which ones belong together, and so must never straddle a split."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from markersift.errors import counted, examples
from markersift.io import Cohort
from markersift.io.cells import NO_LABEL
from markersift.outcome import Outcome
from markersift.study.findings import Finding

_SUBJECT = re.compile(r"(patient|subject|participant|donor|individual|mouse|animal)[\W_]*(id|no|number|code)?\W*", re.I)
_REPLICATE = re.compile(r"^(.+)[_\-. ](?:(?:rep|[a-r])?\d\d?|[a-z])$", re.I)
_FEWEST_STEMS = 12


def _by_column(metadata: pd.DataFrame) -> tuple[str, NDArray] | None:
    for name, column in metadata.items():
        if _SUBJECT.fullmatch(str(name)):
            cells = column.astype(str).str.casefold()
            # A value that a quarter of the rows share is a placeholder, such as one code for all controls.
            known = ~cells.isin(NO_LABEL) & (cells.map(cells.value_counts()) <= len(cells) / 4)
            if cells[known].duplicated().any():
                return f"the column '{name}'", pd.factorize(cells.where(known))[0]
    return None


def _by_folder(cohort: Cohort, outcome: Outcome) -> tuple[str, NDArray] | None:
    """Spectra in many folders with one outcome each: the folders are then samples, not classes."""
    if cohort.bins is None or "folder" not in cohort.metadata or not cohort.metadata["folder"].all():
        return None
    folders = pd.factorize(cohort.metadata["folder"])[0]
    labels = pd.Series(outcome.values).groupby(folders)
    are_samples = outcome.is_regression or labels.first().value_counts().min() > 1
    return ("their folders", folders) if are_samples and labels.nunique().max() == 1 else None


def _by_stem(names: pd.Series | None, outcome: Outcome) -> tuple[str, NDArray] | None:
    """Names such as 309_1 and 309_2, where each stem has one outcome, and is not merely the name of a class."""
    if names is None:
        return None
    stems = pd.factorize(names.str.extract(_REPLICATE)[0])[0]
    labels, count = pd.Series(outcome.values).groupby(stems), stems.max() + 1
    enough = count >= 6 if outcome.is_regression else labels.first().value_counts().min() >= 3
    are_replicates = count <= 0.6 * len(stems) and (count >= _FEWEST_STEMS or len(stems) <= 4 * count)
    if stems.min() >= 0 and enough and are_replicates and labels.nunique().max() == 1:
        return f"the stems of their names, as in '{names.iloc[0]}'", stems
    return None


def _copies(X: pd.DataFrame) -> NDArray:
    """A number that equal rows share, even where one copy was rounded. -1 where equal rows could be chance."""
    part = X.iloc[:, :: max(1, X.shape[1] // 300)]
    if np.log(part.nunique().clip(lower=1)).sum() < 3 * np.log(len(X)):
        return np.full(len(X), -1)
    codes = pd.factorize(pd.util.hash_pandas_object(X.iloc[:, :: max(1, X.shape[1] // 3000)], index=False))[0]
    if len(X) <= 4000 and part.shape[1] >= 20:
        ranks = part.rank(pct=True).fillna(0.5).to_numpy()
        lengths = np.square(ranks).sum(1)
        distances = lengths[:, None] + lengths - 2 * ranks @ ranks.T
        codes = connected_components(distances < 1e-3 * np.median(distances))[1]
    return codes


def _joined(codings: list[NDArray]) -> NDArray:
    """Number the sets of samples that any coding links. A code of -1 links nothing."""
    count, first, second = len(codings[0]), [], []
    for codes in codings:
        rows = np.flatnonzero(codes >= 0)
        first.append(rows)
        second.append(pd.Series(rows).groupby(codes[rows]).transform("first").to_numpy(int))
    links = np.concatenate(first), np.concatenate(second)
    return connected_components(coo_array((np.ones(len(links[0])), links), (count, count)), directed=False)[1]


def find_subjects(cohort: Cohort, outcome: Outcome) -> tuple[NDArray, list[Finding]]:
    """Number each sample's subject from 0: by the given groups or a likely column, and by duplicates."""
    findings, codes = [], np.arange(len(cohort.X))
    if cohort.groups is not None:
        codes = pd.factorize(np.asarray(cohort.groups))[0]
    elif guess := _by_column(cohort.metadata) or _by_folder(cohort, outcome) or _by_stem(cohort.names, outcome):
        findings.append(Finding(f"Samples were grouped into subjects by {guess[0]} (--groups)."))
        codes = guess[1]
    spots = cohort.metadata.get("spot") if cohort.bins else None
    known = _joined([codes, *([] if spots is None or cohort.groups is not None else [pd.factorize(spots)[0]])])
    twins = _joined([_copies(cohort.X), *([] if cohort.names is None else [pd.factorize(cohort.names)[0]])])
    subjects = _joined([known, twins])
    if subjects.max() < known.max():
        copies = cohort.X.index[pd.Series(known).groupby(twins).transform("nunique").to_numpy() > 1]
        text = f"{counted(len(copies), 'sample')} duplicate another's name or values: {examples(copies)}."
        findings.append(Finding(f"{text} Duplicates were kept on one side of every split.", True))
    return subjects, findings
