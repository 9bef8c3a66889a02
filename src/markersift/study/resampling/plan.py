"""How many folds and repeats a cohort gets, and the jobs that follow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.audit.batches import is_separable
from markersift.design import Design
from markersift.errors import InputError
from markersift.notices import Notice
from markersift.preprocess.dataset import Dataset
from markersift.prose import counted
from markersift.study.procedure.selection import can_learn_from
from markersift.study.resampling.jobs import UNSHUFFLED, Fold
from markersift.study.settings import StudySettings

FEWEST_SUBJECTS = 12
FEWEST_IN_A_CLASS = 5
"""With fewer, even a perfect held-out score is within the reach of chance."""


class _Repeats(NamedTuple):
    most_samples: float
    most_cells: float
    repeats: int


# Only saves time. Repeats steady a small cohort's score, and cost most where they are needed least.
_USUAL_REPEATS = (_Repeats(500, 1e6, 5), _Repeats(2000, 2e7, 3), _Repeats(float("inf"), float("inf"), 1))


class FoldPlan(NamedTuple):
    """The folds of the real outcome, `folds` to a repeat, those of each shuffle, and a notice of any change."""

    folds: int
    repeats: int
    real: list[Fold]
    shuffles: list[list[Fold]]
    notices: list[Notice]


def require_subjects(design: Design) -> None:
    """Refuse a cohort too small for held-out scores to mean anything."""
    levels = design.outcome.levels
    sizes = levels.count_subjects(design.subjects)
    if design.n_subjects >= FEWEST_SUBJECTS and sizes.min() >= FEWEST_IN_A_CLASS:
        return
    found = counted(design.n_subjects, "subject")
    if len(sizes) > 1:
        by_class = ", ".join(f"{size} '{name}'" for name, size in zip(levels.names, sizes, strict=True))
        found += f" ({by_class})"
    raise InputError(
        f"Too few subjects to validate on: {found}. A study needs {FEWEST_SUBJECTS}, and {FEWEST_IN_A_CLASS} in each "
        "class. 'markersift rank' ranks features without validation, and --classes can leave out a small class.",
        option="classes",
    )


def _count_sites(design: Design, sites: NDArray) -> int:
    """How many sites there are to hold out. Each must leave enough of the others to learn from."""
    names = np.unique(sites)
    for name in names:
        rest = design.take(~np.isin(design.subjects, design.subjects[sites == name]))
        if not (len(rest) and can_learn_from(rest)):
            text = f"With '{name}' held out, too few other subjects are left, or they all have one outcome."
            raise InputError(text, option="hold_out")
        if not is_separable(rest):
            raise InputError(
                f"With '{name}' held out, the outcome cannot be separated from the other sites and the rest of the "
                "design, so nothing could be learned. --batch in place of --hold-out compares samples within sites.",
                option="hold_out",
            )
    return len(names)


def _folds_and_repeats(data: Dataset[Design], settings: StudySettings) -> tuple[int, int, list[Notice]]:
    if data.design.sites is not None:
        return _count_sites(data.design, data.design.sites), 1, []
    folds = min(settings.folds, data.design.outcome.most_folds(data.design.subjects))
    notices = []
    if folds < settings.folds:
        text = f"Used {folds} folds and not {settings.folds}, since more would leave some without enough subjects."
        notices.append(Notice(text, "folds", folds))
    usual = next(one for one in _USUAL_REPEATS if len(data.X) <= one.most_samples and data.X.size <= one.most_cells)
    return folds, settings.repeats or usual.repeats, notices


def plan_folds(data: Dataset[Design], settings: StudySettings) -> FoldPlan:
    """Lay out the cross-validation and the permutations, with no more folds than can each be scored."""
    require_subjects(data.design)
    folds, repeats, notices = _folds_and_repeats(data, settings)

    def splits(shuffle: int, count: int) -> list[Fold]:
        return [Fold(settings.random_state, folds, shuffle, split) for split in range(count)]

    shuffles = [splits(shuffle, folds) for shuffle in range(1, settings.permutations + 1)]
    return FoldPlan(folds, repeats, splits(UNSHUFFLED, folds * repeats), shuffles, notices)
