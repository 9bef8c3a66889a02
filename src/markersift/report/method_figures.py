"""The two papers' own figures. Each function returns a matplotlib `Figure`; save it with `savefig`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from markersift.methods.lasso_path import normalised
from markersift.report.style import COLOURS, GREY, canvas, literal, tidy
from markersift.selectors.auxiliary_weight import AuxiliaryWeightSelector
from markersift.selectors.base import Selector
from markersift.selectors.lasso_path import LassoPathSelector

_MOST_CURVES = 400


def _name(selector: Selector, position: int) -> str:
    return literal(selector.feature_names_in_[position] if hasattr(selector, "feature_names_in_") else f"x{position}")


def _path_axes(selector: LassoPathSelector, y_label: str) -> tuple[Figure, Axes]:
    figure = canvas()
    axes = tidy(figure.subplots(), "Penalty strength α", y_label)
    axes.set_xscale("log")
    axes.axvline(selector.alpha_, color=GREY, linestyle=":", label="best strength")
    return figure, axes


def plot_errors(selector: LassoPathSelector, misclassification: bool = False) -> Figure:
    """Training and validation error along the path, ± one standard deviation over the splits.

    Dashed lines are the errors without a penalty. `misclassification` draws that rate in place of the loss.
    """
    measure = "misclassification" if misclassification else "error"
    figure, axes = _path_axes(selector, measure.capitalize())
    for side, colour in zip(("training", "validation"), COLOURS, strict=False):
        mean, spread = (selector.errors_[f"{side}_{measure}{suffix}"].to_numpy() for suffix in ("", "_sd"))
        axes.errorbar(selector.alphas_, mean[1:], spread[1:], color=colour, marker="o", capsize=2, label=side)
        axes.axhline(mean[0], color=colour, linestyle="--", linewidth=1, label=f"{side}, no penalty")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _plot_curves(selector: LassoPathSelector, curves: NDArray, y_label: str) -> Figure:
    figure, axes = _path_axes(selector, y_label)
    order = selector.ranking_.argsort()
    rest = [np.column_stack([selector.alphas_, curves[:, i]]) for i in order[len(COLOURS) : _MOST_CURVES]]
    if rest:
        axes.add_collection(LineCollection(rest, colors=GREY, linewidths=0.5, alpha=0.5, label="lower ranks"))
    for position, colour in zip(order, COLOURS, strict=False):
        axes.plot(selector.alphas_, curves[:, position], color=colour, label=_name(selector, position))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def plot_log_magnitudes(selector: LassoPathSelector) -> Figure:
    """The logarithm of each input's summed absolute weights along the path. A curve ends where they reach zero."""
    logarithms = np.log10(np.where(selector.magnitudes_ > 0, selector.magnitudes_, np.nan))
    return _plot_curves(selector, logarithms, "log₁₀ Σ|w|")


def plot_normalised_magnitudes(selector: LassoPathSelector) -> Figure:
    """Each input's summed absolute weights along the path, as a share of the largest."""
    return _plot_curves(selector, normalised(selector.magnitudes_), "Σ|w|, as a share of the largest")


def plot_accuracy(selector: AuxiliaryWeightSelector) -> Figure:
    """Accuracy, or R², by epoch. Shading marks the epochs of a scout network."""
    history, figure = selector.history_, canvas()
    axes = tidy(figure.subplots(), "Epoch", selector.score_name_[0].upper() + selector.score_name_[1:])
    for side, colour in zip(("training", "validation"), COLOURS, strict=False):
        if history[f"{side}_score"].notna().any():
            axes.plot(history["epoch"], history[f"{side}_score"], color=colour, label=side)
    if (scouting := history["network"] == "scout").any():
        place = axes.get_xaxis_transform()
        axes.fill_between(history["epoch"], 0, 1, where=scouting, transform=place, color="#eeeeee", label="scout")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def plot_auxiliary_weights(selector: AuxiliaryWeightSelector) -> Figure:
    """Every input's auxiliary weight by its position, with the best of the selected ones named."""
    weights, figure = selector.auxiliary_weights_, canvas()
    axes = tidy(figure.subplots(), "Input's position", "Auxiliary weight")
    axes.plot([0, len(weights) - 1], [0, 0], color=GREY)
    axes.vlines(np.flatnonzero(weights), 0, weights[weights > 0], color=GREY)
    for rank, position in enumerate(selector.ranking_.argsort()[: min(selector.n_selected_, 16)]):
        shape = "os"[rank // len(COLOURS)]
        axes.plot(
            position, weights[position], shape, color=COLOURS[rank % len(COLOURS)], label=_name(selector, position)
        )
    if selector.n_selected_:
        figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    return figure


def plot_importances(selector: Selector, count: int = 20) -> Figure:
    """The greatest importances of any selector, with its selection in colour."""
    best = np.argsort(-selector.feature_importances_, kind="stable")[:count]
    figure = canvas(5.6, 0.9 + 0.21 * len(best))
    axes = tidy(figure.subplots(), "Importance")
    axes.barh(
        range(len(best)),
        selector.feature_importances_[best],
        color=np.where(selector.get_support()[best], COLOURS[0], GREY),
    )
    axes.set_yticks(range(len(best)), [_name(selector, position) for position in best], fontsize=9)
    axes.set_ylim(len(best) - 0.4, -0.6)
    return figure
