"""A study's page, figures, words and summary."""

import json
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from markersift import AuxiliaryWeightSelector, Cohort, LassoPathSelector, load_model, run_study, save_study
from markersift.datasets import make_cohort

NAMES = ["<b>bold</b>", "$x^$", "=1+1", '_" id="a', "plain"]


class Page(HTMLParser):
    """A page's tags, its attributes, its text, the text inside its figures, and the cells of its tables' rows."""

    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.attributes = []
        self.texts = []
        self.drawn = []
        self.rows = []
        self.open_tag = None
        self.feed(path.read_text(encoding="utf-8"))
        self.prose = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.open_tag = tag
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.open_tag = None

    def handle_data(self, data):
        (self.drawn if self.open_tag == "text" else self.texts).append(data.strip())
        if self.open_tag in ("th", "td"):
            self.rows[-1][-1] += data


def study_of(cohort, method="auto"):
    return run_study(cohort, method, folds=2, repeats=1, n_jobs=1)


def noise(samples):
    values = np.random.default_rng(0).normal(size=(samples, len(NAMES)))
    return pd.DataFrame(values, [f"@s{row}" for row in range(samples)], NAMES)


@pytest.fixture(scope="module")
def two_classes():
    """One marker, so that there are few figures to draw."""
    X = noise(60)
    y = pd.Series(np.where(X["plain"] > 0.5, "case", "control"), X.index, name="dx")
    return study_of(Cohort(X + np.random.default_rng(1).normal(0, 0.4, X.shape), y))


def test_the_demo_finds_its_pair(command, tmp_path):
    status, output, _ = command("demo", "--out", tmp_path)
    summary, (X, _, true) = json.loads((tmp_path / "summary.json").read_text()), make_cohort(random_state=2)
    assert status == 0
    assert set(summary["selected"]) >= set(X.columns[true])
    assert set(summary["interactions"][0]["features"]) == set(X.columns[true[3:]])
    assert (summary["n_samples"], summary["n_features"], summary["score"]["metric"]) == (300, 200, "AUC")
    assert 0.8 < summary["score"]["low"] < summary["score"]["value"] < summary["score"]["high"]
    assert summary["answer"][0] in output
    assert (tmp_path / "figures/interaction-1.pdf").read_bytes().startswith(b"%PDF")


def test_names_stay_text_and_the_page_loads_nothing(tmp_path):
    X = noise(200)
    first, second, third, fourth, _ = X.to_numpy().T
    y = pd.Series(np.where(3 * first * second + 1.5 * (third + fourth) > 0, "<i>", "=A1"), X.index, name="<u>")
    save_study(study_of(Cohort(X, y)), tmp_path)
    page = Page(tmp_path / "report.html")
    assert not {"b", "i", "u", "script", "link", "img"} & set(page.tags)
    assert set(NAMES) <= set(page.texts) & set(page.drawn)
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name.endswith(("href", "src")))
    identifiers = [value for name, value in page.attributes if name == "id"]
    assert len(identifiers) == len(set(identifiers))
    assert page.tags.count("svg") == len(list((tmp_path / "figures").glob("*.svg"))) >= 10
    assert "'=1+1" in pd.read_csv(tmp_path / "markers.csv")["feature"].tolist()
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert (predictions["sample"][0], set(predictions["observed"])) == ("'@s0", {"<i>", "'=A1"})


@pytest.mark.parametrize(
    ("method", "figures"), [(LassoPathSelector(max_steps=60, alphas=3), 3), (AuxiliaryWeightSelector(n_epochs=40), 2)]
)
def test_the_papers_methods_bring_their_own_plots(tmp_path, method, figures):
    X = noise(200)
    save_study(study_of(Cohort(X, X["plain"] + X["=1+1"]), method), tmp_path)
    assert len(list(tmp_path.glob("figures/method-*.svg"))) == figures


def test_annotations_of_any_type_and_name_reach_the_page(two_classes, tmp_path):
    annotations = pd.DataFrame(
        {
            "gene": pd.Categorical(["=TP53;TP63", None, "ALB", None, None]),
            "Label": pd.array([7, None, 8, 9, 10], dtype="Int64"),
            "mz": [200.25, np.nan, 0.0, 1.0, 2.0],
            "compound": pd.array([None] * 5, dtype="string"),
            "rank": list("vwxyz"),
            "frequency": list("vwxyz"),
            "selected": list("vwxyz"),
        }
    )
    save_study(replace(two_classes, markers=pd.concat([two_classes.markers, annotations], axis=1)), tmp_path)
    page = Page(tmp_path / "report.html")
    assert page.rows[0][:6] == ["Rank", "Feature", "gene", "Label", "mz", "q\N{NON-BREAKING HYPHEN}value"]
    assert page.rows[1][:5] == ["1", "plain", "=TP53;TP63", "7", "200.25"]
    assert page.rows[2][2:5] == ["", "", ""]
    assert "=TP53 (plain)" in page.drawn
    written = pd.read_csv(tmp_path / "markers.csv")
    assert written["rank"].tolist() == [1, 2, 3, 4, 5]
    assert written.loc[0, ["gene", "rank_annotation", "frequency_annotation"]].tolist() == ["'=TP53;TP63", "v", "v"]


def assert_is_saved(study, folder):
    assert load_model(folder).features == study.selected
    assert json.loads((folder / "summary.json").read_text())["score"]["value"] == study.score.value
    assert len(pd.read_csv(folder / "markers.csv")) == len(study.markers)
    assert len(pd.read_csv(folder / "predictions.csv")) == len(study.predictions)


def test_a_figure_that_cannot_be_drawn_is_named_and_the_rest_is_saved(two_classes, tmp_path):
    with pytest.warns(UserWarning, match="The figure panel-size-1 could not be drawn"):
        save_study(replace(two_classes, by_size=pd.DataFrame()), tmp_path)
    assert_is_saved(two_classes, tmp_path)
    prose = Page(tmp_path / "report.html").prose
    assert "Score against panel size The figure panel-size-1 could not be drawn (KeyError" in prose
    assert not list(tmp_path.glob("figures/panel-size*"))
    assert (tmp_path / "figures/baselines-1.pdf").exists()


def test_a_command_says_which_figures_are_missing(command, tmp_path, monkeypatch):
    def fail(*arguments, **keywords):
        raise RuntimeError("no <b>font")

    monkeypatch.setattr(Figure, "savefig", fail)
    noise(40).to_csv(tmp_path / "table.csv")
    quick = ("--folds", 2, "--repeats", 1, "--jobs", 1)
    status, _, messages = command("run", tmp_path / "table.csv", "--target", "plain", *quick, "--out", tmp_path)
    failure = "The figure performance-1 could not be drawn (RuntimeError: no <b>font)."
    assert status == 0
    assert failure in messages
    assert failure in Page(tmp_path / "report.html").prose


@pytest.mark.parametrize(
    ("spoilt", "said"),
    [({"description": {}}, "A panel of 1 of the 5 features"), ({"baselines": {}}, "could not be put into words")],
)
def test_a_page_that_cannot_be_made_does_not_cost_the_study(two_classes, tmp_path, spoilt, said):
    with pytest.warns(UserWarning, match="could not be"):
        report = save_study(replace(two_classes, **spoilt), tmp_path)
    assert_is_saved(two_classes, tmp_path)
    assert "The report's page could not be made" in Page(report).prose
    assert said in Page(report).prose
