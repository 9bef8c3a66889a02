"""Torstensson's LASSO path as a selector."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from markersift.errors import InputError
from markersift.methods.lasso_batches import PathSettings
from markersift.methods.lasso_path import CrossValidation, PathMeasures
from markersift.methods.lasso_scores import beats_a_constant, best_strength, path_scores, surviving_counts
from markersift.methods.rankings import ranks
from markersift.methods.seeds import draw_seeds
from markersift.network.likelihoods import LIKELIHOODS
from markersift.network.losses import CLASS_LOSSES
from markersift.network.optimisers import OPTIMISERS, Optimiser
from markersift.network.penalties import PENALTIES
from markersift.network.training import Schedule
from markersift.options import check_integer
from markersift.outcomes import Outcome
from markersift.selectors.base import FitContext, Selector
from markersift.selectors.checks import (
    check_architecture,
    check_choice,
    check_each,
    check_non_negative,
    check_positions,
    check_positive,
)
from markersift.tasks import Task

# Saves time: Adam takes this many samples a step.
_BATCH_SIZE = 2048
# A twelfth of the steps are unpenalised, to learn the inputs that act only together.
_FREE_STEPS_DIVISOR = 12
# Saves time: a network whose penalised loss is below this has fitted its samples, and stops.
_LOW_LOSS = 0.02
_ERRORS = ("training_error", "validation_error", "training_misclassification", "validation_misclassification")


def _error_table(strengths: NDArray, path: PathMeasures) -> pd.DataFrame:
    """The mean and standard deviation of each error over the splits, by strength."""
    columns = {}
    for name in _ERRORS:
        errors = getattr(path, name)
        columns[name] = errors.mean(1)
        columns[f"{name}_sd"] = errors.std(1, ddof=1)
    return pd.DataFrame(columns, pd.Index(strengths, name="alpha"))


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
    task : {"auto", "classification", "regression", "ordinal", "survival"}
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
        The best strength by validation error, of those that keep an input.
    magnitudes_ : ndarray of shape (alphas, features)
        Each input's summed absolute first-layer weights, averaged over the splits.
    errors_ : DataFrame
        Indexed by strength, 0 included: the mean and standard deviation (`_sd`) over the splits of `training_error`,
        `validation_error`, `training_misclassification` and `validation_misclassification`.
    path_ : PathMeasures
        Every network's errors, magnitudes, steps, reason for stopping and held-out correlation, in the order of
        `errors_`.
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
        check_choice("rank_by", self.rank_by, ("optimum", "area", "retention"))
        tie_margin = check_non_negative("tie_margin", self.tie_margin)
        with self._fit_context(X, y, groups) as context:
            validation = self._cross_validation(context)
            self.alphas_ = self._strengths(validation)
            strengths = np.r_[0, self.alphas_]
            self.path_ = validation.run(strengths, context.progress)

        best = best_strength(self.path_, tie_margin)
        self.alpha_ = float(strengths[best])
        self.errors_ = _error_table(strengths, self.path_)
        self.magnitudes_ = self.path_.magnitudes[1:].mean(1)
        scores = path_scores(strengths, self.path_, best)
        self.rankings_ = {name: ranks(validation.varies, score, scores["area"]) for name, score in scores.items()}
        has_signal = beats_a_constant(self.path_, best, validation.constant.error, validation.degrees_of_freedom)
        count = int(surviving_counts(self.path_)[best]) if has_signal else 0
        self._store_ranking(validation.varies, scores[self.rank_by], scores["area"], count)
        return self

    def subset(self, which: Literal["top", "bottom", "first"], count: int) -> NDArray:
        """Positions of the `count` best, worst or leftmost features, for `retrain`."""
        check_is_fitted(self, "ranking_")
        best_first = self.ranking_.argsort()
        orders = {"top": best_first, "bottom": best_first[::-1], "first": np.arange(len(best_first))}
        order = orders[check_choice("which", which, orders)]
        return np.sort(order[: check_integer("count", count, 1)])

    def retrain(self, X: ArrayLike, y: ArrayLike, features: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a copy on the columns of X at the positions `features`, as the thesis does to check a ranking.

        If those columns were chosen on these samples, the copy's validation errors are too low.
        """
        positions = check_positions("features", features, np.shape(X)[-1])
        narrow = X.iloc[:, positions] if isinstance(X, pd.DataFrame) else np.asarray(X)[:, positions]
        return clone(self).set_params(n_features_to_select=None).fit(narrow, y, groups)

    def removal_ranking(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> NDArray:
        """Rank by the rise in validation error when each input in turn is removed (section 5.7).

        Each split's network is trained once, at `alpha_`, and an input is removed by holding it at its mean. Inputs
        that no network uses change nothing, and rank among themselves by position.

        Parameters
        ----------
        X, y, groups
            As for `fit`.

        Returns
        -------
        ndarray of shape (features,)
            1 is the best.
        """
        check_is_fitted(self, "ranking_")
        with self._fit_context(X, y, groups, reset=False) as context:
            validation = self._cross_validation(context)
            effects = validation.removal_effects(self.alpha_, context.progress)
        return ranks(validation.varies, effects)

    def _strengths(self, validation: CrossValidation) -> NDArray:
        if np.ndim(self.alphas) == 0:
            return validation.strengths(check_integer("alphas", self.alphas, 2))
        given = np.unique(check_each(check_non_negative, "alphas", self.alphas))
        if not given.any():
            raise InputError("alphas needs at least one strength above 0.", option="alphas")
        return given[given > 0]

    def _optimiser(self) -> Optimiser:
        kind = OPTIMISERS[check_choice("optimiser", self.optimiser, OPTIMISERS)]
        if self.learning_rate is None:
            return kind()
        return kind(check_positive("learning_rate", self.learning_rate))

    def _schedule(self) -> Schedule:
        steps = check_integer("max_steps", self.max_steps, 1)
        return Schedule(
            steps,
            # The other two compare one step with the next, which only makes sense on the same samples.
            batch_size=_BATCH_SIZE if self.optimiser == "adam" else None,
            free_steps=steps // _FREE_STEPS_DIVISOR,
            tolerance=check_non_negative("tol", self.tol),
            low_loss=_LOW_LOSS,
            exact_zeros=bool(self.exact_zeros),
        )

    def _settings(self, outcome: Outcome) -> PathSettings:
        hidden, activation = check_architecture(self.hidden_layer_sizes, self.activation)
        factors = check_each(check_non_negative, "layer_factors", self.layer_factors)
        layers = len(hidden) + 1
        if len(factors) > layers:
            message = f"layer_factors has {len(factors)} values for {layers} layers of weights."
            raise InputError(message, option="layer_factors")
        class_loss = CLASS_LOSSES[check_choice("loss", self.loss, CLASS_LOSSES)]
        return PathSettings(
            hidden=hidden,
            activation=activation,
            loss=LIKELIHOODS[outcome.likelihood].choose_loss(class_loss),
            penalty=PENALTIES[check_choice("penalty", self.penalty, PENALTIES)],
            layer_factors=factors,
            optimiser=self._optimiser(),
            schedule=self._schedule(),
        )

    def _cross_validation(self, context: FitContext) -> CrossValidation:
        settings = self._settings(context.design.outcome)
        folds = check_integer("n_folds", self.n_folds, 2)
        repeats = check_integer("n_repeats", self.n_repeats, 1)
        held_out = context.design.folds(folds, repeats, context.random)
        seeds = draw_seeds(context.random, len(held_out))
        return CrossValidation(context.X, context.design, held_out, settings, seeds, context.device)
