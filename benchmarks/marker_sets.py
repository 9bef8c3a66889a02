"""Marker sets on outcomes planted in real tables: python benchmarks/marker_sets.py [--runs N] [--ipss-runs N].

IPSS needs `pip install ipss`. With `--ipss-runs 0` it is left out.
"""

import argparse
import warnings

import numpy as np
from cohorts import class_cohorts, number_cohorts, survival_cohorts
from common import header, row, timed
from scipy.special import expit

from markersift import MarkerSelector

DESIGN = ["covid", "colon-alon", "mcl", "stool-metab-crc", "gut-t2d", "prostate-mirna-stage"]
DESIGN += ["riboflavin", "lymphoma-shipp", "breast-gravier"]
"""The sets were designed on these tables."""
CHECK = ["mtbls404", "gut-cirrhosis", "dlbcl", "csf-craig-schapiro"]
"""These were set aside until the design was fixed."""

COLUMNS = 500
# A table with fewer samples than this gets three planted features, and a larger one ten.
SMALL = 100
# The planted features explain this share of a number's variance, and give a class's log-odds this standard deviation.
EXPLAINED = 0.6
LOG_ODDS_SD = 3
# A feature is planted only if at least this share of its values differ from its commonest.
LEAST_VARYING = 0.1


def load_tables():
    """Each table's features, by name."""
    cohorts = class_cohorts() | number_cohorts() | survival_cohorts()
    return {name: np.asarray(cohorts[name][0], dtype=float) for name in DESIGN + CHECK}


def plant(table, kind, random, columns=COLUMNS):
    """Some of a table's columns, an outcome that is linear in a few of those, and their positions."""
    X = table[:, random.permutation(table.shape[1])[:columns]]
    X = (X - X.mean(0)) / X.std(0)
    varying = [1 - np.unique(column, return_counts=True)[1].max() / len(X) for column in X.T]
    planted = random.choice(np.flatnonzero(np.array(varying) >= LEAST_VARYING), 3 if len(X) < SMALL else 10, False)
    signal = X[:, planted] @ random.choice([-1, 1], len(planted))
    signal /= signal.std()
    if kind == "classes":
        return X, (random.random(len(X)) < expit(LOG_ODDS_SD * signal)).astype(int), planted
    return X, signal + np.sqrt(1 / EXPLAINED - 1) * random.normal(size=len(X)), planted


def by_markersift(X, y, seed):
    return MarkerSelector(random_state=seed, n_jobs=1).fit(X, y).marker_sets_


def by_ipss(X, y, seed):
    """Integrated path stability selection with L1, at the same false discovery rate. Its sets are single features."""
    from ipss import ipss

    np.random.seed(seed)  # noqa: NPY002 (it draws from the global stream)
    with warnings.catch_warnings(action="ignore"):
        return [(feature,) for feature in ipss(X, y, selector="l1", target_fdr=0.1)["selected_features"]]


def measure(method, table, runs, options):
    """The figures of a method's sets, pooled over the runs. Classes and numbers take turns as the outcome."""
    sets, powers, seconds = [], [], []
    for run in range(runs):
        kind = "number" if run % 2 else "classes"
        X, y, planted = plant(table, kind, np.random.default_rng([options.seed, run]), options.columns)
        found, elapsed = timed(method, X, y, run)
        sets += [(not np.isin(members, planted).any(), members[0] not in planted, len(members)) for members in found]
        in_a_set = np.isin(planted, [member for members in found for member in members])
        powers.append([in_a_set.mean(), np.isin(planted, [members[0] for members in found]).mean()])
        seconds.append(elapsed)
    is_empty, lead_is_false, sizes = np.array(sets or [(0, 0, 0)]).T
    power, lead_power = np.mean(powers, 0)
    return {
        "sets": len(sets),
        "with no planted feature": f"{is_empty.mean():.3f}",
        "size: median, mean": f"{np.median(sizes):.0f}, {sizes.mean():.1f}",
        "power": f"{power:.2f}",
        "leads: false share, power": f"{lead_is_false.mean():.2f}, {lead_power:.2f}",
        "seconds": f"{np.mean(seconds):.2f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=DESIGN + CHECK)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--ipss-runs", type=int, default=20)
    parser.add_argument("--columns", type=int, default=COLUMNS)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    tables = load_tables()
    for position, name in enumerate(options.tables):
        figures = measure(by_markersift, tables[name], options.runs, options)
        if options.ipss_runs:
            peer = measure(by_ipss, tables[name], options.ipss_runs, options)
            figures["IPSS: false share, power"] = peer["leads: false share, power"]
            figures["its seconds"] = peer["seconds"]
        if not position:
            header(f"Marker sets, {options.runs} runs each", ["table", "samples", *figures])
        row(f"{name} †" if name in CHECK else name, len(tables[name]), *figures.values())


if __name__ == "__main__":
    main()
