"""markersift rank: the quick answer."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from markersift.cli import options
from markersift.cli.input_options import Data, Reading, reads_data


@reads_data
def rank(
    data: Data,
    reading: Reading,
    method: options.MethodOption = options.Method.AUTO,
    task: options.TaskOption = options.Task.AUTO,
    select: options.Count = None,
    fdr: options.Fdr = None,
    top: Annotated[int, Option(min=1, help="How many features to print, if fewer are selected.")] = 20,
    out: Annotated[Path | None, Option(help="A CSV file for the whole ranking.")] = None,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = "cpu",
) -> None:
    """Rank the features, without validation."""
    from markersift.cli.printing import notify, print_table
    from markersift.io import read
    from markersift.io.writing import require_unused, write_csv

    require_unused(out, overwrite)
    cohort = read(data, **reading)
    notify(cohort.notices)

    from markersift.cli.choices import selector_for, task_for
    from markersift.study.ranking import rank_cohort

    selector = selector_for(method, select, fdr).set_params(device=device, verbose=1)
    markers, notices = rank_cohort(cohort, selector, task_for(cohort, task, bool(reading["classes"])), seed, jobs)
    notify(notices)
    selected = int(markers["selected"].sum())
    shown = markers.filter(["rank", "feature", "gene", "selected", "importance", "q_value", "direction", "acts_with"])
    print_table(shown.head(max(top, selected)))
    echo(f"\n{selected:,} of {len(markers):,} features selected." + ("" if selected else " The ranking may be chance."))
    if out is not None:
        write_csv(markers, out)
