"""What the benchmark scripts share."""

import os
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

DATA = Path(os.environ.get("MARKERSIFT_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
CANCERSEEK = DATA / "cancerseek/NIHMS982921-supplement-Tables_S1_to_S11.xlsx"
Value = TypeVar("Value")


def timed(work: Callable[..., Value], *arguments: object, **keywords: object) -> tuple[Value, float]:
    """What `work` returns, and its seconds on the clock."""
    start = time.perf_counter()
    return work(*arguments, **keywords), time.perf_counter() - start


def _time_and_peak(work: Callable, arguments: tuple, keywords: dict) -> tuple[float, float]:
    return timed(work, *arguments, **keywords)[1], peak_memory()


def peak_memory() -> float:
    """The most memory that this process has held, in GB. Linux only."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def afresh(work: Callable[..., Value], *arguments: object) -> Value:
    """Call `work` in a new process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def measured(work: Callable, *arguments: object, **keywords: object) -> tuple[float, float]:
    """Seconds and peak GB of `work` in a new process."""
    return afresh(_time_and_peak, work, arguments, keywords)


def row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(title: str, columns: Iterable[object]) -> None:
    """Start a Markdown table."""
    names = list(columns)
    print(f"\n{title}\n")
    row(*names)
    row(*["---"] * len(names))
