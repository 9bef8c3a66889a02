"""False discoveries and power of MarkerSelector at fdr=0.1: a section of the scoreboard."""

import numpy as np
from common import header, row

from markersift import MarkerSelector
from markersift.datasets import make_problem

NONE = np.array([], dtype=int)


def _noise(kind, random):
    X, y, groups = random.normal(size=(160, 400)), random.permutation(160) % 2, None
    if kind == "correlated at 0.7":
        X = 0.3**0.5 * X + 0.7**0.5 * random.normal(size=(160, 20)).repeat(20, 1)
    elif kind == "skewed, zero-heavy, 15% cases":
        X, y = np.exp(2 * X) * (random.random(X.shape) < random.uniform(0.03, 1, 400)), random.permutation(160) < 24
    elif kind == "40 subjects of unequal size":
        groups = np.r_[np.arange(40), random.integers(20, size=120)]
        X, y = 0.3 * X + random.normal(size=(40, 400))[groups], groups % 2
    elif kind == "heavy-tailed regression, 20% missing":
        X, y = np.where(random.random(X.shape) < 0.2, np.nan, X), random.standard_t(2, 160)
    return X, y, groups, NONE


def _shifted(markers, shift, random):
    y, X = np.arange(100) % 2, random.normal(size=(100, 500))
    X[:, :markers] += shift * y[:, None]
    return X, y, None, np.arange(markers)


def _problem(kind, samples, features, random):
    X, y, true = make_problem(kind, samples, features, random.integers(2**31))
    return X, y, None, true


NOISES = (
    "independent",
    "correlated at 0.7",
    "skewed, zero-heavy, 15% cases",
    "40 subjects of unequal size",
    "heavy-tailed regression, 20% missing",
)
CASES = {f"noise: {kind}": (_noise, kind) for kind in NOISES} | {
    "linear, 500 × 2,000": (_problem, "linear", 500, 2000),
    "two markers shifted by 1.3, 100 × 500": (_shifted, 2, 1.3),
    "ten markers shifted by 1, 100 × 500": (_shifted, 10, 1.0),
    "xor, 500 × 200": (_problem, "xor", 500, 200),
    "friedman, 400 × 200": (_problem, "friedman", 400, 200),
    "correlated, 500 × 200": (_problem, "correlated", 500, 200),
}


def error_rates(options):
    header(f"Error control, {options.runs} runs each", ["problem", "false share", "counting stand-ins too", "power"])
    for name, (make, *arguments) in CASES.items():
        results = []
        for run in range(options.runs):
            X, y, groups, true = make(*arguments, np.random.default_rng([2027, run]))
            chosen = MarkerSelector(random_state=run, n_jobs=1).fit(X, y, groups).get_support(indices=True)
            family = 10 if name.startswith("correlated") else 1
            unrelated, untrue = ~np.isin(chosen // family, true // family), ~np.isin(chosen, true)
            results.append([*(mask.sum() / max(len(chosen), 1) for mask in (unrelated, untrue)), (~untrue).sum()])
        mean, error = np.mean(results, 0), np.std(results, 0) / options.runs**0.5
        row(name, f"{mean[0]:.3f} ± {error[0]:.3f}", mean[1], mean[2] / len(true) if len(true) else "")
