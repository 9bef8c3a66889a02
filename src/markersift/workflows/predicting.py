"""`predict`: from a saved model and a file to predictions."""

from pathlib import Path

import pandas as pd

from markersift.io.options import ReadOptions
from markersift.io.writing import require_unused, write_csv
from markersift.model.model import load_model
from markersift.model.settings import PredictSettings
from markersift.notices import Notify
from markersift.workflows.settings import Output


def predict_data(
    model_path: Path, data: list[Path], options: ReadOptions, settings: PredictSettings, output: Output, notify: Notify
) -> pd.DataFrame:
    """A row for each new sample, which is also written if `output` names a file."""
    require_unused(output.out, output.overwrite, [model_path, *data, *options.samples, options.annotations])
    model = load_model(model_path)
    cohort = model.read_with(data, options)
    for notice in cohort.notices:
        notify(notice)
    _, table, doubts = model.score(cohort, settings)
    for doubt in doubts:
        notify(doubt)
    if cohort.y is not None:
        observed = pd.DataFrame(cohort.y).rename(columns={"time": "observed", cohort.target: "observed"})
        table = pd.concat([observed, table], axis=1)
    table = table.reset_index()
    if output.out is not None:
        write_csv(table, output.out)
    return table
