"""The two papers' own figures. Each function returns a matplotlib `Figure`; save it with `savefig`."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.report.figures.style import BLUE, COLOURS, GREY, LEGEND_BESIDE, RED, bar_plot, literal, single_plot

if TYPE_CHECKING:
    from markersift.selectors.auxiliary_weight import AuxiliaryWeightSelector
    from markersift.selectors.base import Selector
    from markersift.selectors.lasso_path import LassoPathSelector

_SIZE = (6.4, 3.8)
_MOST_CURVES = 400  # It keeps the file small. The lowest ranks are left out.
_NAMED_CURVES = 8
_SIDES = {"training": BLUE, "validation": RED}


def plot_errors(selector: LassoPathSelector, misclassification: bool = False) -> Figure:
    """Training and validation error along the path, ± one standard deviation over the splits.

    Dashed lines are the errors without a penalty. `misclassification` draws that rate in place of the loss.
    """
    measure = "misclassification" if misclassification else "error"
    figure, axes = _path_plot(selector, measure.capitalize())
    for side, colour in _SIDES.items():
        # The first row is the fit without a penalty.
        means = selector.errors_[f"{side}_{measure}"].to_numpy()
        deviations = selector.errors_[f"{side}_{measure}_sd"].to_numpy()
        axes.errorbar(selector.alphas_, means[1:], deviations[1:], color=colour, marker="o", capsize=2, label=side)
        axes.axhline(means[0], color=colour, linestyle="--", linewidth=1, label=f"{side}, no penalty")
    figure.legend(**LEGEND_BESIDE)
    return figure


def plot_log_magnitudes(selector: LassoPathSelector) -> Figure:
    """The logarithm of each input's summed absolute weights along the path. A curve ends where they reach zero."""
    logarithms = np.log10(np.where(selector.magnitudes_ > 0, selector.magnitudes_, np.nan))
    return _plot_curves(selector, logarithms, "log₁₀ Σ|w|")


def plot_normalised_magnitudes(selector: LassoPathSelector) -> Figure:
    """Each input's summed absolute weights along the path, as a share of the largest."""
    from markersift.methods.lasso_path import normalised  # Late, so that claiming a folder needs no PyTorch.

    return _plot_curves(selector, normalised(selector.magnitudes_), "Σ|w|, as a share of the largest")


def plot_accuracy(selector: AuxiliaryWeightSelector) -> Figure:
    """Accuracy, or R², by epoch. Shading marks the epochs of a scout network."""
    history = selector.history_
    score_name = selector.score_name_
    figure, axes = single_plot(_SIZE, "Epoch", score_name[0].upper() + score_name[1:])
    for side, colour in _SIDES.items():
        scores = history[f"{side}_score"]
        if scores.notna().any():
            axes.plot(history["epoch"], scores, color=colour, label=side)
    is_scout = history["network"] == "scout"
    if is_scout.any():
        full_height = axes.get_xaxis_transform()
        axes.fill_between(history["epoch"], 0, 1, where=is_scout, transform=full_height, color="#eeeeee", label="scout")
    figure.legend(**LEGEND_BESIDE)
    return figure


def plot_auxiliary_weights(selector: AuxiliaryWeightSelector) -> Figure:
    """Every input's auxiliary weight by its position, with the best of the selected ones named."""
    weights = selector.auxiliary_weights_
    figure, axes = single_plot(_SIZE, "Input's position", "Auxiliary weight")
    axes.plot([0, len(weights) - 1], [0, 0], color=GREY)
    axes.vlines(np.flatnonzero(weights), 0, weights[weights > 0], color=GREY)
    selected = selector.ranking_.argsort()[: selector.n_selected_]
    symbols = product(
        "os", COLOURS[:_NAMED_CURVES]
    )  # As many inputs are named as there are symbols to tell them apart.
    for position, (shape, colour) in zip(selected, symbols, strict=False):
        axes.plot(position, weights[position], shape, color=colour, label=_name(selector, position))
    if selector.n_selected_:
        figure.legend(**LEGEND_BESIDE, fontsize="small")
    return figure


def plot_importances(selector: Selector, count: int = 20) -> Figure:
    """The greatest importances of any selector, with its selection in colour."""
    best = np.argsort(-selector.feature_importances_, kind="stable")[:count]
    figure, axes = bar_plot([_name(selector, position) for position in best], "Importance", margin=0.9)
    colours = np.where(selector.get_support()[best], BLUE, GREY)
    axes.barh(range(len(best)), selector.feature_importances_[best], color=colours)
    return figure


def _name(selector: Selector, position: int) -> str:
    if hasattr(selector, "feature_names_in_"):
        return literal(selector.feature_names_in_[position])
    return f"x{position}"


def _path_plot(selector: LassoPathSelector, y_label: str) -> tuple[Figure, Axes]:
    figure, axes = single_plot(_SIZE, "Penalty strength α", y_label)
    axes.set_xscale("log")
    axes.axvline(selector.alpha_, color=GREY, linestyle=":", label="best strength")
    return figure, axes


def _plot_curves(selector: LassoPathSelector, curves: NDArray, y_label: str) -> Figure:
    """Curves of shape (strengths, inputs): the best in a colour each, and the rest in grey."""
    figure, axes = _path_plot(selector, y_label)
    order = selector.ranking_.argsort()
    lower_ranks = order[_NAMED_CURVES:_MOST_CURVES]
    if len(lower_ranks):
        lines = [np.column_stack([selector.alphas_, curves[:, position]]) for position in lower_ranks]
        axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5, alpha=0.5, label="lower ranks"))
    for position, colour in zip(order, COLOURS[:_NAMED_CURVES], strict=False):
        axes.plot(selector.alphas_, curves[:, position], color=colour, label=_name(selector, position))
    figure.legend(**LEGEND_BESIDE)
    return figure
