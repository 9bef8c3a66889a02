"""The default selector."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from markersift.errors import InputError
from markersift.methods.search.search import Settings, search
from markersift.outcome import Task
from markersift.selectors import checks
from markersift.selectors.base import Selector


class MarkerSelector(Selector):
    """Find the features that carry an outcome, alone or only together, at a stated false discovery rate.

    It takes skewed, binary, count and zero-heavy columns and missing values as they are, and needs no tuning.

    Parameters
    ----------
    n_features_to_select : int or None
        A count gives the best of the ranking. None gives the discoveries at `fdr`, which may be none.
    fdr : float
        The expected share of the discoveries that is unrelated to the outcome.
    scan_all_pairs : bool
        Past about 10,000 features, only the most promising are paired with all others. True pairs every one, in a
        time that grows as the square of the features.
    task : {"auto", "classification", "regression"}
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads. None uses all cores.
    device : str
        "cpu" or "cuda".
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (features,)
    ranking_ : ndarray of shape (features,)
        1 is the best. Without a count, the discoveries come first.
    n_selected_ : int
    q_values_ : ndarray of shape (features,)
        Only without a count. The discoveries are the features with a value of at most `fdr`.
    interactions_ : list of tuple of int
        Column positions of the features that act together, strongest set first.
    fully_paired_ : ndarray of shape (features,)
        Whether the feature was tried with every other. A pair was scanned if either member is marked.
    stop_reason_ : str
        Why the search ended.
    """

    def __init__(
        self,
        n_features_to_select: int | None = None,
        *,
        fdr: float = 0.1,
        scan_all_pairs: bool = False,
        task: Task = "auto",
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        verbose: int = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.fdr = fdr
        self.scan_all_pairs = scan_all_pairs
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for markers.

        Parameters
        ----------
        X : array or DataFrame of shape (samples, features)
        y : array of shape (samples,)
        groups : array of shape (samples,), optional
            Each sample's subject. Samples of one subject then do not count as independent evidence.
        """
        if checks.number("fdr", self.fdr, zero=False) >= 1:
            raise InputError(f"fdr is a share, so it must be below 1, not {self.fdr!r}.")
        settings = Settings(self.fdr, bool(self.scan_all_pairs))
        with self._fitting(X, y, groups) as data:
            result = search(data.X, data.outcome, data.subjects, settings, data.device, data.random, data.progress)

        importances, discovered = result.importances, result.q_values <= self.fdr
        self.__dict__.pop("q_values_", None)
        if self.n_features_to_select is None:
            self.q_values_ = result.q_values
            importances = importances + discovered * importances[~discovered].max(initial=0)
        self.interactions_, self.fully_paired_, self.stop_reason_ = result.interactions, result.paired, result.stop
        self._rank(result.varies, importances, -result.q_values, int(discovered.sum()))
        return self
