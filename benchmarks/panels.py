"""The scoreboard's section `cohorts`: each method's panel of ten on the real cohorts, and its seconds."""

from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from capping import Fitter, UnfinishedError
from cohorts import PANEL_SIZE, SET_ASIDE, class_cohorts, judged, load_cohorts, scaled_folds
from common import header, row
from peers import FAST, METHODS, WHOLE_METHODS

REWEIGHTINGS = 1000
"""Random weightings of the subjects (a Bayesian bootstrap). They give a standard error to within about 2%."""
NOISE = 2
"""A difference of fewer standard errors than this is counted as noise."""
NOTABLE = 0.02
"""A peer's lead in AUC that is listed even if it may be noise, since a small cohort can prove little."""
SIMULATED = "madelon"
"""It has no part in the means, so only the fast methods get it."""


class Result(NamedTuple):
    auc: float
    reweighted: np.ndarray
    seconds: float


def _weights(subjects):
    """A row of equal weights for the samples, then rows of random ones. A subject's samples share a weight."""
    codes, names = pd.factorize(subjects)
    random = np.random.default_rng(0).exponential(size=(REWEIGHTINGS, len(names)))
    return np.vstack([np.ones(len(names)), random])[:, codes]


def _aucs(y, chances, weights):
    """For each row of weights, the mean AUC of each class against the rest."""
    aucs = []
    for one in set(y):
        cases, others = weights[:, y == one], weights[:, y != one]
        gaps = chances[y == one, one][:, None] - chances[y != one, one]
        wins = np.heaviside(gaps, 0.5)
        aucs.append((cases @ wins * others).sum(axis=1) / cases.sum(axis=1) / others.sum(axis=1))
    return np.mean(aucs, axis=0)


def _measure(name, X, y, subjects, fitter, options):
    judge = joblib.Memory(options.keep, verbose=0).cache(judged)
    weights = _weights(subjects)
    aucs, seconds = [], []
    for training, test, scaled in scaled_folds(X, y, subjects, options.folds, options.repeats):
        fit = fitter.fit(name, scaled[training], y[training], subjects[training], PANEL_SIZE)
        seconds.append(fit.seconds)
        for chances in judge(scaled[:, fit.chosen], y, training, test):
            aucs.append(_aucs(y[test], chances, weights[:, test]))
    means = np.mean(aucs, axis=0)
    return Result(means[0], means[1:], np.mean(seconds))


def _lead(peer, own):
    """A peer's lead over markersift on one cohort, and its standard error."""
    return peer.auc - own.auc, np.std(peer.reweighted - own.reweighted)


def _finished(results):
    return [cohort for cohort, result in results.items() if isinstance(result, Result) and cohort != SIMULATED]


def _print_cells(title, results, data, show):
    header(title, ["cohort", "samples × features", *results])
    for cohort, (X, _, _) in data.items():
        cells = [results[name][cohort] for name in results]
        row(cohort, "{:,} × {:,}".format(*X.shape), *(show(one) if isinstance(one, Result) else one for one in cells))


def _print_means(title, results, among):
    """Each peer beside markersift, on the cohorts that both finished."""
    columns = ["peer", "cohorts", "its AUC", "markersift's", "its lead", "ahead, behind", "its seconds", "markersift's"]
    header(title, columns)
    own = results["markersift"]
    for name, peer in results.items():
        both = [cohort for cohort in _finished(peer) if cohort in _finished(own) and cohort in among]
        if name == "markersift" or not both:
            continue
        leads, errors = np.transpose([_lead(peer[cohort], own[cohort]) for cohort in both])
        row(
            name,
            len(both),
            *(np.mean([side[cohort].auc for cohort in both]) for side in (peer, own)),
            f"{leads.mean():+.3f} ± {pd.Series(leads).sem():.3f}",
            f"{np.sum(leads > NOISE * errors)}, {np.sum(leads < -NOISE * errors)}",
            *(f"{np.mean([side[cohort].seconds for cohort in both]):.3f}" for side in (peer, own)),
        )


def _print_losses(results, data):
    header("Where a peer is ahead of markersift", ["cohort", "peer", "its lead", "beyond noise"])
    for cohort in data:
        own = results["markersift"][cohort]
        for name in results:
            peer = results[name][cohort]
            if not (isinstance(peer, Result) and isinstance(own, Result)):
                continue
            lead, error = _lead(peer, own)
            if lead > min(NOTABLE, NOISE * error):
                row(cohort, name, f"{lead:.3f} ± {error:.3f}", "yes" if lead > NOISE * error else "no")


def cohorts(options):
    fitter = Fitter(options.cap, options.keep)
    data = dict(sorted(class_cohorts().items(), key=lambda item: item[1][0].shape[1]))
    data[SIMULATED] = load_cohorts()[SIMULATED]
    results = {name: {} for name in ["markersift", *(options.methods or WHOLE_METHODS)]}
    for name in results:
        for cohort, (X, y, subjects) in data.items():
            if cohort == SIMULATED and METHODS[name] not in FAST:
                results[name][cohort] = "not run"
                continue
            try:
                results[name][cohort] = _measure(name, X, y, subjects, fitter, options)
            except UnfinishedError as reason:
                results[name][cohort] = str(reason)
    _print_cells("Mean test AUC of a panel of ten", results, data, lambda result: result.auc)
    _print_cells("Processor seconds a fit", results, data, lambda result: f"{result.seconds:.2f}")
    _print_means("Means over the real cohorts", results, data)
    _print_means("Means over the cohorts that were set aside", results, SET_ASIDE)
    _print_losses(results, data)
