"""What every selector promises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from markersift.design import FEWEST_SAMPLES, Design
from markersift.errors import InputError
from markersift.matrices import refuse_non_finite, refuse_text, varying_columns
from markersift.methods.rankings import ranks
from markersift.methods.seeds import SEED_LIMIT
from markersift.network.runtime import computing, find_device
from markersift.options import check_integer
from markersift.progress import Progress, progress_bar
from markersift.prose import counted
from markersift.selectors.alignment import refuse_reordered_rows
from markersift.selectors.checks import design_of, target_of
from markersift.tasks import Task


class FitContext(NamedTuple):
    """Checked data, with X of shape (samples, features), and the means to work on it."""

    X: NDArray
    design: Design
    device: torch.device
    random: np.random.Generator
    progress: Progress


def random_stream(random_state: int | np.random.RandomState | None) -> np.random.Generator:
    """The generator that a selector's `random_state` stands for."""
    if random_state is None:  # check_random_state would draw from NumPy's global stream.
        return np.random.default_rng()
    try:
        return np.random.default_rng(check_random_state(random_state).randint(SEED_LIMIT))
    except ValueError as error:
        raise InputError(f"random_state cannot be {random_state!r}: {error}.", option="random_state") from None


class Selector(SelectorMixin, BaseEstimator):
    """A selector that ranks every feature and keeps the best.

    The rows of X, y and groups are paired by position. pandas objects with the same row labels in different orders
    are refused.
    """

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
        """X as floats. `reset` stores its width and names, which are otherwise compared with those stored."""
        refuse_text(X)
        matrix = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        names = getattr(self, "feature_names_in_", range(matrix.shape[1]))
        refuse_non_finite(matrix, names, self.__sklearn_tags__().input_tags.allow_nan)
        return matrix

    def _check_size(self, matrix: NDArray, target: NDArray) -> None:
        """Require enough samples, and enough features for the count that is asked for."""
        samples, features = matrix.shape
        if len(target) != samples:
            raise InputError(f"X and y have inconsistent numbers of samples: {samples:,} and {len(target):,}.")
        if samples < FEWEST_SAMPLES:
            raise InputError(f"Too few samples: {counted(samples, 'sample')}, where {FEWEST_SAMPLES} is the least.")
        count = self.n_features_to_select
        if count is not None and check_integer("n_features_to_select", count, 1) > features:
            message = f"{count:,} features cannot be selected from {counted(features, 'feature')}."
            raise InputError(message, option="n_features_to_select")
        if not varying_columns(matrix).any():
            raise InputError("Every feature is constant, so there is nothing to rank.")

    @contextmanager
    def _fit_context(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        reset: bool = True,
        covariates: ArrayLike | None = None,
    ) -> Iterator[FitContext]:
        """Check the data and the common parameters, then hold the threads and the progress bar."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        refuse_reordered_rows(X=X, y=y, groups=groups, covariates=covariates)
        matrix = self._matrix(X, reset)
        target = target_of(y)
        self._check_size(matrix, target)
        design = design_of(target, groups, self.task, covariates)
        random = random_stream(self.random_state)
        device = find_device(self.device)
        with computing(self.n_jobs), progress_bar("Selecting", bool(self.verbose)) as progress:
            yield FitContext(matrix, design, device, random, progress)

    def _store_ranking(self, varies: NDArray, importances: NDArray, tie_break: NDArray, own_count: int) -> None:
        """Store the ranking, with constant columns last. `own_count` is how many the method would keep."""
        self.feature_importances_ = np.where(varies, importances, 0.0)
        self.ranking_ = ranks(varies, self.feature_importances_, tie_break)
        self.n_selected_ = own_count if self.n_features_to_select is None else self.n_features_to_select
