"""Cohorts as labs collect them: python benchmarks/designs.py [discoveries] [scores] [qcs] [--seeds N].

`markersift.datasets.make_design` makes the cohorts. Subjects and batches are left for the audit to find.
"""

from argparse import ArgumentParser

import numpy as np
import pandas as pd
from common import DATA, header, row
from scipy import stats

from markersift import rank_features, read, run_study
from markersift.audit.settings import DesignSettings
from markersift.datasets import DESIGNS, make_design
from markersift.preprocess.pipeline import Preparation, apply_step
from markersift.preprocess.steps.drift import CorrectDrift
from markersift.preprocess.steps.logarithm import TakeLogarithms
from markersift.study.training import TrainingCohort

RATE = 0.1
MARKERS = 5


def textbook(simulated):
    """The features that a linear model for each one finds, on its observed values, by Benjamini and Hochberg."""
    predictors = np.column_stack([simulated.ideal_y, np.ones(len(simulated.ideal_y)), simulated.nuisance])
    p_values = np.ones(simulated.ideal_X.shape[1])
    for position, column in enumerate(simulated.ideal_X.T):
        observed = ~np.isnan(column)
        if np.ptp(column[observed]):
            inverse = np.linalg.pinv(predictors[observed])
            residuals = column[observed] - predictors[observed] @ inverse @ column[observed]
            degrees_of_freedom = observed.sum() - np.linalg.matrix_rank(predictors[observed])
            standard_error = np.sqrt(residuals @ residuals / degrees_of_freedom * (inverse[0] @ inverse[0]))
            p_values[position] = 2 * stats.t.sf(abs(inverse[0] @ column[observed]) / standard_error, degrees_of_freedom)
    return set(simulated.table.columns[np.flatnonzero(stats.false_discovery_control(p_values) <= RATE)])


def discovered(simulated, seed):
    cohort = read(simulated.table, target="outcome")
    markers = rank_features(cohort, **simulated.settings, random_state=seed, n_jobs=1).markers
    return set(markers["feature"][markers["selected"]])


def with_error(values):
    return f"{np.mean(values):.3f} ± {stats.sem(values):.3f}"


def discoveries(seeds):
    header("Discoveries", ["design", "no marker: runs with any", "false share", "found of 5", "textbook", "ratio"])
    for kind in DESIGNS:
        alarms = [bool(discovered(make_design(kind, 0, seed), seed)) for seed in seeds]
        false_shares, found, ideal = [], [], []
        for seed in seeds:
            simulated = make_design(kind, MARKERS, 1000 + seed)
            chosen = discovered(simulated, seed)
            false_shares.append(len(chosen - set(simulated.true)) / max(len(chosen), 1))
            found.append(len(chosen & set(simulated.true)))
            ideal.append(len(textbook(simulated) & set(simulated.true)))
        powers = np.mean(found), np.mean(ideal), np.sum(found) / np.sum(ideal)
        row(kind, f"{np.mean(alarms):.2f}", with_error(false_shares), *(f"{one:.2f}" for one in powers))


def scores(seeds):
    header("Short studies with no marker", ["design", "score", "runs clearly above chance"])
    for kind in DESIGNS:
        intervals = []
        for seed in seeds:
            simulated = make_design(kind, 0, seed)
            cohort = read(simulated.table, target="outcome")
            study = run_study(cohort, **simulated.settings, folds=3, repeats=1, random_state=seed, n_jobs=1)
            intervals.append(study.score)
        above = sum(interval.low > study.outcome.chance for interval in intervals)
        row(kind, f"{study.metric} {with_error([interval.value for interval in intervals])}", above)


def qcs(_):
    """Every other QC is treated as a sample, so the curves never see it."""
    table = pd.read_csv(DATA / "tables/batch-man-qc.csv.gz", index_col="sample").rename(index=str)
    is_qc = table.pop("sample_type") == "QC"
    is_held_out = is_qc & (is_qc.cumsum() % 2 == 0)
    # The cohort has no outcome, and the correction uses none.
    labels = np.where(is_qc & ~is_held_out, "QC", np.where(np.arange(len(table)) % 2, "odd", "even"))
    cohort = read(table.assign(label=labels), target="label")
    data = TrainingCohort.of(cohort, DesignSettings(batch="batch", run_order="order", skip=["qc-filter"])).data
    header(f"{is_held_out.sum()} held-out QCs", ["after", "median RSD", "features under 30%"])
    for step in Preparation.fit(data)[0].steps:
        data = apply_step(step, data)
        if isinstance(step, TakeLogarithms | CorrectDrift):
            intensities = pd.DataFrame(np.exp2(data.X[is_held_out[cohort.X.index]]))
            spreads = intensities.std() / intensities.mean()
            row(step.name, f"{spreads.median():.1%}", f"{(spreads < 0.3).sum()} of {len(spreads)}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["discoveries", "scores", "qcs"])
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    for section in options.sections:
        globals()[section](range(options.seeds))
