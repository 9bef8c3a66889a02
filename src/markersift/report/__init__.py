"""Figures of fitted selectors, and a study's page and files."""

from markersift.report.figures.selectors import (
    plot_accuracy,
    plot_auxiliary_weights,
    plot_errors,
    plot_importances,
    plot_log_magnitudes,
    plot_normalised_magnitudes,
)

__all__ = [
    "plot_accuracy",
    "plot_auxiliary_weights",
    "plot_errors",
    "plot_importances",
    "plot_log_magnitudes",
    "plot_normalised_magnitudes",
]
