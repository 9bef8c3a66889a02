"""markersift rank: the quick answer."""

from typing import Annotated

from typer import Option

from markersift.cli.input_options import Data, Reading, reads_data
from markersift.cli.options import Device, Jobs, Method, MethodOption, Seed, Task, TaskOption
from markersift.errors import InputError, counted


@reads_data
def rank(
    data: Data,
    reading: Reading,
    method: MethodOption = Method.AUTO,
    task: TaskOption = Task.AUTO,
    top: Annotated[int, Option(min=1, help="How many features to print.")] = 30,
    seed: Seed = 0,
    jobs: Jobs = None,
    device: Device = "cpu",
) -> None:
    """Rank the features of a table."""
    import pandas as pd

    from markersift import AuxiliaryWeightSelector, LassoPathSelector, MarkerSelector, read
    from markersift.cli.printing import notify, print_table
    from markersift.outcome import could_be_either

    cohort = read(data, **reading)
    notify(cohort.notices)
    if task is Task.AUTO and could_be_either(cohort.y):
        raise InputError(
            f"'{cohort.y.name}' could be classes or a number. Give --task classification or --task regression."
        )
    X = cohort.X
    if missing := int(X.isna().sum().sum()):
        notify([f"Filled {counted(missing, 'missing value')} with their columns' medians."])
        X = X.fillna(X.median().fillna(0))
    kind = dict(zip(Method, (MarkerSelector, LassoPathSelector, AuxiliaryWeightSelector), strict=True))[method]
    selector = kind(task=task.value, random_state=seed, n_jobs=jobs, device=device, verbose=1)
    selector.fit(X, cohort.y, cohort.groups)
    columns = {"feature": X.columns, "importance": selector.feature_importances_, "selected": selector.get_support()}
    print_table(
        pd.DataFrame(
            {"rank": selector.ranking_, **columns, **cohort.annotations.reset_index(drop=True).filter(["gene"])}
        )
        .sort_values("rank")
        .head(top)
    )
