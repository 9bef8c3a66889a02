"""How often `predict` refuses ordinary new samples, and how often it lets another scale pass.

python benchmarks/off_scale.py

Each public cohort is halved by subject, three times. A study of either half then predicts the other.
"""

import numpy as np
import pandas as pd
from common import CANCERSEEK, DATA, header, row
from sklearn.model_selection import StratifiedGroupKFold

from markersift import Cohort, InputError, read, run_study

COVID = DATA / "stabl-covid"
METABOLITES = {"target": "Class", "features": r"^M\d+$"}
COHORTS = {
    "arcene": (DATA / "arcene/arcene.mat", {"target": "Y"}),
    "prostate-ge": (DATA / "skfeature/Prostate-GE.mat", {"target": "Y"}),
    "prostate-seldi": (DATA / "prostate-seldi/matrix.csv", {"target": "type", "groups": "pair"}),
    "cancerseek": (CANCERSEEK, {"target": "Tumor type", "classes": ["Pancreas", "Normal"], "features": "/ml"}),
    "pancreas-urine": (DATA / "pancreas-urine/Debernardi et al 2020 data.csv", {"target": "diagnosis"}),
    "ovarian": (DATA / "ovarian-srm/matrix.csv", {"target": "Condition"}),
    "mice": (DATA / "mice-protein/Data_Cortex_Nuclear.csv", {"target": "Genotype", "groups": "MouseID:(.+)_"}),
    "covid": (COVID / "Proteomics.csv", {"samples": COVID / "Mild&ModVsSevere.csv", "target": "Mild&ModVsSevere"}),
    "mtbls404": (DATA / "cimcb/MTBLS404.xlsx", METABOLITES),
    "mtbls92": (DATA / "cimcb/MTBLS92.xlsx", METABOLITES),
}
CHANGES = {
    "× 10": lambda X: X * 10,
    "× 1,000": lambda X: X * 1000,
    "÷ 1,000": lambda X: X / 1000,
    "log₂": lambda X: np.log2(X.where(X > 0)).mask(X == 0, 0),
}


def is_refused(model, X):
    try:
        model.predict(X)
    except InputError:
        return True
    return False


def halves(cohort):
    subjects = np.arange(len(cohort.X)) if cohort.groups is None else cohort.groups.to_numpy()
    for seed in range(3):
        for training, test in StratifiedGroupKFold(2, shuffle=True, random_state=seed).split(
            cohort.X, cohort.y, subjects
        ):
            yield Cohort(cohort.X.iloc[training], cohort.y.iloc[training], subjects[training]), cohort.X.iloc[test]


def trial(training, new):
    study = run_study(training, folds=2, repeats=1, n_jobs=1)
    if not study.selected:  # An empty panel cannot raise an alarm, and must not flatter the count.
        study = run_study(training, select=5, folds=2, repeats=1, n_jobs=1)
    marked = study.model.predict(new, allow_off_scale=True).get("warning", pd.Series()).astype(bool).sum()
    caught = {name: is_refused(study.model, change(new)) for name, change in CHANGES.items()}
    return {"halves": 1, "refused": is_refused(study.model, new), "samples": len(new), "marked": marked, **caught}


if __name__ == "__main__":
    header("Held-out halves", ["cohort", "halves", "refused", "samples", "marked", *CHANGES])
    totals = 0
    for name, (path, options) in COHORTS.items():
        counts = pd.DataFrame(trial(*split) for split in halves(read(path, **options))).sum().astype(int)
        totals += counts
        row(name, *counts)
    row("all", *totals)
