"""What the commands print. Results go to standard output, and notices to standard error."""

from collections.abc import Iterable

import pandas as pd
import typer


def notify(notices: Iterable[str]) -> None:
    """Say what was guessed, filled in or left out."""
    for notice in notices:
        typer.echo(notice, err=True)


def print_table(table: pd.DataFrame) -> None:
    """Print aligned columns, with no name cut short. Empty columns are left out."""
    columns = []
    for name, column in table.items():
        if column.dtype == bool:
            cells = ["yes" if value else "" for value in column]
        else:
            cells = [
                "" if pd.isna(value) else f"{value:.3g}" if isinstance(value, float) else str(value) for value in column
            ]
        if not any(cells):
            continue
        width = max(map(len, [name, *cells]))
        columns.append(
            [cell.rjust(width) if column.dtype.kind in "if" else cell.ljust(width) for cell in [name, *cells]]
        )
    for line in zip(*columns, strict=True):
        typer.echo("  ".join(line).rstrip())
