"""Each feature's own test: beside limma on real tables, and its false discoveries on designs without any effect.

python benchmarks/differences.py [limma] [errors] [power]. `limma` needs Rscript with that package.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, header, row
from sklearn.feature_selection import SelectKBest

from markersift import Cohort, rank_features, read
from markersift.report.detectable import smallest_effects

LIMMA = """
suppressMessages(library(limma))
values <- t(read.csv("values.csv", check.names = FALSE))
design <- model.matrix(~ ., read.csv("design.csv"))
tested <- grep("^outcome", colnames(design))
top <- topTable(eBayes(lmFit(values, design)), coef = tested, number = Inf, sort.by = "none")
write.csv(top, "limma.csv")
"""
RUNS = 200
SEVERE = "Mild&ModVsSevere"
SINGLE_TESTS = SelectKBest(lambda X, y: X.var(0), k=1)  # A quick stand-in for the search, which these tests do not use.


def limma(values, design):
    """limma's table for the columns of `design` that begin with 'outcome', beside the others."""
    with tempfile.TemporaryDirectory() as folder:
        values.to_csv(Path(folder, "values.csv"), index=False)
        design.to_csv(Path(folder, "design.csv"), index=False)
        subprocess.run(["Rscript", "-e", LIMMA], cwd=folder, check=True, capture_output=True)
        return pd.read_csv(Path(folder, "limma.csv")).set_axis(values.columns)


def gaps_to_limma(ranking, others):
    """The largest relative differences in p and q, and in the estimate, with `others` as further terms."""
    outcome = ranking.outcome
    terms = pd.DataFrame(outcome.tested_terms()).add_prefix("outcome")
    theirs = limma(ranking.prepared, terms.join(others.reset_index(drop=True)))
    ours = ranking.markers.set_index("feature").loc[theirs.index]
    gaps = {"p": (ours["p_alone"] / theirs["P.Value"] - 1).abs().max()}
    gaps["q"] = (ours["q_alone"] / theirs["adj.P.Val"] - 1).abs().max()
    if "logFC" in theirs:
        gaps["estimate"] = np.nanmax(np.abs(ranking.differences.table["difference"] - theirs["logFC"].to_numpy()))
    return gaps


def real_designs(data=DATA):
    """By name, a ranking and the other terms of its model."""
    covid = read(data / "stabl-covid/Proteomics.csv", samples=data / "stabl-covid/Mild&ModVsSevere.csv", target=SEVERE)
    yield "stabl-covid", rank_features(covid), pd.DataFrame()
    csf = read(data / "tables/csf-craig-schapiro.csv.gz", target="Class", set_aside=["age", "male"])
    covariates = csf.metadata[["age", "male"]].astype(float)
    yield "csf-craig-schapiro, with age and sex", rank_features(csf, covariates=list(covariates)), covariates
    labor = data / "stabl-labor"
    visits = read(labor / "Proteomics.csv.gz", samples=[labor / "DOS.csv", labor / "ID.csv"], target="DOS", groups="Id")
    yield "stabl-labor, within women", rank_features(visits), ("woman " + visits.groups.astype(str)).to_frame()
    pairs = read(data / "tables/paired-crc-kostic.csv.gz", target="tissue", groups="patient")
    pairs = Cohort(np.log2(pairs.X.loc[:, (pairs.X > 0).mean() > 0.2] + 1), pairs.y, pairs.groups)
    yield "paired-crc-kostic", rank_features(pairs), ("patient " + pairs.groups.astype(str)).to_frame()
    folder = data / "fmt-maxquant"
    design = folder / "experimental_design_example_feb19.txt"
    proteins = read(folder / "proteinGroups_example_feb19.txt", samples=design, target="condition")
    proteins = proteins[proteins.y != "CD34Low"]
    yield "MaxQuant, four against four, with gaps", rank_features(proteins, skip="detection-limits"), pd.DataFrame()


def null_cohort(name, random):
    """A cohort in which no feature follows the outcome, and the settings that it needs."""
    samples = 8 if "4 against 4" in name else 80
    subjects = np.arange(samples)
    y = subjects % 2
    spreads = np.sqrt(4 / random.chisquare(4, 1000)) / 2
    X = random.normal(size=(samples, 1000)) * spreads
    metadata = pd.DataFrame(index=range(samples))
    if name in ("replicates", "replicates across batches", "pairs"):
        subjects = subjects // (2 if name == "pairs" else 4)
        X += (random.normal(size=X.shape) * spreads)[subjects]
        y = y if name == "pairs" else subjects % 2
    if "batch" in name:
        batch = (random.random(samples) < 0.25 + 0.5 * y).astype(int)
        X += batch[:, None] * random.normal(size=1000)
        metadata["batch"] = np.array(["A", "B"])[batch]
    X += random.normal(24, 2, 1000)
    if "limit" in name:
        X[X + random.normal(0, 0.3, X.shape) < 22.5] = np.nan
    if name == "survival":
        y = pd.DataFrame({"time": random.exponential(size=samples), "event": random.random(samples) < 0.7})
    return Cohort(pd.DataFrame(2**X).add_prefix("f"), y, subjects, metadata=metadata)


def beside_limma():
    header("The largest differences from limma", ["design", "features", "p, relative", "q, relative", "estimate"])
    for name, ranking, others in real_designs():
        gaps = gaps_to_limma(ranking, others)
        row(name, ranking.prepared.shape[1], *(f"{gaps.get(what, np.nan):.0e}" for what in ("p", "q", "estimate")))


def errors():
    header(f"No effect among 1,000 features, {RUNS} runs", ["design", "runs in which anything differs"])
    designs = ["plain", "4 against 4", "4 against 4, detection limit", "detection limit", "confounded batch"]
    for name in [*designs, "replicates", "replicates across batches", "pairs", "survival"]:
        cohorts = (null_cohort(name, np.random.default_rng(seed)) for seed in range(RUNS))
        wrong = [bool(rank_features(cohort, SINGLE_TESTS, n_jobs=1).differing) for cohort in cohorts]
        row(name, np.mean(wrong))


def power():
    """How often an effect of the size that the report calls detectable is found."""
    header("The smallest effects", ["samples × features", "d alone", "found", "d of a product", "found"])
    for samples, features in (30, 1000), (120, 1000), (180, 1000), (400, 200):
        y = np.arange(samples) % 2
        found = []
        for seed in range(RUNS // 4):
            random = np.random.default_rng(seed)
            X = pd.DataFrame(random.normal(size=(samples, features))).add_prefix("f")
            if seed == 0:
                least = smallest_effects(rank_features(Cohort(X, y), n_jobs=1))[0]
            alone = X.assign(f0=X["f0"] + least.difference * y)
            were_found = ["f0" in rank_features(Cohort(alone, y), SINGLE_TESTS, n_jobs=1).differing, np.nan]
            if least.interaction:
                # Two features that correlate at r in one class and at −r in the other: their product has the d below.
                r = least.interaction / np.sqrt(4 - least.interaction**2)
                together = X.assign(f1=(2 * y - 1) * r * X["f0"] + np.sqrt(1 - r**2) * X["f1"])
                named = rank_features(Cohort(together, y), n_jobs=1).interactions
                were_found[1] = any(set(one.features) == {"f0", "f1"} for one in named)
            found.append(were_found)
        alone_share, together_share = np.mean(found, axis=0)
        row(f"{samples} × {features}", least.difference, alone_share, least.interaction, together_share)


if __name__ == "__main__":
    parts = {"limma": beside_limma, "errors": errors, "power": power}
    for part in sys.argv[1:] or parts:
        parts[part]()
