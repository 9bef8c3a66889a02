import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)).round(3), columns=["urea", "[b]CRP", "iron"])
    return frame.assign(status=np.where(frame["[b]CRP"] > 0, "ill", "well"))


@pytest.mark.parametrize(
    ("name", "method"), [("a.csv", "lasso-path"), ("a.tsv", "auxiliary-weight"), ("a.xlsx", "auxiliary-weight")]
)
def test_features_are_ranked_by_name_and_gaps_are_filled(command, table, tmp_path, name, method):
    table.loc[3, "urea"] = np.nan
    path = tmp_path / name
    if name.endswith("xlsx"):
        table.to_excel(path, index=False)
    else:
        table.to_csv(path, index=False, sep="," if name.endswith("csv") else "\t")
    status, output, messages = command("rank", path, "--target", "status", "--method", method)
    assert status == 0
    assert output.splitlines()[1].split()[:2] == ["1", "[b]CRP"]
    assert "Filled 1 missing value with medians" in messages


@pytest.mark.parametrize(
    ("change", "target", "cause"),
    [
        ({}, "statsu", "'status'"),
        ({"status": "ill"}, "status", "only one class"),
        ({"iron": np.r_[np.inf, np.ones(79)]}, "status", "infinity"),
        ({"status": np.arange(80) % 13}, "status", "--task"),
    ],
)
def test_bad_input_is_named(command, table, tmp_path, change, target, cause):
    table.assign(**change).to_csv(tmp_path / "a.csv", index=False)
    status, _, messages = command("rank", tmp_path / "a.csv", "--target", target)
    assert status == 2
    assert cause in messages


def test_an_absent_file_is_named(command, tmp_path):
    status, _, messages = command("rank", tmp_path / "absent.csv", "--target", "status")
    assert status == 2
    assert "absent.csv" in messages
