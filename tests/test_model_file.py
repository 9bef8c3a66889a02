"""The saved model's file, in every released format."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from markersift import Cohort, InputError, load_model, run_study, save_study
from markersift.model.file_format import read_state, write_state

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
    assert "not on the scale" in study.model.doubts(cohort.X + 100)[0]


@pytest.mark.parametrize("name", ["format-1-table", "format-1-number", "format-2-table"])
def test_a_stored_model_still_gives_its_predictions_and_does_so_once_saved_again(name, tmp_path):
    stored = pd.read_csv(STORED / f"{name}.csv").fillna({"warning": ""})
    load_model(STORED / f"{name}.safetensors").save(tmp_path / "again")
    for path in STORED / f"{name}.safetensors", tmp_path / "again":
        model = load_model(path)
        predicted = model.predict(stored)
        pd.testing.assert_frame_equal(predicted, stored[predicted.columns], check_dtype=False, rtol=1e-9)
        with pytest.raises(InputError, match="not on the scale"):
            model.predict(stored[model.features] * 1e6)


def test_no_changed_byte_goes_unnoticed(tmp_path):
    whole = (STORED / "format-2-table.safetensors").read_bytes()
    random = np.random.default_rng(0)
    for position in random.choice(len(whole), 300, replace=False):
        damaged = bytearray(whole)
        damaged[position] ^= 1 << random.integers(8)
        (tmp_path / "m").write_bytes(damaged)
        with pytest.raises(InputError):
            load_model(tmp_path / "m")
    for length in 0, 7, 100, len(whole) - 1:
        (tmp_path / "m").write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            load_model(tmp_path / "m")


@pytest.mark.parametrize(
    ("array", "change"),
    [
        ("weights.0", lambda values: values * np.nan),
        ("rules.spread", lambda values: values * 0),
        ("rules.centre", lambda values: values[:1]),
        ("shares", lambda values: values * 3),
        ("biases.0", lambda values: values + 1e300),
    ],
)
def test_a_damaged_model_of_format_1_is_refused(tmp_path, array, change):
    with safe_open(STORED / "format-1-table.safetensors", "np") as file:
        metadata = file.metadata()
    arrays = load_file(STORED / "format-1-table.safetensors")
    save_file(arrays | {array: change(arrays[array])}, tmp_path / "m", metadata)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m")


def test_a_part_from_a_later_release_asks_for_an_upgrade(tmp_path):
    state, _ = read_state(STORED / "format-2-table.safetensors")
    state["tables"][0]["steps"].append({"step": "a later step", "state": {}})
    write_state(state, tmp_path / "m")
    with pytest.raises(InputError, match=r"a later step.*Upgrade"):
        load_model(tmp_path / "m")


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
