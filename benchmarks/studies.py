"""Whole commands, timed: python benchmarks/studies.py [help] [demo] [jobs] [cohorts]."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from common import CANCERSEEK, DATA, header, row, timed

from markersift import read, run_study

LABOR, COVID = DATA / "stabl-labor", DATA / "stabl-covid"
COHORTS = {
    "arcene": [DATA / "arcene/arcene.mat", "--target", "Y"],
    "cancerseek": [CANCERSEEK, "--target", "Tumor type", "--classes", "Pancreas", "Normal"],
    "pancreas-urine": [
        DATA / "pancreas-urine/Debernardi et al 2020 data.csv",
        "--target",
        "diagnosis",
        "--classes",
        1,
        3,
        "--covariates",
        "age",
        "sex",
    ],
    "mice-protein": [DATA / "mice-protein/Data_Cortex_Nuclear.csv", "--target", "class", "--groups", "MouseID:(.+)_"],
    "stabl-covid": [
        COVID / "Proteomics.csv",
        "--samples",
        COVID / "Mild&ModVsSevere.csv",
        "--target",
        "Mild&ModVsSevere",
    ],
    "stabl-labor": [
        *(
            LABOR / "Proteomics.csv.gz",
            "--samples",
            LABOR / "DOS.csv",
            "--samples",
            LABOR / "ID.csv",
            "--target",
            "DOS",
        ),
        *(
            "--groups",
            "Id",
            "--validate",
            LABOR / "Proteomics_validation.csv",
            "--validate-samples",
            LABOR / "DOS_validation.csv",
        ),
    ],
    "maldi-species": [DATA / "maldi-species"],
}


def seconds_of(*arguments):
    return timed(
        subprocess.run, [sys.executable, "-m", "markersift", *map(str, arguments)], check=True, capture_output=True
    )[1]


def study(name, out, *arguments):
    seconds, summary = (
        seconds_of(*arguments, "--out", out / name),
        json.loads((out / name / "summary.json").read_text()),
    )
    score = "{metric} {value:.3f} ({low:.2f} to {high:.2f})".format(**summary["score"])
    baselines = [other["score"]["value"] for other in summary["baselines"].values()]
    row(
        name,
        round(seconds),
        score,
        *baselines,
        summary["model"],
        len(summary["selected"]),
        ", ".join(summary["selected"][:8]),
    )
    return seconds


def validation_alone():
    """Time the study without the command's start-up and report. The workers' own start-up is counted."""
    cohort = read(COVID / "Proteomics.csv", samples=COVID / "Mild&ModVsSevere.csv", target="Mild&ModVsSevere")
    one, two = (timed(run_study, cohort, repeats=10, n_jobs=jobs)[1] for jobs in (1, 2))
    print(f"run_study on stabl-covid, ten repeats: {one:.0f} s with one job and {two:.0f} s with two, {one / two:.2f}.")


def main(sections, out):
    if "help" in sections:
        print(f"--help: {min(seconds_of('--help') for _ in range(5)):.2f} s")
    header("Studies", ["data", "seconds", "score", "F test", "L1", "forest", "model", "panel", "first markers"])
    if "demo" in sections:
        study("demo", out, "demo")
    names = COHORTS if "cohorts" in sections else ["arcene"] * ("jobs" in sections)
    seconds = {name: study(name, out, "run", *COHORTS[name], "--jobs", 2) for name in names}
    if "jobs" in sections:
        validation_alone()
        one = study("one job", out, "run", *COHORTS["arcene"], "--jobs", 1)
        print(f"\nOn arcene, two jobs are {one / seconds['arcene']:.2f} times as fast as one.")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["help", "demo", "cohorts", "jobs"])
    parser.add_argument("--out", type=Path, help="keep the reports here")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(options.sections, options.out or Path(scratch))
