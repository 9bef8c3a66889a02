"""How often interactions are named, falsely and rightly: python benchmarks/interactions.py [additive] [real]."""

import argparse
import json
from functools import partial

import numpy as np
import pandas as pd
from common import DATA, header, row
from scipy.special import expit

from markersift import MarkerSelector
from markersift.datasets import make_cohort, make_noda, make_problem

FEATURES = 60


def _censored(log_times, random):
    ends = np.quantile(log_times, random.uniform(0.3, 1, len(log_times)))
    return pd.DataFrame({"time": np.exp(np.minimum(log_times, ends)), "event": log_times <= ends})


LINKS = {
    "floor": lambda latent, _: np.maximum(latent, 0),
    "exp": lambda latent, _: np.exp(0.4 * latent),
    "ceiling": lambda latent, _: np.minimum(latent, 0.5),
    "sigmoid": lambda latent, _: expit(3 * latent),
    "floor, then more noise": lambda latent, random: np.maximum(latent, 0) + 0.2 * random.normal(size=len(latent)),
    "two classes": lambda latent, _: (latent > 0.5).astype(int),
    "two classes, a fifth of controls called cases": lambda latent, random: (
        (latent > 0.5) | (random.random(len(latent)) < 0.2)
    ),
    "four stages": lambda latent, _: np.digitize(latent, [0, 0.6, 1.2]),
    "censored times": _censored,
}


def through_a_link(link, samples, random, markers="straight"):
    """Three effects that add up, with normal noise, seen through a link."""
    X = random.normal(size=(samples, FEATURES))
    if "correlated" in markers:
        X[:, :6] = 0.5**0.5 * (X[:, :6] + random.normal(size=(samples, 1)))
    if markers == "two-level":
        X = np.sign(X)
    effects = [X[:, 0] ** 2, 2 * np.tanh(2 * X[:, 1]), np.exp(0.7 * X[:, 2])] if "curved" in markers else X[:, :3].T
    total = np.sum(effects, 0)
    latent = (total - total.mean()) / total.std() + 0.4 * random.normal(size=samples)
    return X, LINKS[link](latent, random)


def graded_classes(samples, random):
    """Four independent markers rise by a step from each of three classes to the next."""
    y = np.arange(samples) % 3
    X = random.normal(size=(samples, FEATURES))
    X[:, :4] += 1.2 * y[:, None]
    return X, y


ADDITIVE = {
    "graded classes": (graded_classes, "auto"),
    "graded classes, as ordinal": (graded_classes, "ordinal"),
    **{link: (partial(through_a_link, link), "auto") for link in LINKS},
    "four stages, as ordinal": (partial(through_a_link, "four stages"), "ordinal"),
    **{
        f"{link}, {markers} markers": (partial(through_a_link, link, markers=markers), "auto")
        for link, markers in [
            ("floor", "curved"),
            ("floor", "correlated"),
            ("sigmoid", "curved and correlated"),
            ("two classes", "curved and correlated"),
            ("floor", "two-level"),
            ("floor, then more noise", "two-level"),
        ]
    },
}


def additive(options):
    columns = [f"{samples}: {what}" for samples in options.samples for what in ("a product", "named")]
    header(f"Effects that only add up: runs of {options.runs}", ["outcome", *columns])
    for name, (make, task) in ADDITIVE.items():
        counts = []
        for samples in options.samples:
            with_product = named = 0
            for run in range(options.runs):
                X, y = make(samples, np.random.default_rng([options.seed, samples, run]))
                selector = MarkerSelector(task=task, random_state=run, n_jobs=1).fit(X, y)
                with_product += any(len(term.inputs) > 1 for term in selector.terms_)
                named += bool(selector.interactions_)
            counts += [with_product, named]
        row(name, *counts)


def _xor(seed):
    X, y, true = make_problem("xor", random_state=seed)
    return X, y, true.reshape(2, 2)


def _noda(samples, seed):
    X, y, true = make_noda(samples, random_state=seed)
    return X, y, true.reshape(4, 3)


def _last_pair(make, seed):
    X, y, true = make(random_state=seed)
    return X, y, [true[-2:]]


def _pair_through_a_link(link, seed):
    """A marker alone and a pair, of which one member also acts alone."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(400, FEATURES))
    latent = 0.5 * (X[:, 0] + X[:, 1] + X[:, 1] * X[:, 2]) + 0.4 * random.normal(size=len(X))
    return X, LINKS[link](latent, random), [[1, 2]]


def _public(name, outcome, seed):
    """A public table with its columns shuffled."""
    about = json.loads((DATA / "tables/index.json").read_text(encoding="utf-8"))[name]
    table = pd.read_csv(DATA / "tables" / about["file"], sep=about["sep"], index_col=about["id_column"])
    outcome = outcome or about["outcome"]
    table = table.dropna(subset=outcome)
    X = table.loc[:, about["features"]["first"] : about["features"]["last"]].sample(frac=1, axis=1, random_state=seed)
    return X, table[outcome], [X.columns.get_indexer(members) for members in about["true_interactions"]]


REAL = {
    "xor, 1,000 × 500": _xor,
    "Noda's triples, 1,000 × 1,000": partial(_noda, 1000),
    "Noda's triples, 9,000 × 1,000": partial(_noda, 9000),
    "the demo's pair, 300 × 200": partial(_last_pair, make_cohort),
    "many-classes, 600 × 1,000": partial(_last_pair, partial(make_problem, "many-classes")),
    **{
        f"a pair through a link: {link}": partial(_pair_through_a_link, link)
        for link in ("floor", "two classes", "four stages", "censored times")
    },
    **{name: partial(_public, name, None) for name in ("gametes-2way-1000", "gametes-3way", "gametes-het50")},
    "qtl-glucosinolate": partial(_public, "qtl-glucosinolate", "log_3.Butenyl"),
}


def real(options):
    header(f"Real interactions, {options.seeds} seeds each", ["problem", "true sets", "named", "other sets named"])
    for name, make in REAL.items():
        counts = np.zeros(3, dtype=int)
        for seed in range(options.seeds):
            X, y, true = make(seed)
            true = [set(members) for members in true]
            named = [set(members) for members in MarkerSelector(random_state=seed, n_jobs=1).fit(X, y).interactions_]
            # A pair within a true triple acts together too.
            others = [members for members in named if not any(members <= one for one in true)]
            counts += len(true), sum(members in named for members in true), len(others)
        row(name, *counts)


def main():
    sections = {"additive": additive, "real": real}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--runs", type=int, default=50, help="for each additive problem and size")
    parser.add_argument("--samples", type=int, nargs="+", default=[200, 400])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--seeds", type=int, default=10, help="for each real interaction")
    options = parser.parse_args()
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
