"""Noda's experiment at full size: python benchmarks/noda.py [--threads N] [--figures DIR].

With --wide, both papers' selectors on tables of 200 × 10,000.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from common import header, processor_timed, row
from scipy.stats import ttest_ind

from markersift import AuxiliaryWeightSelector, LassoPathSelector
from markersift.datasets import make_noda, make_problem
from markersift.network.losses import cross_entropy, predicted_classes
from markersift.network.model import Networks
from markersift.network.optimisers import Adam
from markersift.network.penalties import L1
from markersift.network.runtime import computing
from markersift.network.training import Samples, Schedule, train
from markersift.report import plot_accuracy, plot_auxiliary_weights

TRAINING = 27_000
SEEDS = range(212, 217)
EARLY_EPOCHS = [10, 20, 30]


def lasso_alone(X, y, X_test, y_test):
    """First-layer L2 norms after 30 epochs. The test set picks among three strengths, which favours this peer."""
    strengths = torch.tensor([1e-4, 3e-4, 1e-3])
    targets = torch.tensor(y, dtype=torch.float32).expand(3, 1, -1)
    samples = Samples(torch.from_numpy(X), targets, torch.full_like(targets, 1 / len(y)))
    start = Networks.random((X.shape[1], 128, 64, 1), "relu", [0, 0, 0], torch.device("cpu"), 0.1)
    schedule = Schedule(30 * 34, 800, exact_zeros=False)
    networks = train(start, samples, cross_entropy, Adam(0.002), schedule, [L1(strengths)]).networks
    accuracy = (predicted_classes(networks.forward(torch.from_numpy(X_test)).outputs).numpy() == y_test).mean(1)
    return networks.layers[0].weight[accuracy.argmax()].norm(dim=0).numpy(), accuracy.max()


def early_scores(history, side):
    """The first scout's accuracy on the "training" or "validation" samples, at each of the early epochs."""
    scores = history.set_index("epoch").loc[EARLY_EPOCHS, f"{side}_score"]
    return ", ".join(f"{score:.3f}" for score in scores)


def experiment(options):
    columns = ["seed", "method", "true in the top 12", "test accuracy", "rounds", "processor seconds"]
    header("Noda's problem", [*columns, f"test, epochs {EARLY_EPOCHS}", "training"])
    for seed in SEEDS:
        X, y, true = make_noda(30_000, random_state=seed)
        (X, X_test), (y, y_test) = np.split(X, [TRAINING]), np.split(y, [TRAINING])

        def found(scores, true=true):
            return np.isin(np.argsort(-scores)[:12], true).sum()

        row(seed, "t-test", found(abs(ttest_ind(X[y == 0], X[y == 1]).statistic)), "", "", "", "", "")
        with computing(options.threads):
            (norms, accuracy), seconds = processor_timed(lasso_alone, X, y, X_test, y_test)
        row(seed, "LASSO alone", found(norms), accuracy, "", round(seconds), "", "")
        for name, invalidator in ("auxiliary weights", False), ("with the invalidator", True):
            selector = AuxiliaryWeightSelector(invalidator=invalidator, random_state=0, n_jobs=options.threads)
            _, seconds = processor_timed(selector.fit, X, y, X_val=X_test, y_val=y_test)
            last = selector.history_.iloc[-1]
            early = [early_scores(selector.history_, side) for side in ("validation", "training")]
            row(seed, name, found(-selector.ranking_), last["validation_score"], last["round"], round(seconds), *early)
            if options.figures:
                options.figures.mkdir(parents=True, exist_ok=True)
                for plot in plot_accuracy, plot_auxiliary_weights:
                    plot(selector).savefig(options.figures / f"{plot.__name__} {seed} {name}.png")


def wide(options):
    header("200 × 10,000", ["problem", "selector", "true", "in the top 24", "selected", "processor seconds"])
    for kind in "linear", "correlated", "friedman", "xor":
        X, y, true = make_problem(kind, 200, 10_000, random_state=301)
        for method in LassoPathSelector, AuxiliaryWeightSelector:
            selector, seconds = processor_timed(method(random_state=0, n_jobs=options.threads).fit, X, y)
            found = (selector.ranking_[true] <= 24).sum()
            row(kind, method.__name__, len(true), found, selector.n_selected_, f"{seconds:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--figures", type=Path)
    parser.add_argument("--wide", action="store_true")
    options = parser.parse_args()
    section = wide if options.wide else experiment
    section(options)


if __name__ == "__main__":
    main()
