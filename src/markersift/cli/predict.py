"""markersift predict: score new samples."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from markersift.cli import options
from markersift.cli.input_options import Data, Reading, reads_data


@reads_data
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A study's model.safetensors, or its folder.")],
    data: Data,
    reading: Reading,
    out: Annotated[Path | None, Option(help="A CSV file for the predictions. [default: print them]")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score new samples with a saved model."""
    from markersift.cli.printing import notify
    from markersift.io.writing import require_unused, write_csv
    from markersift.study.model import load_model

    require_unused(out, overwrite)
    saved = load_model(model)
    cohort = saved.read(data, **reading)
    notify(cohort.notices)
    table = saved.predict(cohort.X)
    notify(saved.doubts(cohort.X))
    if cohort.y is not None:
        table.insert(0, "observed", cohort.y)
    write_csv(table.reset_index(), out or sys.stdout)
