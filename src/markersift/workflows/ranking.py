"""`rank`: from a file to a marker table."""

from pathlib import Path

import pandas as pd

from markersift.io.options import ReadOptions
from markersift.io.writing import require_unused, write_csv
from markersift.notices import Notify
from markersift.study.settings import RankSettings
from markersift.workflows.cohorts import read_training, with_task_settled
from markersift.workflows.settings import Output


def rank_data(
    data: list[Path], options: ReadOptions, settings: RankSettings, output: Output, notify: Notify
) -> pd.DataFrame:
    """The marker table, best first, which is also written if `output` names a file."""
    require_unused(output.out, output.overwrite, [*data, *options.samples, options.annotations])
    cohort = read_training(data, options, settings)
    for notice in cohort.notices:
        notify(notice)
    settings = with_task_settled(settings, cohort, options)

    from markersift.study.ranking import rank_cohort  # Late, so that a refusal need not wait for PyTorch.

    ranking = rank_cohort(cohort, settings, verbose=True)
    for notice in ranking.notices:
        notify(notice)
    if output.out is not None:
        write_csv(ranking.markers, output.out)
    return ranking.markers
