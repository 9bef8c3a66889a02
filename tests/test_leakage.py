"""Nothing about held-out samples reaches a fold's models. A step that joins `STEPS` is tested here without more ado."""

import tempfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from markersift import Cohort, read
from markersift.audit.auditing import audit_cohort
from markersift.datasets import make_design, make_spectra
from markersift.model.file_format import read_state, write_state
from markersift.preprocess.pipeline import STEPS, Preparation, apply_step
from markersift.preprocess.step import Stage
from markersift.study.learning_curve import SHARES
from markersift.study.procedure.selection import Method
from markersift.study.resampling.jobs import Fold
from markersift.study.settings import StudySettings


def intensities():
    """Raw intensities with zeros below a detection limit, a feature seen in few samples, and the hidden signal."""
    scores = np.random.default_rng(0).normal(size=(90, 25))
    X = pd.DataFrame(np.exp(scores + np.linspace(0, 3, 25)[::-1])).add_prefix("m")
    X["m24"] = X["m24"].where(scores[:, 0] > 0.3)
    return X.mask(X < 0.7, 0), pd.Series(scores[:, 0] + scores[:, 1] / 2)


def classes():
    X, signal = intensities()
    return Cohort(X, pd.cut(signal, [-9, -0.4, 0.4, 9], labels=list("abc")), zeros_are_missing=True), {}


def a_number():
    return Cohort(*intensities()), {}


def covariates():
    X, signal = intensities()
    metadata = pd.DataFrame({"age": (50 + 5 * signal + X["m5"]).mask(X["m3"] > 40), "sex": ["f", "m"] * 45})
    return Cohort(X, signal > 0, metadata=metadata), {"covariates": ["age", "sex"]}


def a_metabolomics_run():
    """Two batches with drift, pooled QCs, a blank, uneven loading, a code and cells below the range."""
    table = make_design("drift", random_state=0).table
    features = table.columns[:200]
    table[features] = table[features].mul(np.random.default_rng(0).lognormal(0, 0.5, len(table)), axis=0)
    table = table.assign(batch=table["order"] > 80).astype({"f1": object})
    table.loc["blank"] = dict.fromkeys(features, 1.0) | {"f9": table["f9"].max(), "outcome": "blank", "batch": True}
    table.iloc[[2, 5, 9], 1] = "<LOD"
    table.iloc[[3, 13], 2] = -999
    table.iloc[20, 4] *= 1e6
    return read(table, target="outcome"), {"run_order": "order", "batch": "batch"}


def counts():
    random = np.random.default_rng(0)
    y = np.arange(80) % 2
    means = random.lognormal(-1, 2.5, 80) * random.lognormal(0, 0.7, (80, 1))
    means[:, 0] = 5 + 30 * y
    return Cohort(random.poisson(means * (random.random(means.shape) < np.r_[1, [0.6] * 79])), y), {}


def spectra():
    with tempfile.TemporaryDirectory() as folder:
        make_spectra(60, 4000, 12, random_state=1).write(folder)
        return read(folder, target="folder"), {"select": 3}


COHORTS = [classes, a_number, covariates, a_metabolomics_run, counts, spectra]


@cache
def audited(make):
    cohort, keywords = make()
    settings = StudySettings(**keywords)
    return audit_cohort(cohort, settings).data, Method.of(settings)


def spoilt(data, rows):
    """Other values and covariates in all of `rows` but the first, and other outcomes in all of them."""
    X = data.X.copy()
    X[rows[1:]] = 1000 * np.abs(X[rows[1:], ::-1])
    X[rows[1:], ::7] = np.nan
    covariates = data.design.covariates.copy()
    covariates[rows[1:]] = -1e6
    outcome = data.design.outcome
    values = outcome.values.copy()
    values[rows] = np.where(values[rows] == values.max(), values.min(), values.max())
    design = replace(data.design, outcome=replace(outcome, values=values), covariates=covariates)
    return replace(data, X=X, design=design)


def fold_of(data, held_out, method):
    """A study's whole way from the audited cohort to one fold's result."""
    return Fold(0, 3, 0, 0, shares=tuple(SHARES)).run_on(Preparation.fit(data, [Stage.READING])[1], held_out, method)


@pytest.mark.parametrize("make", COHORTS)
def test_a_held_out_samples_predictions_owe_nothing_to_its_outcome_or_to_the_other_held_out_samples(make):
    data, method = audited(make)
    held_out = np.arange(len(data.X)) % 4 == 1
    before = fold_of(data, held_out, method)
    after = fold_of(spoilt(data, np.flatnonzero(held_out)), held_out, method)
    assert len(before.panel)
    assert len(before.predictions) == (9 if make is covariates else 7)
    np.testing.assert_array_equal(before.panel, after.panel)
    np.testing.assert_array_equal(before.by_size[:, 0], after.by_size[:, 0])
    for model, predictions in before.predictions.items():
        np.testing.assert_array_equal(predictions[0], after.predictions[model][0])
        assert not np.array_equal(predictions[1:], after.predictions[model][1:])


@cache
def uses_of(kind):
    """Each fitted step of one kind among the cohorts, with the data that reached it."""
    uses = []
    for make in COHORTS:
        data = audited(make)[0]
        for step in Preparation.fit(data, list(Stage))[0].steps:
            if isinstance(step, kind):
                uses.append((step, data))
            data = apply_step(step, data)
    assert uses, f"No cohort here calls for {kind.__name__}. Add one to COHORTS."
    return uses


@pytest.mark.parametrize("kind", STEPS)
def test_a_step_treats_each_sample_as_if_it_had_come_alone(kind):
    for step, data in uses_of(kind):
        rows = np.arange(len(data.X))
        original = data.X.copy()
        together = apply_step(step, data).X
        np.testing.assert_array_equal(data.X, original)
        np.testing.assert_array_equal(apply_step(step, spoilt(data, rows)).X[0], together[0])
        np.testing.assert_allclose(apply_step(step, data.take(rows[-1:])).X[0], together[-1], rtol=1e-5)


@pytest.mark.parametrize("kind", [kind for kind in STEPS if kind.stage is Stage.READING])
def test_a_step_that_runs_before_the_folds_learns_nothing(kind):
    for step, data in uses_of(kind):
        np.testing.assert_equal(kind.fit(spoilt(data, np.arange(len(data.X)))).state(), step.state())


@pytest.mark.parametrize("kind", STEPS)
def test_a_step_gives_the_same_once_restricted_and_saved(kind, tmp_path):
    for step, data in uses_of(kind):
        whole = apply_step(step, data).X
        outputs = np.arange(whole.shape[1]) if kind.stage is Stage.READING else np.array([4, 0, 2])
        restricted, inputs = step.restrict(outputs)
        write_state({"steps": Preparation((restricted,)).state()}, tmp_path / "step")
        restored = Preparation.restore(read_state(tmp_path / "step")[0]["steps"])
        needed = data if data.bins else data.take_columns(inputs)
        np.testing.assert_allclose(restored.apply(needed).X, whole[:, outputs], rtol=1e-12)
