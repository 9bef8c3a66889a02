"""Reading a command's cohorts, and settling what their outcome is."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from markersift.audit.settings import DesignSettings
from markersift.errors import InputError
from markersift.io.cohort import Cohort
from markersift.io.options import ReadOptions
from markersift.io.reading import read_cohort
from markersift.io.time_to_event import statuses_of_target
from markersift.model.inputs import Inputs
from markersift.notices import Notice, Notify
from markersift.outcomes import could_be_either
from markersift.workflows.settings import ValidationFiles

Settings = TypeVar("Settings", bound=DesignSettings)


def read_training(data: list[Path], options: ReadOptions, settings: DesignSettings) -> Cohort:
    """Read a cohort without taking the design's columns for features."""
    return read_cohort(data, replace(options, set_aside=(*options.set_aside, *settings.design_columns)))


def with_task_settled(settings: Settings, cohort: Cohort, options: ReadOptions) -> Settings:
    """Take named classes to mean classification, and ask where the target could be either."""
    if settings.task != "auto" or not isinstance(cohort.y, pd.Series) or statuses_of_target(cohort):
        return settings
    if options.classes:
        return replace(settings, task="classification")
    if could_be_either(cohort.y):
        raise InputError(
            f"'{cohort.y.name}' has {cohort.y.nunique()} whole values that each recur, so it could be classes or a "
            "number. Give --task classification or --task regression.",
            option="task",
            choices=["classification", "regression"],
        )
    return settings


def read_validation(files: ValidationFiles, options: ReadOptions, training: Cohort, notify: Notify) -> Cohort | None:
    """Read the second cohort as `predict` would. It need not have the columns to exclude, nor name its subjects."""
    if not files.validate:
        return None
    expected = replace(Inputs.of(training).expected(training.bins and training.bins.ppm), inherits_options=True)
    # What picks or describes the training features says nothing of another file's, whose numbers may differ.
    options = replace(
        options, samples=files.validate_samples or options.samples, exclude=(), features=None, annotations=None
    )
    notices = []
    try:
        cohort = read_cohort(files.validate, options, expected)
    except InputError as error:
        if error.option != "groups":
            raise
        cohort = read_cohort(files.validate, replace(options, groups=None), expected)
        notices.append(Notice(f"Its subjects are unknown, so only its names and values can show them. {error}"))
    for notice in [*cohort.notices, *notices]:
        notify(f"Validation cohort: {notice}")
    return cohort
