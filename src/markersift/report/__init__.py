"""Figures of fitted selectors."""

from markersift.report.method_figures import (
    plot_accuracy,
    plot_auxiliary_weights,
    plot_errors,
    plot_log_magnitudes,
    plot_normalised_magnitudes,
)

__all__ = [
    "plot_accuracy",
    "plot_auxiliary_weights",
    "plot_errors",
    "plot_log_magnitudes",
    "plot_normalised_magnitudes",
]
