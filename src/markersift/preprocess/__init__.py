"""What is learned from samples before selection, as transformers that a study refits in each fold."""

from markersift.preprocess.columns import ColumnPreparer

__all__ = ["ColumnPreparer"]
