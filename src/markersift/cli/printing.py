"""What the commands print. Results go to standard output, and notices to standard error."""

import sys
from typing import TYPE_CHECKING

from markersift.notices import Finding
from markersift.workflows.showing import cells_of

if TYPE_CHECKING:
    import pandas as pd

    from markersift.report.saving import Saved


def notify(told: str | Finding) -> None:
    """Say what was guessed, filled in, left out or found."""
    print(told, file=sys.stderr)


def print_answer(saved: "Saved") -> None:
    """A study's answer, and where its report is."""
    print("", *saved.answer, "", f"The report is {saved.report}", sep="\n")


def print_table(table: "pd.DataFrame") -> None:
    """Print aligned columns, with no name cut short. Empty columns are left out."""
    columns = []
    for name, column in table.items():
        cells = cells_of(column)
        if any(cells):
            width = max(map(len, [name, *cells]))
            justify = str.rjust if column.dtype.kind in "if" else str.ljust
            columns.append([justify(cell, width) for cell in [name, *cells]])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())
