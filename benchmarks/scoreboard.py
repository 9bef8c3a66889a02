"""MarkerSelector beside its peers: python benchmarks/scoreboard.py [SECTION ...]. Needs the extra `benchmark`."""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from cohorts import load_cohorts, panel_score
from common import DATA, header, row
from error_rates import error_rates
from peers import METHODS, OverCap, time_cap
from speed import scale, speed
from threadpoolctl import threadpool_limits

from markersift import MarkerSelector
from markersift.datasets import KINDS, make_noda, make_problem

PROBLEMS = {f"noda-{rows}": partial(make_noda, rows) for rows in (27_000, 9000, 3000, 2000, 1000)}
PROBLEMS |= {kind: partial(make_problem, kind) for kind in KINDS}


def capped(name, options):
    """A method on one thread, which gives up at the time cap."""

    def select(*arguments):
        with time_cap(options.cap), threadpool_limits(1):
            return METHODS[name](*arguments)

    return select


def simulated(options):
    title = f"True features on top: the mean of {options.seeds} seeds (and the seeds with all of them)"
    header(title, ["problem", "true", *options.methods])
    for problem in options.problems:
        found = {name: [] for name in options.methods}
        for seed in range(1000, 1000 + options.seeds):
            X, y, true = PROBLEMS[problem](random_state=seed)
            for name in list(found):
                try:
                    found[name].append(np.isin(capped(name, options)(X, y, None, len(true)), true).sum())
                except OverCap:
                    del found[name]
        cells = {name: f"{np.mean(counts):.1f} ({counts.count(len(true))})" for name, counts in found.items()}
        row(problem, len(true), *(cells.get(name, "over cap") for name in options.methods))


def triples(options):
    leads = 0
    for seed in range(1000, 1000 + options.seeds):
        X, y, true = make_noda(9000, random_state=seed)
        found = MarkerSelector(12, random_state=0, n_jobs=1).fit(X, y).interactions_[:4]
        leads += set(found) == set(map(tuple, np.sort(true.reshape(4, 3)).tolist()))
    print(f"\nNoda's four triples lead interactions_ at 9,000 samples in {leads} seeds of {options.seeds}.")


def cohorts(options):
    data = load_cohorts()
    header("Mean test AUC of a panel of ten", ["method", *data, "mean"])
    for name in options.methods:
        scores = []
        for cohort in data.values():
            try:
                scores.append(panel_score(capped(name, options), *cohort))
            except OverCap:
                scores.append("over cap")
        row(name, *scores, "" if "over cap" in scores else f"{np.mean(scores):.4f}")


def apples(options):
    header("Spiked apples: spiked features in the top 22, of 22", ["mode", "samples", *options.methods])
    for mode in "pos", "neg":
        table = pd.read_csv(DATA / f"spiked-apple/{mode}_matrix.csv", index_col=0)
        spiked = pd.read_csv(DATA / f"spiked-apple/{mode}_features.csv")["found.in.standards"].to_numpy() > 0
        labels = table.pop("class").to_numpy()
        for group in sorted(set(labels) - {"control"}):
            rows = np.isin(labels, ["control", group])
            X, y = table.to_numpy(float)[rows], (labels[rows] == group).astype(int)
            row(
                mode,
                f"{group} against control",
                *(spiked[METHODS[name](X, y, None, 22)].sum() for name in options.methods),
            )


SECTIONS = {section.__name__: section for section in (simulated, triples, cohorts, apples, error_rates, speed, scale)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=", ".join(SECTIONS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=100, help="simulations for each error rate")
    parser.add_argument("--cap", type=int, default=20, help="processor seconds that one fit may take")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    for section in chosen.sections:
        SECTIONS[section](chosen)
