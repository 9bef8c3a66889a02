"""Whether a study's scores can be believed: python benchmarks/validation.py [chance] [coverage] [weak]."""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import header, row
from scipy.special import logit
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.metrics import r2_score, roc_auc_score

from markersift import Cohort, run_study
from markersift.datasets import make_cohort
from markersift.study.baselines import BASELINES

RUNS = 100


def chance():
    columns = ["samples a subject", "mean AUC", "its standard error", "intervals above 0.5", "with a panel"]
    header(f"Shuffled labels, 60 subjects × 100 features, {RUNS} runs", columns)
    for copies in 1, 3:
        studies = []
        for run in range(RUNS):
            X, y, _ = make_cohort(60, 100, run)
            random, subjects = np.random.default_rng(run), np.arange(60).repeat(copies)
            X = X.iloc[subjects].reset_index(drop=True) * random.lognormal(0, 0.2, (len(subjects), 100))
            cohort = Cohort(X, pd.Series(random.permutation(y)[subjects]), pd.Series(subjects))
            studies.append(run_study(cohort, repeats=2, random_state=run, n_jobs=1))
        values, lows, _ = np.transpose([study.score for study in studies])
        with_panel = sum(bool(study.selected) for study in studies)
        row(copies, values.mean(), values.std(ddof=1) / RUNS**0.5, (lows > 0.5).sum(), with_panel)


def _simulate(subjects, copies, is_regression, random):
    hidden = random.normal(size=(subjects, 20))
    signal, groups = hidden[:, :3].sum(1) + 1.5 * random.normal(size=subjects), np.arange(subjects).repeat(copies)
    X = pd.DataFrame(hidden[groups] + 0.3 * random.normal(size=(len(groups), 20))).add_prefix("m")
    return Cohort(X, pd.Series((signal if is_regression else (signal > 0).astype(int))[groups]), pd.Series(groups))


def coverage():
    """The truth is the final model's score on 20,000 new subjects."""
    header("95% intervals, three markers of 20, 60 subjects", ["outcome", "runs", "cover the truth", "mean bias"])
    for name, copies, is_regression in ("classes", 1, False), ("classes, 3 a subject", 3, False), ("a number", 1, True):
        covered, bias = [], []
        for run in range(RUNS):
            random = np.random.default_rng([copies, is_regression, run])
            cohort, new = _simulate(60, copies, is_regression, random), _simulate(20_000, 1, is_regression, random)
            study = run_study(cohort, repeats=2, random_state=run, n_jobs=1)
            truth = (r2_score if is_regression else roc_auc_score)(
                new.y, study.model.outputs(new.X, allow_off_scale=True)[:, -1]
            )
            covered.append(study.score.low <= truth <= study.score.high)
            bias.append(study.score.value - truth)
        row(name, RUNS, float(np.mean(covered)), float(np.mean(bias)))


def _shifted(samples, markers, shift, random):
    y = np.arange(samples) % 2
    X = random.normal(size=(samples, 200))
    X[:, :markers] += shift * y[:, None]
    return pd.DataFrame(X).add_prefix("m"), y


def weak():
    """The final model on 5,000 new samples, beside ridge regression on all features."""
    columns = ["markers", "AUC", "ridge", "median calibration slope", "median panel", "empty", "cover the truth"]
    header("Small shifts in 120 samples × 200 features, 40 runs", columns)
    for markers, shift in (60, 0.25), (5, 0.7), (3, 1.5):
        runs = []
        for run in range(40):
            random = np.random.default_rng([markers, run])
            (X, y), (new, truth) = (_shifted(samples, markers, shift, random) for samples in (120, 5000))
            study = run_study(Cohort(X, y), repeats=2, random_state=run, n_jobs=1)
            log_odds = logit(study.model.outputs(new, allow_off_scale=True)[:, 1:])
            ridge = RidgeClassifierCV(np.logspace(0, 5, 11)).fit(X, y).decision_function(new)
            slope = LogisticRegression(C=1e6).fit(log_odds, truth).coef_[0, 0] if study.selected else np.nan
            auc = roc_auc_score(truth, log_odds)
            runs.append([auc, roc_auc_score(truth, ridge), slope, len(study.selected), *study.score[1:]])
        aucs, ridges, slopes, sizes, lows, highs = np.transpose(runs)
        covered = float(np.mean((lows <= aucs) & (aucs <= highs)))
        medians = float(np.nanmedian(slopes)), int(np.median(sizes))
        row(f"{markers} shifted by {shift}", aucs.mean(), ridges.mean(), *medians, (sizes == 0).sum(), covered)


if __name__ == "__main__":
    # The baselines play no part in these scores, so a cheap one takes the place of all three.
    with patch.dict(BASELINES, {task: dict.fromkeys(named, named["F test"]) for task, named in BASELINES.items()}):
        for section in sys.argv[1:] or ["chance", "coverage", "weak"]:
            globals()[section]()
