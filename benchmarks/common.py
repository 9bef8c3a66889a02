"""What the benchmark scripts share."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

DATA = Path(os.environ.get("MARKERSIFT_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
CANCERSEEK = DATA / "cancerseek/NIHMS982921-supplement-Tables_S1_to_S11.xlsx"
Value = TypeVar("Value")


def timed(work: Callable[..., Value], *arguments: object, **keywords: object) -> tuple[Value, float]:
    """What `work` returns, and its seconds on the clock."""
    start = time.perf_counter()
    return work(*arguments, **keywords), time.perf_counter() - start


def row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(title: str, columns: Iterable[object]) -> None:
    """Start a Markdown table."""
    names = list(columns)
    print(f"\n{title}\n")
    row(*names)
    row(*["---"] * len(names))
