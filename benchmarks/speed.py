"""Speed and memory of MarkerSelector on two threads: sections of the scoreboard."""

import json
import sys

from common import ROOT, first_release, header, peak_memory, row, run_with, timed

from markersift import MarkerSelector
from markersift.datasets import make_noda

SHAPES = (1000, 1000), (1000, 10_000), (1000, 100_000), (27_000, 1000), (270_000, 1000)


def _fit(X, y):
    return timed(MarkerSelector(12, random_state=0, n_jobs=2).fit, X, y)


def _warm_up():
    _fit(*make_noda(300, 30, 0)[:2])


def speed(options):
    from lightgbm import LGBMClassifier

    _warm_up()
    header("Seconds on Noda's 27,000 × 1,000", ["seed", "LightGBM, defaults", "ranking", "ratio"])
    for seed in range(401, 411):
        X, y, _ = make_noda(random_state=seed)
        peer = timed(LGBMClassifier(n_jobs=2, verbose=-1).fit, X, y)[1]
        ranking = _fit(X, y)[1]
        row(seed, peer, ranking, ranking / peer)


def _measure(samples, features):
    """Seconds, the peak memory beyond the imports over the data's own, and the true features on top."""
    _warm_up()
    imports = peak_memory()
    X, y, true = make_noda(samples, features, 301)
    selector, seconds = _fit(X, y)
    return seconds, (peak_memory() - imports) * 1e9 / X.nbytes, int((selector.ranking_[true] <= 12).sum())


def scale(options):
    columns = ["shape", "seconds", "memory ÷ the data", "true in the top 12", "0.1.0: seconds", "its top 12", "ratio"]
    header("Scale, on Noda's problem, each fit in a process of its own", columns)
    with first_release() as first:
        for shape in SHAPES:
            now, then = (json.loads(run_with(source, __file__, *shape)[0]) for source in (ROOT, first))
            row("{:,} × {:,}".format(*shape), *now, then[0], then[2], now[0] / then[0])


if __name__ == "__main__":
    print(json.dumps(_measure(*map(int, sys.argv[1:]))))
