"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

from typer import Option


class Method(StrEnum):
    AUTO = "auto"
    LASSO_PATH = "lasso-path"
    AUXILIARY_WEIGHT = "auxiliary-weight"


class Task(StrEnum):
    AUTO = "auto"
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


MethodOption = Annotated[Method, Option(case_sensitive=False, help="How to select.")]
TaskOption = Annotated[Task, Option(case_sensitive=False, help="Whether the target is classes or a number.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="One seed gives one result.")]
Device = Annotated[str, Option(help="cpu or cuda.")]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use. [default: all]")]
Count = Annotated[int | None, Option("--select", min=1, metavar="N", help="Select exactly this many features.")]
Fdr = Annotated[float | None, Option(help="The false discovery rate of --method auto. [default: 0.1]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]
