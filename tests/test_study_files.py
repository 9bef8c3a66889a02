"""The commands `demo`, `run` and `predict`, and the files that they write."""

import json
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

from markersift import AuxiliaryWeightSelector, Cohort, InputError, LassoPathSelector, load_model, run_study, save_study
from markersift.datasets import make_cohort
from markersift.report.saving import RESULTS

NAMES = ["<b>bold</b>", "$x^$", "=1+1", '_" id="a', "plain"]
STORED = Path(__file__).parent / "models"
QUICK = ("--folds", 3, "--repeats", 1, "--jobs", 1)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts, self.drawn = [], [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        (self.drawn if self.tags[-1:] == ["text"] else self.texts).append(data.strip())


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


def test_the_demo_finds_its_pair(command, tmp_path):
    status, output, _ = command("demo", "--out", tmp_path)
    summary, (X, _, true) = json.loads((tmp_path / "summary.json").read_text()), make_cohort(random_state=2)
    assert (status, sorted(path.name for path in tmp_path.iterdir())) == (0, sorted(RESULTS))
    assert set(summary["selected"]) >= set(X.columns[true])
    assert set(summary["interactions"][0]["features"]) == set(X.columns[true[3:]])
    assert (summary["n_samples"], summary["n_features"], summary["score"]["metric"]) == (300, 200, "AUC")
    assert 0.8 < summary["score"]["low"] < summary["score"]["value"] < summary["score"]["high"]
    assert summary["answer"][0] in output
    assert (tmp_path / "figures/interaction-1.pdf").read_bytes().startswith(b"%PDF")


def test_names_stay_text_and_the_page_loads_nothing(saved):
    page = Page(saved[2] / "report.html")
    assert not {"b", "i", "u", "script", "link", "img"} & set(page.tags)
    assert set(NAMES) <= set(page.texts) & set(page.drawn)
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name.endswith(("href", "src")))
    identifiers = [value for name, value in page.attributes if name == "id"]
    assert len(identifiers) == len(set(identifiers))
    assert page.tags.count("svg") == len(list((saved[2] / "figures").glob("*.svg"))) >= 10
    assert "'=1+1" in pd.read_csv(saved[2] / "markers.csv")["feature"].tolist()
    predictions = pd.read_csv(saved[2] / "predictions.csv")
    assert (predictions["sample"][0], set(predictions["observed"])) == ("'@s0", {"<i>", "'=A1"})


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


@pytest.mark.parametrize(
    ("method", "figures"), [(LassoPathSelector(max_steps=60, alphas=3), 3), (AuxiliaryWeightSelector(n_epochs=40), 2)]
)
def test_the_papers_methods_bring_their_own_plots(tmp_path, method, figures):
    X = awkward_cohort().X
    save_study(run_study(Cohort(X, X["plain"] + X["=1+1"]), method, folds=2, repeats=1, n_jobs=1), tmp_path)
    assert len(list(tmp_path.glob("figures/method-*.svg"))) == figures


def test_a_killed_run_continues_and_results_are_never_overwritten_unasked(command, tmp_path):
    X, y, _ = make_cohort(100, 10, 0)
    X.assign(y=y).to_csv(tmp_path / "a.csv")
    arguments = ["run", tmp_path / "a.csv", "--target", "y", *QUICK, "--out"]
    out = tmp_path / "killed"
    with subprocess.Popen(
        [sys.executable, "-m", "markersift", *map(str, arguments), out], stderr=subprocess.DEVNULL
    ) as run:
        while run.poll() is None and not list(out.glob(".unfinished/*[0-9].npz")):
            time.sleep(0.02)
        run.kill()
    assert [path.name for path in out.iterdir()] == [".unfinished"]
    assert "Continued from" in command(*arguments, out)[2]
    assert command(*arguments, tmp_path / "whole")[0] == 0
    for name in "markers.csv", "predictions.csv", "model.safetensors":
        assert (out / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()

    (out / "notes.txt").write_text("mine")
    status, _, messages = command(*arguments, out, "--select", 1)
    assert (status, "--overwrite" in messages) == (2, True)
    assert command(*arguments, out, "--select", 1, "--overwrite")[0] == 0
    assert (len(load_model(out).features), (out / "notes.txt").read_text()) == (1, "mine")
