"""markersift inspect: what was read, and every guess made."""

from typer import echo

from markersift.cli.input_options import Data, Reading, reads_data


@reads_data
def inspect(data: Data, reading: Reading) -> None:
    """Show what was read, and every guess made."""
    from markersift.io import read
    from markersift.io.description import describe

    cohort = read(data, **reading)
    for heading, text in describe(cohort).items():
        echo(f"{heading:<15}{text}")
    echo("\nGuesses and changes, each with the option that overrides it:")
    for notice in cohort.notices:
        echo(f"  {notice}")
