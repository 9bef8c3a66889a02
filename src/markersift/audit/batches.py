"""Which columns are batches, and whether the outcome can be told apart from the design at all."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.adjustment import fixed_terms, residualised
from markersift.audit.settings import NONE, DesignSettings
from markersift.design import Design
from markersift.errors import InputError
from markersift.io.sample_info import batches_of, indicators_of, labels_of
from markersift.notices import Finding, Notice
from markersift.outcomes import Outcome
from markersift.prose import examples
from markersift.stats.association import explained_variance

BATCH_NAME = re.compile(
    r"(.*batch|(.*[\W_])?(site|origin|centre|center|lab|plate|cohort|hospital|instrument))"
    r"[\W_]*(id|no|nr|num|number|name|label|code|barcode)?\.?|study([\W_]?name)?",
    re.I,
)
_RUN_ORDER_NAME = re.compile(r"((injection|run|acquisition|analytical)[\W_]*)?order", re.I)
# With fewer samples to a level, a column that is named like a batch is more likely one of subjects or of wells.
_FEWEST_SAMPLES_A_BATCH = 5
# The design must leave this share of the outcome's variance, and at least what so many samples of a balanced cohort
# would have. Less leaves a handful of samples to decide everything.
_LEAST_SHARE_LEFT = 0.02
_LEAST_SAMPLES_LEFT = 3
# A number may be nearly fixed by its value at baseline and still be worth a study, if what is left is spread over this
# many samples and is more than rounding.
_FEWEST_SAMPLES_WITH_A_REST = 5
_ROUNDING_SHARE = 1e-6


def could_be_batches(column: pd.Series) -> bool:
    """Whether a column has several levels, of several samples each."""
    return 1 < labels_of(column).nunique(dropna=False) <= len(column) / _FEWEST_SAMPLES_A_BATCH


def _confounding(column: pd.Series, outcome: Outcome) -> float:
    return float(explained_variance(indicators_of(column), outcome.response())[0].max())


def batch_columns(metadata: pd.DataFrame, settings: DesignSettings, outcome: Outcome) -> tuple[list[str], list[Notice]]:
    """The columns whose combinations are the batches: those given, or else those that are named so.

    Of the latter, the most confounded come first, and others join while the batches stay large enough.
    """
    given = [name for name in dict.fromkeys([settings.hold_out, settings.batch]) if name not in (None, NONE)]
    if settings.batch is not None:
        if settings.batch != NONE and labels_of(metadata[settings.batch]).nunique() > len(metadata) / 2:
            raise InputError(
                f"'{settings.batch}' has a value for nearly every sample, so it is not a batch. "
                "If it is the order of injection, give it as --run-order.",
                option="batch",
            )
        return given, []
    named = [name for name in metadata if BATCH_NAME.fullmatch(name) and name not in (*given, *settings.covariates)]
    likely = [name for name in named if could_be_batches(metadata[name])]
    guessed: list[str] = []
    for name in sorted(likely, key=lambda name: -_confounding(metadata[name], outcome)):
        if could_be_batches(pd.Series(batches_of(metadata, [*given, *guessed, name]))):
            guessed.append(name)
    if not guessed:
        return given, []
    text = f"Took {examples(guessed)} as the batch, so samples are compared within it. 'none' turns that off."
    return given + guessed, [Notice(text, "batch", guessed[0])]


def audit_run_order(columns: list[str], settings: DesignSettings) -> list[Finding]:
    """Point to a column that may be the run order. It is not taken unasked, since tools fill it with the file order."""
    named = [name for name in columns if _RUN_ORDER_NAME.fullmatch(name)]
    if settings.run_order is not None or not named:
        return []
    text = f"If '{named[0]}' is the order of injection, naming it would allow for drift."
    return [Finding(Notice(text, "run_order", named[0]))]


def _has_a_measurable_rest(response: NDArray, rest: NDArray) -> bool:
    """Whether a graded response keeps a rest in many samples. A class that the design all but gives keeps none."""
    if len(np.unique(response)) <= 2 or rest.var() < _ROUNDING_SHARE * response.var():
        return False
    squares = np.square(rest - rest.mean())
    return bool(squares.sum() ** 2 / np.square(squares).sum() >= _FEWEST_SAMPLES_WITH_A_REST)


def _lost_output(design: Design) -> int | None:
    """The column of the response that the fixed terms leave least of, if that is too little to look for markers."""
    response = design.outcome.response()
    rest = residualised(response, fixed_terms(design))
    variances = response.var(0)
    shares_left = np.divide(rest.var(0), variances, out=np.ones_like(variances), where=variances > 0)
    enough = min(max(_LEAST_SHARE_LEFT, _LEAST_SAMPLES_LEFT / len(design)), 1)
    if shares_left.min() >= enough or _has_a_measurable_rest(response, rest):
        return None
    return int(shares_left.argmin())


def is_separable(design: Design) -> bool:
    """Whether the fixed terms leave enough of the outcome to look for its markers."""
    return _lost_output(design) is None


def require_separable(design: Design, columns: dict[str, list[str]]) -> None:
    """Refuse a design that leaves next to nothing of the outcome. `columns` gives its columns by their option."""
    output = _lost_output(design)
    if output is None:
        return
    used = {option: names for option, names in columns.items() if names}
    named = examples([name for names in used.values() for name in names], len(columns) + design.covariates.shape[1])
    levels = design.outcome.levels.names
    lost = f"class '{levels[output]}'" if len(levels) > 2 else "the outcome"
    advice = "--batch none ignores the batches" if "batch" in used else "leave the column out of the design"
    raise InputError(
        f"There is no result, because {lost} cannot be separated from {named}: they are completely confounded, so a "
        "difference in any feature could come from either. Only samples that differ in outcome under the same "
        f"conditions could tell. If the column only spells the outcome, {advice}.",
        option=next(iter(used)),
    )
