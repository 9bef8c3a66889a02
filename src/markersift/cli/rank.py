"""markersift rank: the quick answer."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from markersift.cli.options import Device, Jobs, Method, MethodOption, Seed, Task, TaskOption
from markersift.errors import InputError, counted


def rank(
    data: Annotated[Path, Argument(help="A CSV, TSV or Excel table.")],
    target: Annotated[str, Option(help="The column to explain.")],
    groups: Annotated[str | None, Option(help="The column that names each sample's subject.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None,
    exclude: Annotated[list[str] | None, Option(help="A column to leave out.")] = None,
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

    cohort = read(data, target=target, groups=groups, sheet=sheet, exclude=exclude or ())
    notify(cohort.notices)
    if task is Task.AUTO and could_be_either(cohort.y):
        raise InputError(f"'{target}' could be classes or a number. Give --task classification or --task regression.")
    X = cohort.X
    if missing := int(X.isna().sum().sum()):
        notify([f"Filled {counted(missing, 'missing value')} with their columns' medians."])
        X = X.fillna(X.median().fillna(0))
    kind = dict(zip(Method, (MarkerSelector, LassoPathSelector, AuxiliaryWeightSelector), strict=True))[method]
    selector = kind(task=task.value, random_state=seed, n_jobs=jobs, device=device, verbose=1)
    selector.fit(X, cohort.y, cohort.groups)
    columns = {"feature": X.columns, "importance": selector.feature_importances_, "selected": selector.get_support()}
    print_table(pd.DataFrame({"rank": selector.ranking_, **columns}).sort_values("rank").head(top))
