"""Stored studies, which a change that only moves code must repeat bit for bit.

Sums differ between processors and library releases, so the studies are compared only where they were stored.
`python tests/test_golden.py` stores them afresh: do that before moving code. When results change on purpose, delete
this file and tests/golden.
"""

import hashlib
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from markersift import AuxiliaryWeightSelector, Cohort, LassoPathSelector, read, run_study
from markersift.datasets import make_cohort, make_problem, make_spectra

STORED = Path(__file__).parent / "golden"


def noise(rows, columns, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("m")


def two_classes():
    X, y, _ = make_cohort(300, 30, random_state=2)
    validation = Cohort(X[240:], y[240:])
    return Cohort(X[:240], y[:240]), {"validation": validation, "permutations": 1}


def many_classes():
    X = noise(150, 25, 1)
    y = X[["m0", "m1", "m2", "m3"]].idxmax(axis=1).str.replace("m", "type ")
    X = X + np.linspace(20, 23, 25)
    return Cohort(X.mask(X < 19.5), y), {}


def a_number():
    X = noise(200, 20, 2)
    y = 2 * X["m0"] * X["m1"] - X["m2"] + noise(200, 1, 3)["m0"]
    return Cohort(X[:160], y[:160]), {"validation": Cohort(X[160:], y[160:])}


def groups():
    subjects = np.arange(40).repeat(3)
    X = noise(40, 30, 4).iloc[subjects].reset_index(drop=True) + 0.3 * noise(120, 30, 5)
    X["m0"] += 2.0 * (subjects % 2)
    return Cohort(np.exp(X), pd.Series(subjects % 2), pd.Series(subjects)), {"permutations": 1}


def spectra():
    with tempfile.TemporaryDirectory() as folder:
        make_spectra(120, 6000, 15, random_state=1).write(folder)
        return read(folder, target="folder"), {}


def lasso_path():
    X, y, _ = make_problem("xor", n_samples=120, n_features=6, random_state=0)
    return Cohort(pd.DataFrame(X), pd.Series(y)), {"method": LassoPathSelector(2, max_steps=40, alphas=3)}


def auxiliary_weights():
    X = noise(100, 6, 6)
    return Cohort(X, X["m0"] - X["m3"]), {"method": AuxiliaryWeightSelector(2, n_epochs=15)}


STUDIES = [two_classes, many_classes, a_number, groups, spectra, lasso_path, auxiliary_weights]


def digest(values):
    return hashlib.sha256(np.ascontiguousarray(values, dtype=float).tobytes()).hexdigest()[:16]


def machine():
    """What the last bits of a result depend on."""
    matrix = np.random.default_rng(0).normal(size=(40, 40))
    tensor = torch.as_tensor(matrix).float()
    return {
        "libraries": [version(name) for name in ("numpy", "scipy", "scikit-learn", "torch")],
        "processor": torch.backends.cpu.get_cpu_capability(),
        "arithmetic": [digest(np.exp(matrix) @ matrix), digest((tensor.sigmoid() @ tensor).numpy())],
    }


def results_of(make):
    cohort, settings = make()
    study = run_study(cohort, folds=3, repeats=1, n_jobs=1, **settings)
    numbers = study.markers[["rank", "frequency", "q_value", "importance", "effect"]]
    results = {
        "selected": study.selected,
        "interactions": study.interactions,
        "scores": study.scores,
        "baselines": study.baselines,
        "validation": study.validation and study.validation.scores,
        "permutations": study.permutations,
        "stability": study.stability,
        "by size": study.by_size["value"].tolist(),
        "preparation": study.preparation,
        "held out": digest(study.held_out),
        "markers": digest(numbers.fillna(-1)),
        "model": digest(study.model.outputs(cohort.X)),
    }
    return json.loads(json.dumps(results))


@pytest.mark.parametrize("make", STUDIES)
def test_a_stored_study_repeats_bit_for_bit(make):
    if json.loads((STORED / "machine.json").read_text()) != machine():
        pytest.skip("The studies were stored on another processor, or with other libraries.")
    assert results_of(make) == json.loads((STORED / f"{make.__name__}.json").read_text())


if __name__ == "__main__":
    (STORED / "machine.json").write_text(json.dumps(machine()) + "\n")
    for make in STUDIES:
        lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in results_of(make).items()]
        (STORED / f"{make.__name__}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
