"""The audit of samples: which ones belong together, and so must never straddle a split."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.audit.confirmation import Evidence
from markersift.audit.copies import copy_codes, linked
from markersift.audit.groupings import (
    Grouping,
    by_columns,
    by_names,
    descriptions_of,
    numbering_columns,
    sample_names,
)
from markersift.audit.likeness import normal_scores
from markersift.audit.settings import DesignSettings
from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.io.tables.subjects import NO_GROUPS, says_no_groups
from markersift.notices import Finding, Notice
from markersift.outcomes import Outcome
from markersift.prose import counted, examples
from markersift.stats.association import determines

_STEM = r"^(.+)[_\-. ](?:(?:[Rr]ep|REP|[a-rA-R])?\d\d?|[a-zA-Z])$"
# With fewer stems than these in a class, the stems are the names of conditions.
_FEWEST_STEMS_A_CLASS = 3
# Replicates come at least in twos, save for a few that failed.
_MOST_STEMS_A_SAMPLE = 0.6
# With fewer features, true replicates may fail to look alike, so names such as 309_1 and 309_2 are believed.
_FEWEST_FEATURES_TO_REFUTE = 50
# The same holds with fewer pairs of replicates than these, if they do look alike.
_FEWEST_PAIRS_TO_CONFIRM = 12
# Long series of mixed outcomes are batches if there are fewer than these, or fewer than each has samples.
_FEWEST_MIXED_SERIES = 12


class _Guess(NamedTuple):
    """The groupings to use, and a question for the user if they are in doubt."""

    groupings: list[Grouping]
    question: InputError | None = None


def _by_folder(cohort: Cohort, outcome: Outcome) -> Grouping | None:
    """Spectra in many folders with one outcome each: the folders are then samples, not classes."""
    if cohort.bins is None or "folder" not in cohort.metadata or not cohort.metadata["folder"].all():
        return None
    folders = pd.factorize(cohort.metadata["folder"])[0]
    are_samples = outcome.levels.count_subjects(folders).min() > 1 and determines(folders, outcome.values)
    return Grouping("their folders", "folder", folders) if are_samples else None


def _by_stem(names: list[str] | None, outcome: Outcome, evidence: Evidence) -> Grouping | None:
    """Names such as 309_1 and 309_2 with one outcome to a stem, where the values are too few to confirm them."""
    matches = [re.match(_STEM, name) for name in names or []]
    if not names or not all(matches):
        return None
    codes, stems = pd.factorize(np.array([match[1] for match in matches if match]), sort=True)
    grouping = Grouping(f"the stems of their names, as in '{names[0]}'", f"sample:{_STEM}", codes)
    if not grouping.could_be_subjects or len(stems) > _MOST_STEMS_A_SAMPLE * len(names):
        return None
    if not determines(codes, outcome.values) or outcome.levels.count_subjects(codes).min() < _FEWEST_STEMS_A_CLASS:
        return None
    if evidence.scores.shape[1] < _FEWEST_FEATURES_TO_REFUTE:
        return grouping
    likeness = evidence.likeness(grouping)
    return grouping if likeness.is_large and likeness.pairs < _FEWEST_PAIRS_TO_CONFIRM else None


def _question(doubt: str, *groupings: Grouping) -> InputError:
    return InputError(
        f"{doubt} Name the subjects with --groups, or give --groups {NO_GROUPS} if each sample is from another one.",
        option="groups",
        choices=[*(one.value for one in groupings if one.value), NO_GROUPS],
    )


def _is_long_and_mixed(grouping: Grouping, outcome: Outcome) -> bool:
    """Only such groups can be mere batches. With one outcome each, groups must stay whole whatever they are."""
    return grouping.is_long and not determines(grouping.codes, outcome.values)


def _are_batches(grouping: Grouping, outcome: Outcome) -> bool:
    are_few = grouping.count < max(_FEWEST_MIXED_SERIES, grouping.usual_size)
    return are_few and _is_long_and_mixed(grouping, outcome)


def _could_be_batches(grouping: Grouping, outcome: Outcome) -> bool:
    return not grouping.looks_like_subjects and _is_long_and_mixed(grouping, outcome)


def _by_values(evidence: Evidence, outcome: Outcome) -> _Guess:
    """The most convincing grouping, widened to each coarser one that is confirmed beyond it: spot, sample, person."""
    confirmed = [one for one in evidence.confirmed(outcome.levels.codes) if not _are_batches(one, outcome)]
    if not confirmed:
        return _Guess([])
    likely = [one for one in confirmed if not _could_be_batches(one, outcome)]
    chosen = (likely or confirmed)[0]
    crossing = []
    for other in sorted(confirmed, key=lambda one: one.count, reverse=True):
        if other is chosen or not evidence.confirms(other, beyond=chosen):
            continue
        if evidence.likeness(chosen, beyond=other).is_confirmed:
            crossing.append(other)
        else:
            chosen = other
    # Of a few repeats and a long series that cross, the series are the batches.
    for other in crossing:
        if not evidence.confirms(other, beyond=chosen) or (other.is_long and not chosen.is_long):
            continue
        if chosen.is_long and not other.is_long:
            chosen = other
        else:
            doubt = f"The samples are alike in two ways that cross: by {chosen.source}, and by {other.source}."
            return _Guess([chosen], _question(doubt, chosen, other))
    if _could_be_batches(chosen, outcome):
        doubt = f"The samples are alike by {chosen.source}, whose {chosen.count:,} groups could be subjects or batches."
        return _Guess([chosen], _question(doubt, chosen, *likely[:1]))
    return _Guess([chosen])


def _guess(cohort: Cohort, outcome: Outcome, settings: DesignSettings | None) -> _Guess:
    """A column that is named as the subject, or the folders of spectra, or else what the values confirm."""
    numberings = numbering_columns(cohort.X)
    descriptions = descriptions_of(cohort, numberings)
    columns = by_columns(descriptions, settings)
    named = [one.without_placeholders() for one in columns if one.is_named_subject]
    plain = next((one for one in named if one.repeats), None) or _by_folder(cohort, outcome)
    # It has no value for --groups if some samples have no label, and those may still have repeats.
    if plain is not None and plain.value is not None:
        return _Guess([plain])

    names = sample_names(cohort)
    groupings = [one for one in columns + by_names(names, descriptions) if one.repeats]
    if not groupings:
        return _Guess([])
    scores = normal_scores(cohort.X.drop(columns=numberings))
    evidence = Evidence(scores, outcome.contrast().codes, groupings, np.arange(len(scores)))
    guess = _by_values(evidence, outcome)
    if plain is not None:
        further = [one for one in guess.groupings if not guess.question and evidence.confirms(one, beyond=plain)]
        return _Guess([plain, *further])
    if not guess.groupings and (stems := _by_stem(names, outcome, evidence)):
        return _Guess([stems])
    return guess


def _stated_or_guessed(
    cohort: Cohort, outcome: Outcome, settings: DesignSettings | None, may_ask: bool
) -> tuple[NDArray, list[Finding]]:
    """The subjects that the user gave, or else that the samples' descriptions suggest."""
    if cohort.groups is not None:
        return linked([pd.factorize(cohort.groups)[0]]), []
    guess = _guess(cohort, outcome, settings)
    if guess.question is not None and may_ask:
        raise guess.question
    codings = [np.arange(len(cohort.X)), *(one.codes for one in guess.groupings)]
    if cohort.bins is not None and "spot" in cohort.metadata:
        codings.append(pd.factorize(cohort.metadata["spot"])[0])
    subjects = linked(codings)
    if not guess.groupings:
        return subjects, []
    sources = ", and by ".join(one.source for one in guess.groupings)
    text = f"Samples were grouped into subjects by {sources}: {counted(subjects.max() + 1, 'subject')}."
    return subjects, [Finding(Notice(text, "groups", guess.groupings[0].value))]


def find_subjects(
    cohort: Cohort, outcome: Outcome, settings: DesignSettings | None = None, *, may_ask: bool = True
) -> tuple[NDArray, list[Finding]]:
    """Number each sample's subject from 0: by the given groups or those that can be found, and by duplicates.

    Parameters
    ----------
    cohort : Cohort
        With X of shape (samples, features), all numbers.
    outcome : Outcome
    settings : DesignSettings, optional
        Its batch and covariates, spelled as in the metadata, are not proposed as subjects.
    may_ask : bool
        Whether subjects in doubt raise an InputError that asks for `groups`. Otherwise the likeliest are taken.

    Returns
    -------
    subjects : ndarray of shape (samples,)
    findings : list of Finding
    """
    known, findings = _stated_or_guessed(cohort, outcome, settings, may_ask)
    codings = [copy_codes(cohort.X)]
    if cohort.names is not None and not says_no_groups(cohort.groups):
        codings.append(pd.factorize(cohort.names)[0])
    duplicates = linked(codings)
    subjects = linked([known, duplicates])
    if subjects.max() < known.max():
        spans_subjects = pd.Series(known).groupby(duplicates).transform("nunique").to_numpy() > 1
        copies = cohort.X.index[spans_subjects]
        text = f"{counted(len(copies), 'sample')} duplicate another's name or values: {examples(copies)}."
        findings.append(Finding(f"{text} Duplicates were kept on one side of every split.", True))
    return subjects, findings
