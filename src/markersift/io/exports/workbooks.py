"""Laboratories' workbooks, in which the sheet with the most numbers is not the one to read."""

from typing import NamedTuple


class Sheets(NamedTuple):
    """The sheet of measurements, and any that describe its samples and its features."""

    data: str
    samples: str | None = None
    features: str | None = None


# By a sheet that marks the workbook. Metabolon also delivers values with their gaps filled, which would hide those.
_KNOWN = {
    "Batch-normalized Data": Sheets("Batch-normalized Data", "Sample Meta Data", "Chemical Annotation"),
    "Peak Area Data": Sheets("Peak Area Data", "Sample Meta Data", "Chemical Annotation"),
    "OrigScale": Sheets("OrigScale"),
    "Biomarker annotations": Sheets("Results"),  # Nightingale's.
}


def known_sheets(names: list[str]) -> Sheets | None:
    """Which of a workbook's sheets to read, if it is a kind that is known."""
    for mark, sheets in _KNOWN.items():
        if mark in names and sheets.data in names:
            return Sheets(sheets.data, *(name if name in names else None for name in sheets[1:]))
    return None
