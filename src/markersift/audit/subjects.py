"""The audit of samples: which ones belong together, and so must never straddle a split."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from markersift.audit.copies import copy_codes
from markersift.audit.design_columns import labels_of
from markersift.io.cohort import Cohort
from markersift.notices import Finding, Notice
from markersift.outcomes import Outcome
from markersift.prose import counted, examples
from markersift.stats.association import determines

_SUBJECT = re.compile(r"(patient|subject|participant|donor|individual|mouse|animal)[\W_]*(id|no|number|code)?\W*", re.I)
_REPLICATE = re.compile(r"^(.+)[_\-. ](?:(?:rep|[a-r])?\d\d?|[a-z])$", re.I)
# A value that more of the rows share is a placeholder, such as one code for all controls.
_PLACEHOLDER_SHARE = 0.25
# With fewer stems than these, the stems are the names of classes or conditions.
_FEWEST_STEMS = 6
_FEWEST_STEMS_A_CLASS = 3
# Replicates come at least in twos, save for a few that failed.
_MOST_STEMS_A_SAMPLE = 0.6
# A few stems with many samples each are batches. It takes many stems for long series of replicates to be believed.
_USUAL_REPLICATES = 4
_FEWEST_STEMS_OF_LONG_SERIES = 12


class _Grouping(NamedTuple):
    """A guess at the subjects: where it comes from, and a code for each sample, -1 where it says nothing."""

    source: str
    codes: NDArray


def _by_column(cohort: Cohort) -> _Grouping | None:
    for name, column in cohort.metadata.items():
        if _SUBJECT.fullmatch(str(name)):
            labels = labels_of(column)
            labels = labels.where(labels.map(labels.value_counts()) <= _PLACEHOLDER_SHARE * len(labels))
            if labels.dropna().duplicated().any():
                return _Grouping(f"the column '{name}'", pd.factorize(labels)[0])
    return None


def _by_folder(cohort: Cohort, outcome: Outcome) -> _Grouping | None:
    """Spectra in many folders with one outcome each: the folders are then samples, not classes."""
    if cohort.bins is None or "folder" not in cohort.metadata or not cohort.metadata["folder"].all():
        return None
    folders = pd.factorize(cohort.metadata["folder"])[0]
    are_samples = outcome.levels.count_subjects(folders).min() > 1 and determines(folders, outcome.values)
    return _Grouping("their folders", folders) if are_samples else None


def _by_stem(cohort: Cohort, outcome: Outcome) -> _Grouping | None:
    """Names such as 309_1 and 309_2, where each stem has one outcome, and is not merely the name of a class."""
    if cohort.names is None:
        return None
    stems = pd.factorize(cohort.names.astype(str).str.extract(_REPLICATE)[0])[0]
    if stems.min() < 0 or not determines(stems, outcome.values):
        return None
    count = stems.max() + 1
    if count < _FEWEST_STEMS or outcome.levels.count_subjects(stems).min() < _FEWEST_STEMS_A_CLASS:
        return None
    if count > _MOST_STEMS_A_SAMPLE * len(stems):
        return None
    if len(stems) > _USUAL_REPLICATES * count and count < _FEWEST_STEMS_OF_LONG_SERIES:
        return None
    return _Grouping(f"the stems of their names, as in '{cohort.names.iloc[0]}'", stems)


def _linked(codings: list[NDArray]) -> NDArray:
    """Number the sets of samples that any coding links. A code of -1 links nothing."""
    samples = len(codings[0])
    rows = []
    first_rows = []
    for codes in codings:
        coded = np.flatnonzero(codes >= 0)
        rows.append(coded)
        first_rows.append(pd.Series(coded).groupby(codes[coded]).transform("first").to_numpy(int))
    ends = np.concatenate(rows), np.concatenate(first_rows)
    links = coo_array((np.ones(len(ends[0])), ends), (samples, samples))
    return connected_components(links, directed=False)[1]


def _stated_or_guessed(cohort: Cohort, outcome: Outcome) -> tuple[NDArray, list[Finding]]:
    """The subjects that the user gave, or else that the samples' descriptions suggest."""
    if cohort.groups is not None:
        return _linked([pd.factorize(cohort.groups)[0]]), []
    codings = [np.arange(len(cohort.X))]
    findings = []
    if guess := _by_column(cohort) or _by_folder(cohort, outcome) or _by_stem(cohort, outcome):
        codings.append(guess.codes)
        findings.append(Finding(Notice(f"Samples were grouped into subjects by {guess.source}.", "groups")))
    if cohort.bins is not None and "spot" in cohort.metadata:
        codings.append(pd.factorize(cohort.metadata["spot"])[0])
    return _linked(codings), findings


def find_subjects(cohort: Cohort, outcome: Outcome) -> tuple[NDArray, list[Finding]]:
    """Number each sample's subject from 0: by the given groups or a likely column, and by duplicates."""
    known, findings = _stated_or_guessed(cohort, outcome)
    duplicates = copy_codes(cohort.X)
    same_names = [] if cohort.names is None else [pd.factorize(cohort.names)[0]]
    duplicates = _linked([duplicates, *same_names])
    subjects = _linked([known, duplicates])
    if subjects.max() < known.max():
        spans_subjects = pd.Series(known).groupby(duplicates).transform("nunique").to_numpy() > 1
        copies = cohort.X.index[spans_subjects]
        text = f"{counted(len(copies), 'sample')} duplicate another's name or values: {examples(copies)}."
        findings.append(Finding(f"{text} Duplicates were kept on one side of every split.", True))
    return subjects, findings
