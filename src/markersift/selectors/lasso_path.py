"""Torstensson's LASSO path as a selector."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from markersift.errors import InputError
from markersift.methods.folds import held_out_masks
from markersift.methods.lasso_path import CrossValidation, Settings, best_strength, path_scores, surviving_count
from markersift.methods.rankings import ranks
from markersift.network.losses import CLASS_LOSSES, squared_error
from markersift.network.optimisers import OPTIMISERS
from markersift.network.penalties import PENALTIES
from markersift.network.training import Schedule
from markersift.outcome import Task
from markersift.selectors import checks
from markersift.selectors.base import Fitting, Selector

_BATCH_SIZE = 2048


class LassoPathSelector(Selector):
    """Rank features by how well their first-layer weights withstand an L1 penalty, after Torstensson.

    Parameters
    ----------
    n_features_to_select : int or None
        None keeps as many as survive at `alpha_`, or none if no network beats a constant. That controls no error rate.
    rank_by : {"optimum", "area", "retention"}
        The normalised magnitude at the best strength, its area over the path, or the share of the unpenalised
        magnitude that is left at the best strength.
    alphas : int or sequence of float
        The strengths, or how many to derive from the data. Unpenalised networks are always trained too.
    tie_margin : float
        Validation errors within this many standard deviations (over the splits) of the least are ties, and the
        greatest strength wins a tie. 0 takes the least error, as the thesis does.
    hidden_layer_sizes : sequence of int
    activation : {"tanh", "logistic", "relu", "silu", "hyperbola"}
    loss : {"tanh-squared-error", "cross-entropy", "softmax-distance"}
        For classes. Regression uses half the squared error of the standardised target.
    penalty : {"l1", "group-l1", "l2"}
    layer_factors : sequence of float
        Multiplies the strength for each layer, first layer first. Layers not listed are unpenalised.
    exact_zeros : bool
        False uses the sign gradient of the thesis's equation 26, which never reaches zero.
    optimiser : {"adam", "bold-driver", "rprop"}
    learning_rate : float or None
        None takes the optimiser's own.
    max_steps : int
    tol : float
        A network stops when its penalised loss changes by less than this share in 25 steps, or falls below 0.02.
    n_folds, n_repeats : int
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
    alphas_ : ndarray of shape (alphas,)
        Ascending.
    alpha_ : float
        The best strength, by validation error.
    magnitudes_ : ndarray of shape (alphas, features)
        Each input's summed absolute first-layer weights, averaged over the splits.
    errors_ : DataFrame
        Indexed by strength, 0 included: the mean and standard deviation (`_sd`) over the splits of `training_error`,
        `validation_error`, `training_misclassification` and `validation_misclassification`.
    path_ : Record
        Every network's errors, magnitudes, steps and reason for stopping, in the order of `errors_`.
    rankings_ : dict of ndarray of shape (features,)
        The ranking by each value of `rank_by`.
    feature_importances_, ranking_ : ndarray of shape (features,)
    n_selected_ : int
    """

    def __init__(
        self,
        n_features_to_select: int | None = None,
        *,
        rank_by: Literal["optimum", "area", "retention"] = "optimum",
        alphas: int | Sequence[float] = 12,
        tie_margin: float = 1.0,
        hidden_layer_sizes: Sequence[int] = (16,),
        activation: str = "tanh",
        loss: str = "tanh-squared-error",
        penalty: str = "l1",
        layer_factors: Sequence[float] = (1.0,),
        exact_zeros: bool = True,
        optimiser: str = "adam",
        learning_rate: float | None = None,
        max_steps: int = 400,
        tol: float = 1e-3,
        n_folds: int = 5,
        n_repeats: int = 1,
        task: Task = "auto",
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        verbose: int = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.rank_by = rank_by
        self.alphas = alphas
        self.tie_margin = tie_margin
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.loss = loss
        self.penalty = penalty
        self.layer_factors = layer_factors
        self.exact_zeros = exact_zeros
        self.optimiser = optimiser
        self.learning_rate = learning_rate
        self.max_steps = max_steps
        self.tol = tol
        self.n_folds = n_folds
        self.n_repeats = n_repeats
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train the path.

        Parameters
        ----------
        X : array or DataFrame of shape (samples, features)
        y : array of shape (samples,)
        groups : array of shape (samples,), optional
            Each sample's subject. A subject is never on both sides of a split.
        """
        checks.choice("rank_by", self.rank_by, ("optimum", "area", "retention"))
        tie_margin = checks.number("tie_margin", self.tie_margin)
        with self._fitting(X, y, groups) as data:
            validation = self._cross_validation(data)
            self.alphas_ = self._strengths(validation)
            strengths = np.r_[0, self.alphas_]
            self.path_, constant_error = validation.run(strengths, data.progress), validation.constant_error()

        columns = {}
        for name, values in zip(self.path_._fields[:4], self.path_, strict=False):
            columns[name], columns[f"{name}_sd"] = values.mean(1), values.std(1, ddof=1)
        self.errors_ = pd.DataFrame(columns, pd.Index(strengths, name="alpha"))
        best = best_strength(self.path_, tie_margin)
        self.alpha_, self.magnitudes_ = float(strengths[best]), self.path_.magnitudes[1:].mean(1)
        scores = path_scores(strengths, self.path_, best)
        self.rankings_ = {name: ranks(validation.varies, score, scores["area"]) for name, score in scores.items()}
        count = surviving_count(self.path_, best, constant_error)
        self._rank(validation.varies, scores[self.rank_by], scores["area"], count)
        return self

    def subset(self, which: Literal["top", "bottom", "first"], count: int) -> NDArray:
        """Positions of the `count` best, worst or leftmost features, for `retrain`."""
        check_is_fitted(self, "ranking_")
        order = self.ranking_.argsort()
        orders = {"top": order, "bottom": order[::-1], "first": np.arange(len(order))}
        return np.sort(orders[checks.choice("which", which, orders)][: checks.whole("count", count, 1)])

    def retrain(self, X: ArrayLike, y: ArrayLike, features: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a copy on the columns of X at the positions `features`, as the thesis does to check a ranking.

        If those columns were chosen on these samples, the copy's validation errors are too low.
        """
        positions = np.asarray(features)
        narrow = X.iloc[:, positions] if isinstance(X, pd.DataFrame) else np.asarray(X)[:, positions]
        return clone(self).set_params(n_features_to_select=None).fit(narrow, y, groups)

    def removal_ranking(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> NDArray:
        """Rank by the validation error at `alpha_` when each input in turn is left out (section 5.7).

        This trains a network for every feature and split. It returns ranks of shape (features,).
        """
        check_is_fitted(self, "ranking_")
        with self._fitting(X, y, groups, reset=False) as data:
            validation, features = self._cross_validation(data), np.arange(self.n_features_in_)
            record = validation.run(np.full(len(features), self.alpha_), data.progress, removed=features)
        return ranks(validation.varies, record.validation_error.mean(1))

    def _strengths(self, validation: CrossValidation) -> NDArray:
        if np.ndim(self.alphas) == 0:
            return validation.strengths(checks.whole("alphas", self.alphas, 2))
        given = np.unique([checks.number("Each of alphas", alpha) for alpha in np.ravel(self.alphas)])
        if not given.any():
            raise InputError("alphas needs at least one strength above 0.")
        return given[given > 0]

    def _cross_validation(self, data: Fitting) -> CrossValidation:
        hidden, activation = checks.architecture(self.hidden_layer_sizes, self.activation)
        factors = tuple(checks.number("Each of layer_factors", factor) for factor in np.atleast_1d(self.layer_factors))
        if len(factors) > len(hidden) + 1:
            raise InputError(f"layer_factors has {len(factors)} values for {len(hidden) + 1} layers of weights.")
        class_loss = CLASS_LOSSES[checks.choice("loss", self.loss, CLASS_LOSSES)]
        optimiser = OPTIMISERS[checks.choice("optimiser", self.optimiser, OPTIMISERS)]
        rate = [] if self.learning_rate is None else [checks.number("learning_rate", self.learning_rate, zero=False)]
        steps = checks.whole("max_steps", self.max_steps, 1)
        schedule = Schedule(
            steps,
            # The other two compare one step with the next, which only makes sense on the same samples.
            batch_size=_BATCH_SIZE if self.optimiser == "adam" else None,
            free_steps=steps // 12,
            tolerance=checks.number("tol", self.tol),
            low_loss=0.02,
            exact_zeros=bool(self.exact_zeros),
        )
        penalty = PENALTIES[checks.choice("penalty", self.penalty, PENALTIES)]
        loss = squared_error if data.outcome.is_regression else class_loss
        settings = Settings(hidden, activation, loss, penalty, factors, optimiser(*rate), schedule)
        folds, repeats = checks.whole("n_folds", self.n_folds, 2), checks.whole("n_repeats", self.n_repeats, 1)
        held_out = held_out_masks(data.outcome, data.subjects, folds, repeats, data.random)
        seeds = data.random.integers(2**31, size=len(held_out)).tolist()
        return CrossValidation(data.X, data.outcome, held_out, settings, seeds, data.device)
