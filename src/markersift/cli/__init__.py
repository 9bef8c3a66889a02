"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import sys
from io import TextIOWrapper

import typer

from markersift.cli.demo import demo
from markersift.cli.input_options import spread
from markersift.cli.inspect import inspect
from markersift.cli.predict import predict
from markersift.cli.rank import rank
from markersift.cli.run import run
from markersift.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in demo, inspect, rank, run, predict:
    app.command()(command)


@app.callback()
def _about() -> None:
    """Find the few features that matter among thousands."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and turn a user's mistake into a message."""
    for stream in sys.stdout, sys.stderr:  # A name that the terminal cannot show must not stop the command.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(spread(sys.argv[1:] if arguments is None else arguments), prog_name="markersift")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except OSError as error:  # Such as a full disk, or a folder that may not be written to.
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
