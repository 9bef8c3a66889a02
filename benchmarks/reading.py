"""Reading a 300 × 100,000 CSV, beside pandas at its fastest (low_memory=False): python benchmarks/reading.py."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import header, measured, row

from markersift import read

SAMPLES = 300
FEATURES = 100_000
# A name, the spelling of a number, and the share of empty cells.
TABLES = [("six digits", "%.6g", 0), ("17 digits", "%.17g", 0), ("30% empty", "%.6g", 0.3)]


def write_table(path, spelling, gaps, random):
    """Each row is the one above moved along by a cell, so that only one row's numbers need to be spelt."""
    count = FEATURES + SAMPLES
    values = np.where(random.random(count) < gaps, np.nan, random.lognormal(size=count))
    cells = ["" if np.isnan(value) else spelling % value for value in values]
    with path.open("w") as file:
        print("sample,status", *(f"m{column}" for column in range(FEATURES)), sep=",", file=file)
        for sample in range(SAMPLES):
            status = "b" if sample % 2 else "a"
            print(f"s{sample},{status}," + ",".join(cells[sample : sample + FEATURES]), file=file)


if __name__ == "__main__":
    header(f"{SAMPLES} × {FEATURES:,}", ["numbers", "MB", "pandas, s", "markersift, s", "ratio", "peak GB"])
    random = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        for name, spelling, gaps in TABLES:
            write_table(path, spelling, gaps, random)
            pandas_seconds, _ = measured(pd.read_csv, path, low_memory=False)
            seconds, peak = measured(read, path, target="status")
            row(name, path.stat().st_size >> 20, pandas_seconds, seconds, seconds / pandas_seconds, peak)
