"""Folds from one of scikit-learn's splitters."""

import warnings
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.errors import InputError


def _refusal(splitter: Any, reason: str) -> InputError:
    return InputError(f"{type(splitter).__name__} cannot give the folds: {reason}", option="folds")


def seeded(splitter: Any, seed: int) -> Any:
    """A splitter that shuffles without a seed of its own would draw from NumPy's global stream."""
    if getattr(splitter, "random_state", seed) is None and getattr(splitter, "shuffle", True):
        splitter = copy(splitter)
        splitter.random_state = seed
    return splitter


def _splits(splitter: Any, design: Design) -> list[tuple[NDArray, NDArray]]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            return list(splitter.split(np.zeros((len(design), 1)), design.outcome.contrast().codes, design.subjects))
    except (ValueError, IndexError) as error:
        raise _refusal(splitter, str(error)) from None


def held_out_rows(splitter: Any, design: Design, seed: int) -> tuple[int, list[tuple[int, ...]]]:
    """How many folds a repeat has, and the rows that each fold tests on. The subjects are the splitter's groups."""
    splits = _splits(seeded(splitter, seed), design)
    tests = [np.sort(test) for _, test in splits]
    folds = int(np.searchsorted(np.cumsum([len(test) for test in tests]), len(design))) + 1
    repeats = [np.sort(np.concatenate(tests[start : start + folds])) for start in range(0, len(tests), folds)]
    covers_once = all(np.array_equal(rows, np.arange(len(design))) for rows in repeats)
    if not (tests and covers_once and all(len(train) + len(test) == len(design) for train, test in splits)):
        raise _refusal(splitter, "each repeat must test every sample once, and train on all the others, as KFold does.")
    for train, test in splits:
        if np.isin(design.subjects[test], design.subjects[train]).any():
            raise _refusal(splitter, "it puts a subject on both sides of a split. Use StratifiedGroupKFold.")
    if not 2 <= folds <= (most := design.outcome.most_folds(design.subjects)):
        raise _refusal(splitter, f"each fold is scored on its own, so these samples allow from 2 to {most} folds.")
    return folds, [tuple(test.tolist()) for test in tests]
