"""The options for reading data, which every command takes alike. They are `read`'s keywords."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[Path, Argument(help="A table, a tool's export, or a folder or archive of spectra.", metavar="DATA")]
Reading = dict[str, Any]
TAKE_SEVERAL = ("--classes", "--exclude", "--long", "--covariates", "--keep")

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "target": (str, "NAME", "The column to explain."),
    "samples": (list[Path], "SHEET", "A sample sheet, joined by identifier. May be repeated."),
    "groups": (str, "NAME[:PATTERN]", "The column of subjects, or the part of it that a regular expression finds."),
    "classes": (list[str], "A B ...", "Keep only these classes."),
    "exclude": (list[str], "NAME ...", "Columns that are not features."),
    "features": (str, "PATTERN", "Keep only features whose name this regular expression finds."),
    "annotations": (Path, "TABLE", "Descriptions of the features, joined by name."),
    "sheet": (str, "NAME", "The workbook's sheet."),
    "format": (str, "NAME", "The tool that wrote the file, or 'table' or 'spectra'."),
    "quantity": (str, "NAME", "Which of an export's measurements to take."),
    "long": (list[str], "SAMPLE FEATURE VALUE", "The columns of a table with one measurement a row."),
    "samples_in": (str, "rows|columns", "Where the samples are."),
    "identifier": (str, "NAME", "The column that names the samples."),
    "header": (int, "ROW", "The header's row, or 0 for none."),
    "separator": (str, "MARK", "Between fields: a character, or 'tab'."),
    "decimal": (str, ".|,", "The decimal mark."),
    "bin_ppm": (float, "PPM", "The width of the bins of spectra. [default: 200]"),
    "zeros": (str, "missing|keep", "What a zero means."),
}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the input options, which reach it as the dictionary `reading`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _OPTIONS}
        command(reading=reading, **arguments)

    own = [
        one.replace(kind=Parameter.KEYWORD_ONLY)
        for one in signature(command).parameters.values()
        if one.name != "reading"
    ]
    added = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, Option(f"--{name.replace('_', '-')}", help=text, metavar=shape)],
        )
        for name, (kind, shape, text) in _OPTIONS.items()
    ]
    parameters = [*added[:5], *own, *added[5:]]
    with_options.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options


def spread(arguments: list[str]) -> list[str]:
    """Rewrite '--classes A B' as '--classes A --classes B', the only form that the parser knows."""
    result: list[str] = []
    option = None
    for argument in arguments:
        if argument.startswith("--"):
            option = argument if argument in TAKE_SEVERAL else None
        elif option and result[-1] != option:
            # The data's path may follow the list.
            option = None if any(mark in argument for mark in "./\\") and Path(argument).exists() else option
            result += [option] if option else []
        result.append(argument)
    return result
