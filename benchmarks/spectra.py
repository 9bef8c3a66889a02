"""400 simulated spectra of 100,000 points, from text files to markers: python benchmarks/spectra.py."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import afresh, header, peak_memory, row, timed

from markersift import read
from markersift.datasets import make_spectra
from markersift.preprocess import PeakPicker, condition


def prepare(folder):
    before = peak_memory()
    cohort, reading = timed(read, folder, target="folder")
    picker = PeakPicker(cohort.bins)
    X, preparing = timed(lambda: picker.fit_transform(condition(cohort.X, cohort.bins.ppm)))
    return (
        X,
        cohort.y,
        picker.peaks_.table(),
        reading,
        preparing,
        cohort.X.to_numpy().nbytes / 1e9,
        peak_memory() - before,
    )


if __name__ == "__main__":
    from markersift import MarkerSelector

    spectra = make_spectra(random_state=101)
    with TemporaryDirectory() as folder:
        spectra.write(folder)
        files = sorted(Path(folder).rglob("*.csv"))
        size, peer = (
            sum(file.stat().st_size for file in files) / 1e9,
            sum(timed(pd.read_csv, file)[1] for file in files),
        )
        X, y, peaks, reading, preparing, matrix, growth = afresh(prepare, folder)
    header("One process", ["read, s", "÷ pandas alone", "prepare, s", "files, GB", "bins, GB", "memory added, GB"])
    row(reading, reading / peer, preparing, size, matrix, growth)
    selector = MarkerSelector(random_state=0).fit(X, y)
    header(
        f"{selector.n_selected_} of {len(peaks)} peaks selected", ["planted m/z", "found in", "rank", "acts together"]
    )
    for mz in spectra.true_mz:
        peak = int((peaks["mz"] - mz).abs().argmin())
        row(f"{mz:.1f}", peaks.index[peak], selector.ranking_[peak], any(peak in one for one in selector.interactions_))
