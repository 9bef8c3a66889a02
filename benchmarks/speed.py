"""Speed and memory of MarkerSelector on two threads: sections of the scoreboard."""

import torch
from common import afresh, header, peak_memory, row, timed

from markersift import MarkerSelector
from markersift.datasets import make_noda, make_problem
from markersift.methods.search.features import Features
from markersift.methods.search.pair_scan import scan_pairs
from markersift.network.runtime import computing
from markersift.network.standard_scores import standardised


def _fit(X, y, count=None):
    return timed(MarkerSelector(count, random_state=0, n_jobs=2).fit, X, y)


def speed(options):
    from lightgbm import LGBMClassifier

    _fit(*make_noda(300, 30, 0)[:2])
    X, y, _ = make_noda(random_state=201)
    header("Speed on Noda's 27,000 × 1,000", ["fit", "seconds", "ratio"])
    peer = timed(LGBMClassifier(n_jobs=2, verbose=-1).fit, X, y)[1]
    ranking, choosing = _fit(X, y, 12)[1], _fit(X, y)[1]
    row("LightGBM, defaults", peer, "")
    row("ranking", ranking, f"{ranking / peer:.2f} of LightGBM")
    row("choosing the set", choosing, f"{choosing / ranking:.2f} of ranking")
    with computing(2):
        table, features = torch.from_numpy(X), Features(X, torch.device("cpu"))
        residual = standardised(torch.as_tensor(y).float()[None])
        product = min(timed(torch.mm, table.T, table)[1] for _ in range(3))
        scan = min(timed(scan_pairs, features, residual, torch.arange(1000), 1000, 500, 500)[1] for _ in range(3))
    # Four forms of half of the pairs are two whole products.
    row("one pair scan", scan, f"{2 * product / scan:.2f} of the matrix product's {54 / product:.0f} GFLOP/s")
    row("a whole fit on xor, 200 × 10,000", _fit(*make_problem("xor", 200, 10_000, 201)[:2])[1], "")


def _measure(samples, features):
    X, y, true = make_noda(samples, features, 201)
    selector, seconds = _fit(X, y, 12)
    peak = peak_memory() * 1e9
    return seconds, peak / 1e9, peak / X.nbytes, (selector.ranking_[true] <= 12).sum(), selector.fully_paired_.sum()


def scale(options):
    columns = ["shape", "seconds", "peak GB", "÷ the data", "true in the top 12", "features paired with all"]
    header("Scale, on Noda's problem. The peak is the whole process's, imports and data included", columns)
    for shape in (1000, 1000), (1000, 10_000), (1000, 100_000), (27_000, 1000), (270_000, 1000):
        row("{:,} × {:,}".format(*shape), *afresh(_measure, *shape))
