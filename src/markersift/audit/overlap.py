"""The samples of a second cohort whose values or subjects the training cohort already has."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.audit.confirmation import Evidence
from markersift.audit.copies import fingerprints, telling_rows
from markersift.audit.groupings import Grouping, by_columns, by_names, descriptions_of, numbering_columns, sample_names
from markersift.audit.likeness import crossed, normal_scores, without_means
from markersift.io.cohort import Cohort
from markersift.io.tables.subjects import says_no_groups
from markersift.notices import Finding, Notice
from markersift.prose import counted

# A few subjects of one name are too few to confirm. They are the same people if hardly any stranger is as alike.
_PLAIN_CONCORDANCE = 0.97
# A smaller cohort's mean is too much its own samples' to be taken for a shift.
_FEWEST_SAMPLES_TO_CENTRE = 10


def _as_labels(descriptions: pd.DataFrame) -> pd.DataFrame:
    """Text in which 7, 7.0 and '7' are one label."""
    return descriptions.astype(str).replace(r"^(\d+)\.0$", r"\1", regex=True).mask(descriptions.isna())


def _pooled_groupings(training: Cohort, cohort: Cohort, numberings: list[str]) -> list[Grouping]:
    """The groupings of both cohorts' samples together, by the columns and names that both have."""
    both = training, cohort
    if says_no_groups(training.groups) and says_no_groups(cohort.groups):
        return [Grouping("their groups", None, np.concatenate([np.arange(len(one.X)) for one in both]))]
    tables = [descriptions_of(one, [name for name in numberings if name in one.X]) for one in both]
    descriptions = pd.concat(map(_as_labels, tables), join="inner", ignore_index=True)
    old_names, new_names = map(sample_names, both)
    names = old_names + new_names if old_names and new_names else None
    return by_columns(descriptions) + by_names(names, descriptions)


def _same_people(
    training: Cohort, cohort: Cohort, values: pd.DataFrame, classes: NDArray
) -> tuple[NDArray, list[Finding]]:
    """Which new samples share a label with training samples that the values show to be from the same subject."""
    is_new = np.repeat([False, True], [len(training.X), len(cohort.X)])
    cohorts = is_new.astype(int)

    def shared(grouping: Grouping) -> NDArray:
        return np.isin(grouping.codes[is_new], grouping.codes[~is_new])

    described = set(training.metadata) | set(training.X)
    numberings = [name for name in numbering_columns(cohort.X.select_dtypes("number")) if name in described]
    groupings = [one for one in _pooled_groupings(training, cohort, numberings) if shared(one).any()]
    nobody = np.zeros(len(cohort.X), dtype=bool)
    if not groupings:
        return nobody, []
    scores = normal_scores(values.drop(columns=numberings, errors="ignore"))
    if len(cohort.X) >= _FEWEST_SAMPLES_TO_CENTRE:
        scores = without_means(scores, cohorts)
    evidence = Evidence(scores, crossed(cohorts, classes), groupings, cohorts)
    named = [one.without_placeholders() for one in groupings if one.is_named_subject]
    same = list(filter(evidence.confirms, named)) or evidence.confirmed(classes)
    if not same:
        subjects = named + replace(evidence, known=np.arange(len(scores))).confirmed(classes)[:1]
        same = [one for one in subjects if evidence.likeness(one).concordance >= _PLAIN_CONCORDANCE]
    if same:
        text = f"Subjects of the validation cohort were matched to the training cohort's by {same[0].source}."
        return shared(same[0]), [Finding(Notice(text, "groups", same[0].value))]
    for one in named:
        if shared(one).any():
            text = (
                f"By {one.source}, the training cohort has a namesake of "
                f"{counted(shared(one).sum(), 'validation sample')}. The values do not show them to be the same "
                "subjects, so they were kept. If they are, name that column as the subjects."
            )
            return nobody, [Finding(Notice(text, "groups", one.value))]
    return nobody, []


def already_seen(
    training: Cohort, cohort: Cohort, old: pd.DataFrame, new: pd.DataFrame, classes: NDArray
) -> tuple[NDArray, list[Finding]]:
    """Mark the samples of `cohort` that have the values or the subject of a training sample.

    Parameters
    ----------
    training, cohort : Cohort
    old, new : DataFrame of shape (samples, shared features)
        Their values of the features that both have.
    classes : ndarray of shape (training samples + new samples,)
        Codes from 0.

    Returns
    -------
    seen : ndarray of shape (new samples,)
    findings : list of Finding
    """
    old_prints = fingerprints(old)
    new_prints = fingerprints(new)
    seen = np.isin(new_prints, old_prints[telling_rows(old, np.isin(old_prints, new_prints))])
    are_stated = not (says_no_groups(cohort.groups) and says_no_groups(training.groups))
    if cohort.groups is not None and training.groups is not None and are_stated:
        return seen | cohort.groups.isin(set(training.groups)).to_numpy(), []
    same, findings = _same_people(training, cohort, pd.concat([old, new], ignore_index=True), classes)
    return seen | same, findings
