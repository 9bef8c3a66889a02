"""What every selector promises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, get_args

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from markersift.errors import InputError, counted
from markersift.methods.progress import Progress, progress_bar
from markersift.methods.rankings import ranks
from markersift.network.runtime import computing, find_device
from markersift.outcome import Outcome, Task
from markersift.selectors import checks

FEWEST_SAMPLES = 6


class Fitting(NamedTuple):
    """Checked data and the means to work on it. `subjects` numbers each sample's subject from 0."""

    X: NDArray
    outcome: Outcome
    subjects: NDArray
    device: torch.device
    random: np.random.Generator
    progress: Progress


class Selector(SelectorMixin, BaseEstimator):
    """A selector that ranks every feature and keeps the best."""

    n_features_to_select: int | None
    task: Task
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    device: str
    verbose: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> NDArray:
        check_is_fitted(self, "ranking_")
        return self.ranking_ <= self.n_selected_

    def _matrix(self, X: ArrayLike, reset: bool) -> NDArray:
        checks.refuse_text(X)
        matrix = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        names = getattr(self, "feature_names_in_", range(matrix.shape[1]))
        checks.refuse_non_finite(matrix, names, self.__sklearn_tags__().input_tags.allow_nan)
        return matrix

    @contextmanager
    def _fitting(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, reset: bool = True) -> Iterator[Fitting]:
        """Check the data and the common parameters, then hold the threads and the progress bar."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        matrix = self._matrix(X, reset)
        (samples, features), target = matrix.shape, column_or_1d(np.asarray(y), warn=True)
        if len(target) != samples:
            raise InputError(f"X and y have inconsistent numbers of samples: {samples:,} and {len(target):,}.")
        if samples < FEWEST_SAMPLES:
            raise InputError(f"Too few samples: {counted(samples, 'sample')}, where {FEWEST_SAMPLES} is the least.")
        count = self.n_features_to_select
        if count is not None and checks.whole("n_features_to_select", count, 1) > features:
            raise InputError(f"{count:,} features cannot be selected from {counted(features, 'feature')}.")
        if not (np.fmax.reduce(matrix) > np.fmin.reduce(matrix)).any():
            raise InputError("Every feature is constant, so there is nothing to rank.")
        checks.choice("task", self.task, get_args(Task))
        outcome, subjects = Outcome.of(target, self.task), checks.subjects(groups, samples)
        # None must not draw from NumPy's global stream, as check_random_state would.
        seed = None if self.random_state is None else check_random_state(self.random_state).randint(2**31)
        device = find_device(self.device)
        with computing(self.n_jobs), progress_bar("Selecting", bool(self.verbose)) as progress:
            yield Fitting(matrix, outcome, subjects, device, np.random.default_rng(seed), progress)

    def _rank(self, varies: NDArray, importances: NDArray, tie_break: NDArray, own_count: int) -> None:
        """Store the ranking, with constant columns last. `own_count` is how many the method would keep."""
        self.feature_importances_ = np.where(varies, importances, 0.0)
        self.ranking_ = ranks(varies, self.feature_importances_, tie_break)
        self.n_selected_ = own_count if self.n_features_to_select is None else self.n_features_to_select
