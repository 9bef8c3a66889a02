"""Survival: python benchmarks/survival.py [cohorts] [errors]. `cohorts` needs scikit-survival."""

import sys
import time

import numpy as np
import pandas as pd
from cohorts import survival_cohorts
from common import header, row

from markersift import Cohort, MarkerSelector, run_study
from markersift.datasets.survival import censored_times


def _coxnet(X, y, design_folds):
    """The mean C and the processor seconds of scikit-survival's path, tuned on three inner folds."""
    from sklearn.model_selection import KFold
    from sklearn.preprocessing import StandardScaler
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.metrics import concordance_index_censored

    records = y[["event", "time"]].to_records(index=False)

    def concordance(rows, risk):
        return concordance_index_censored(records["event"][rows], records["time"][rows], risk)[0]

    start = time.process_time()
    scores = []
    for held_out in design_folds:
        Z = StandardScaler().fit(X[~held_out]).transform(X)
        training = np.flatnonzero(~held_out)
        path = CoxnetSurvivalAnalysis(l1_ratio=1, n_alphas=20, alpha_min_ratio=0.1).fit(Z[training], records[training])
        inner = np.zeros(len(path.alphas_))
        for fitted, tested in KFold(3, shuffle=True, random_state=0).split(training):
            model = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=path.alphas_).fit(
                Z[training[fitted]], records[training[fitted]]
            )
            risks = Z[training[tested]] @ model.coef_
            inner[: risks.shape[1]] += [concordance(training[tested], risk) for risk in risks.T]
        scores.append(concordance(held_out, Z[held_out] @ path.coef_[:, inner.argmax()]))
    return float(np.mean(scores)), time.process_time() - start


def cohorts():
    from markersift.design import Design
    from markersift.outcomes import outcome_of
    from markersift.study.resampling.jobs import UNSHUFFLED, Fold

    rows = {}
    for name, (X, y) in survival_cohorts().items():
        start = time.process_time()
        study = run_study(Cohort(X, y), repeats=2, n_jobs=1)
        seconds = time.process_time() - start
        design = Design.of(len(y), outcome=outcome_of(y))
        folds = [Fold(0, 5, UNSHUFFLED, split).held_out(design) for split in range(10)]
        peer, peer_seconds = _coxnet(X.fillna(X.median()).to_numpy(), y, folds)
        baselines = {baseline: one.score.value for baseline, one in study.baselines.items()}
        rows[name] = {"panel": study.score.value, "all features": study.all_features.value, **baselines, "Coxnet": peer}
        rows[name] |= {"panel's size": len(study.selected), "seconds": seconds, "Coxnet's": peer_seconds}
    table = pd.DataFrame(rows).T
    header("Mean held-out C-index", ["cohort", *table])
    for name, scores in [*table.iterrows(), ("mean", table.mean())]:
        row(name, *scores)


def errors():
    header("MarkerSelector on censored times", ["problem", "runs", "share of the runs"])
    for censored in 0.4, 0.85:
        selects = []
        for run in range(100):
            random = np.random.default_rng([1, run])
            y = censored_times(np.zeros(160), censored, random)
            selects.append(
                MarkerSelector(random_state=run, n_jobs=1).fit(random.normal(size=(160, 400)), y).n_selected_ > 0
            )
        row(f"noise, 160 × 400, {censored:.0%} censored: any selected", 100, float(np.mean(selects)))
    for effect in 0.3, 0.4, 0.5:
        finds = []
        for run in range(10):
            random = np.random.default_rng([2, run])
            X = random.normal(size=(600, 500))
            y = censored_times(effect * X[:, 0] * X[:, 1], 0.4, random)
            finds.append((0, 1) in MarkerSelector(random_state=run, n_jobs=1).fit(X, y).interactions_)
        row(f"a pair, log hazard {effect} × the product, 600 × 500, 40% censored: found", 10, float(np.mean(finds)))


if __name__ == "__main__":
    for section in sys.argv[1:] or ["cohorts", "errors"]:
        globals()[section]()
