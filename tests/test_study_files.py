"""The saved model, and the command `predict`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

from markersift import Cohort, InputError, load_model, run_study, save_study

NAMES = ["<b>bold</b>", "$x^$", "=1+1", '_" id="a', "plain"]
STORED = Path(__file__).parent / "models"


def awkward_cohort():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 5)), [f"@s{row}" for row in range(200)], NAMES)
    first, second, third, fourth, _ = X.to_numpy().T
    return Cohort(X, pd.Series(np.where(3 * first * second + 1.5 * (third + fourth) > 0, "<i>", "=A1"), name="<u>"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    cohort, folder = awkward_cohort(), tmp_path_factory.mktemp("study")
    study = run_study(cohort, folds=3, repeats=1, n_jobs=1)
    save_study(study, folder)
    return cohort, study, folder


def test_a_saved_model_predicts_exactly_as_before_from_its_panel_alone(saved, command, tmp_path):
    cohort, study, folder = saved
    panel = cohort.X[study.selected[::-1]].mask(cohort.X > 2.5)
    before = study.model.predict(cohort.X.mask(cohort.X > 2.5))
    assert study.model.predictor.kind == "network"
    pd.testing.assert_frame_equal(load_model(folder).predict(panel), before, check_exact=True)
    panel.T.to_csv(tmp_path / "new.csv")
    status, _, messages = command(
        "predict", folder / "model.safetensors", tmp_path / "new.csv", "--out", tmp_path / "p.csv"
    )
    assert (status, "missing values as in training" in messages) == (0, True)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv").iloc[:, 2:], before.iloc[:, 1:], atol=1e-12)
    assert "already exists" in command("predict", folder, tmp_path / "new.csv", "--out", tmp_path / "p.csv")[2]
    with pytest.raises(InputError, match=r"lacks 1 feature of the panel: '=1\+1'"):
        study.model.predict(cohort.X.drop(columns="=1+1"))
    assert "Are the units" in study.model.doubts(cohort.X + 100)[0]


def test_a_model_of_format_1_still_gives_its_predictions():
    stored = pd.read_csv(STORED / "format-1-table.csv")
    predicted = load_model(STORED / "format-1-table.safetensors").predict(stored)
    pd.testing.assert_frame_equal(predicted, stored[predicted.columns], check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (None, "not a markersift model"),
        ('{"format": 99, "written_by": "9.0"}', "Upgrade"),
        ('{"format": 1}', "corrupt"),
    ],
)
def test_other_files_are_not_taken_for_models(tmp_path, facts, cause):
    save_file({"a": np.ones(2)}, tmp_path / "m", facts and {"markersift": facts})
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "m")
