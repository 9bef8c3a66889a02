"""The words that ask for a kind of outcome. They stand apart from `outcomes` so that `--help` needs no NumPy."""

from typing import Literal, get_args

Task = Literal["auto", "classification", "regression", "ordinal", "survival"]
TASKS: tuple[str, ...] = get_args(Task)
