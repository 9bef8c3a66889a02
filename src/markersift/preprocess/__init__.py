"""What is done to measurements before selection: a list of steps, which a study fits again in each fold."""

from typing import TYPE_CHECKING, Any

from markersift.preprocess.conditioning import condition

if TYPE_CHECKING:
    from markersift.preprocess.transformers import ColumnPreparer, PeakPicker

__all__ = ["ColumnPreparer", "PeakPicker", "condition"]


def __getattr__(name: str) -> Any:
    """Load the transformers on first use: scikit-learn takes a second to import, and `predict` does not need it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from markersift.preprocess import transformers

    return getattr(transformers, name)
