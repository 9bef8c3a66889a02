"""What is learned from samples before selection, as transformers that a study refits in each fold."""

from markersift.preprocess.columns import ColumnPreparer
from markersift.preprocess.spectra import PeakPicker, condition

__all__ = ["ColumnPreparer", "PeakPicker", "condition"]
