"""What is done to measurements before selection: a list of steps, which a study fits again in each fold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markersift.preprocess.conditioning import condition as condition
    from markersift.preprocess.transformers import ColumnPreparer as ColumnPreparer
    from markersift.preprocess.transformers import PeakPicker as PeakPicker

# Loaded on first use: `--help` must not wait for NumPy, nor `predict` for scikit-learn.
_HOMES = {"ColumnPreparer": "transformers", "PeakPicker": "transformers", "condition": "conditioning"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
