"""MarkerSelector beside its peers: python benchmarks/scoreboard.py [SECTION ...]. Needs the extra `benchmark`."""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from capping import Fitter, UnfinishedError
from common import DATA, header, row
from error_rates import error_rates
from interactions import REAL
from panels import cohorts
from peers import METHODS, WHOLE_METHODS
from speed import scale, speed

from markersift import MarkerSelector
from markersift.datasets import KINDS, make_noda, make_problem

PROBLEMS = {f"noda-{rows}": partial(make_noda, rows) for rows in (27_000, 9000, 3000, 2000, 1000)}
PROBLEMS |= {kind: partial(make_problem, kind) for kind in KINDS}
GAMETES = ("gametes-2way-1000", "gametes-3way", "gametes-het50")


def _cell(fitter, name, tables, template):
    """A table's cell on the true features among the method's first as many, or else why it did not finish.

    The `template` may show the `mean` count, those of `each` table, the tables with `all` of them, the number that are
    `true`, and the mean `seconds`.
    """
    counts, seconds = [], []
    for X, y, true in tables:
        try:
            fit = fitter.fit(name, X, y, None, len(true))
        except UnfinishedError as reason:
            return str(reason)
        counts.append(int(np.isin(fit.chosen, true).sum()))
        seconds.append(fit.seconds)
    return template.format(
        mean=np.mean(counts),
        each=", ".join(map(str, counts)),
        all=counts.count(len(true)),
        true=len(true),
        seconds=np.mean(seconds),
    )


def simulated(options):
    fitter = Fitter(options.cap, options.keep)
    methods = options.methods or list(METHODS)
    title = f"True features on top: the mean of {options.seeds} seeds (and the seeds with all of them)"
    header(title, ["problem", "true", *methods])
    for problem in options.problems:
        tables = [PROBLEMS[problem](random_state=seed) for seed in range(1000, 1000 + options.seeds)]
        cells = [_cell(fitter, name, tables, "{mean:.1f} ({all})") for name in methods]
        row(problem, len(tables[0][2]), *cells)


def triples(options):
    leads = 0
    for seed in range(1000, 1000 + options.seeds):
        X, y, true = make_noda(9000, random_state=seed)
        found = MarkerSelector(12, random_state=0, n_jobs=1).fit(X, y).interactions_[:4]
        leads += set(found) == set(map(tuple, np.sort(true.reshape(4, 3)).tolist()))
    print(f"\nNoda's four triples lead interactions_ at 9,000 samples in {leads} seeds of {options.seeds}.")


def _shuffled_gametes(problem, seed):
    X, y, interactions = REAL[problem](seed)
    return X.to_numpy(float), y.to_numpy(), np.concatenate(interactions)


def gametes(options):
    fitter = Fitter(options.cap, options.keep)
    problems = [[_shuffled_gametes(problem, seed) for seed in range(options.seeds)] for problem in GAMETES]
    header(f"True features on top (processor seconds): the mean of {options.seeds} shuffles", ["method", *GAMETES])
    for name in options.methods or WHOLE_METHODS:
        row(name, *(_cell(fitter, name, tables, "{mean:g} of {true} ({seconds:.2f})") for tables in problems))


def _spiked_apples(mode):
    """Each spiked group beside the controls, with the positions of the spiked features."""
    table = pd.read_csv(DATA / f"spiked-apple/{mode}_matrix.csv", index_col=0)
    spiked = pd.read_csv(DATA / f"spiked-apple/{mode}_features.csv")["found.in.standards"].to_numpy() > 0
    labels = table.pop("class").to_numpy()
    for group in sorted(set(labels) - {"control"}):
        rows = np.isin(labels, ["control", group])
        yield table.to_numpy(float)[rows], (labels[rows] == group).astype(int), np.flatnonzero(spiked)


def apples(options):
    fitter = Fitter(options.cap, options.keep)
    header("Spiked apples: spiked features in the top 22, of 22, for each group", ["method", "positive", "negative"])
    for name in options.methods or WHOLE_METHODS:
        row(name, *(_cell(fitter, name, _spiked_apples(mode), "{each}") for mode in ("pos", "neg")))


SECTIONS = {
    section.__name__: section for section in (simulated, triples, cohorts, gametes, apples, error_rates, speed, scale)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=", ".join(SECTIONS))
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=100, help="simulations for each error rate")
    parser.add_argument("--cap", type=int, default=120, help="processor seconds that one fit may take")
    parser.add_argument("--folds", type=int, default=3, help="of each cohort")
    parser.add_argument("--repeats", type=int, default=1, help="of the folds")
    parser.add_argument("--keep", type=Path, help="a folder of finished fits to resume from; empty it if code changes")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    for section in chosen.sections:
        SECTIONS[section](chosen)
