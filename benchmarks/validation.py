"""Whether a study's scores can be believed: python benchmarks/validation.py [chance] [coverage]."""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import header, row
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.metrics import r2_score, roc_auc_score

from markersift import Cohort, run_study
from markersift.datasets import make_cohort
from markersift.study.baselines import BASELINES


def chance():
    header("Shuffled labels, 20 runs", ["table", "mean AUC", "its standard error", "intervals above 0.5"])
    for name, method, copies in (
        ("default method", "auto", 1),
        ("default method", "auto", 3),
        ("F test's best 5", SelectKBest(k=5), 3),
    ):
        scores = []
        for run in range(20):
            X, y, _ = make_cohort(60, 100, run)
            random, subjects = np.random.default_rng(run), np.arange(60).repeat(copies)
            X = X.iloc[subjects].reset_index(drop=True) * random.lognormal(0, 0.2, (len(subjects), 100))
            cohort = Cohort(X, pd.Series(random.permutation(y)[subjects]), pd.Series(subjects))
            scores.append(run_study(cohort, method, repeats=1, random_state=run, n_jobs=1).score)
        values, lows, _ = np.transpose(scores)
        row(f"{name}, {copies} a subject", values.mean(), values.std(ddof=1) / 20**0.5, (lows > 0.5).sum())


def _simulate(subjects, copies, is_regression, random):
    hidden = random.normal(size=(subjects, 20))
    signal, groups = hidden[:, :3].sum(1) + 1.5 * random.normal(size=subjects), np.arange(subjects).repeat(copies)
    X = pd.DataFrame(hidden[groups] + 0.3 * random.normal(size=(len(groups), 20))).add_prefix("m")
    return Cohort(X, pd.Series((signal if is_regression else (signal > 0).astype(int))[groups]), pd.Series(groups))


def coverage():
    """The truth is the final model's score on 20,000 new subjects."""
    header("95% intervals, F test's best 3 of 20, 60 subjects", ["outcome", "runs", "cover the truth", "mean bias"])
    cases = ("classes", 100, 1, False), ("classes, 3 a subject", 50, 3, False), ("a number", 50, 1, True)
    for name, runs, copies, is_regression in cases:
        covered, bias = [], []
        for run in range(runs):
            random = np.random.default_rng([copies, is_regression, run])
            cohort, new = _simulate(60, copies, is_regression, random), _simulate(20_000, 1, is_regression, random)
            method = SelectKBest(f_regression if is_regression else f_classif, k=3)
            study = run_study(cohort, method, repeats=2, random_state=run, n_jobs=1)
            truth = (r2_score if is_regression else roc_auc_score)(
                new.y, study.model.outputs(new.X, allow_off_scale=True)[:, -1]
            )
            covered.append(study.score.low <= truth <= study.score.high)
            bias.append(study.score.value - truth)
        row(name, runs, float(np.mean(covered)), float(np.mean(bias)))


if __name__ == "__main__":
    # The baselines play no part in these scores, so a cheap one takes the place of all three.
    with patch.dict(BASELINES, {task: dict.fromkeys(named, named["F test"]) for task, named in BASELINES.items()}):
        for section in sys.argv[1:] or ["chance", "coverage"]:
            globals()[section]()
