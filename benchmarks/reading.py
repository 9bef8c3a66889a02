"""Reading a 300 × 100,000 CSV, beside pandas at its fastest (low_memory=False): python benchmarks/reading.py."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import header, measured, row

from markersift import read

if __name__ == "__main__":
    header("300 × 100,000", ["numbers", "MB", "pandas, s", "markersift, s", "ratio", "peak GB"])
    with TemporaryDirectory() as folder:
        path, random = Path(folder) / "wide.csv", np.random.default_rng(0)
        for name, spelling, gaps in ("six digits", "%.6g", 0), ("17 digits", "%.17g", 0), ("30% empty", "%.6g", 0.3):
            values = np.where(random.random(100_300) < gaps, np.nan, random.lognormal(size=100_300))
            cells = ["" if np.isnan(value) else spelling % value for value in values]
            with path.open("w") as file:
                print("sample,status", *(f"m{column}" for column in range(100_000)), sep=",", file=file)
                for sample in range(300):
                    print(f"s{sample},{'ab'[sample % 2]}," + ",".join(cells[sample : sample + 100_000]), file=file)
            (peer, _), (seconds, peak) = (
                measured(pd.read_csv, path, low_memory=False),
                measured(read, path, target="status"),
            )
            row(name, path.stat().st_size >> 20, peer, seconds, seconds / peer, peak)
