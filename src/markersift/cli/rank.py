"""markersift rank: the quick answer."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Method(StrEnum):
    LASSO_PATH = "lasso-path"
    AUXILIARY_WEIGHT = "auxiliary-weight"


def rank(
    data: Annotated[Path, typer.Argument(help="A CSV, TSV or Excel table.")],
    target: Annotated[str, typer.Option(help="The column to explain.")],
    method: Method = Method.LASSO_PATH,
    groups: Annotated[str | None, typer.Option(help="The column that names each sample's subject.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A column to leave out.")] = None,
    seed: int = 0,
) -> None:
    """Rank the features of a table."""
    from markersift import AuxiliaryWeightSelector, LassoPathSelector, read

    cohort = read(data, target=target, groups=groups, sheet=sheet, exclude=exclude or ())
    for notice in cohort.notices:
        typer.echo(notice, err=True)
    if missing := int(cohort.X.isna().sum().sum()):
        typer.echo(f"Filled {missing:,} missing values with their columns' medians.", err=True)
    kind = LassoPathSelector if method is Method.LASSO_PATH else AuxiliaryWeightSelector
    selector = kind(random_state=seed, verbose=1).fit(
        cohort.X.fillna(cohort.X.median()).fillna(0), cohort.y, cohort.groups
    )
    for position in selector.ranking_.argsort():
        typer.echo(
            f"{selector.ranking_[position]:4}  {selector.feature_importances_[position]:.3f}  {cohort.X.columns[position]}"
        )
