"""Cells below and above the measurable range keep their side."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from markersift import Cohort, InputError, read
from markersift.io.censoring import censored_sides

TEXT = """sample,status,IL6,TNF,CRP
s1,ill,<LOD,OOR >,1.5
s2,well,<LOD,2.5,
s3,ill,n.d.,OOR,2.5
s4,well,3.5,OOR <,>ULOQ
q1,QC,BLQ,ALQ,4.5
"""
FRAME = pd.read_csv(StringIO(TEXT))
LONG = FRAME.melt(["sample", "status"], var_name="analyte")
SIDES = np.array([[-1, 1, 0], [-1, 0, 0], [-1, 0, 0], [0, -1, 1]])
VALUES = [[np.nan, np.nan, 1.5], [np.nan, 2.5, np.nan], [np.nan, np.nan, 2.5], [3.5, np.nan, np.nan]]
WRITERS = {
    "rows.csv": lambda path: path.write_text(TEXT),
    "columns.csv": lambda path: FRAME.T.to_csv(path, header=False),
    "long.csv": lambda path: LONG.to_csv(path, index=False),
    "olink.csv": lambda path: LONG.set_axis(["SampleID", "status", "Assay", "NPX"], axis=1).to_csv(path, index=False),
    "book.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "text.parquet": FRAME.to_parquet,
}

BELOW = ["<LOD", "< LLOQ", "<=LOQ", "≤ LOD", "LOD", "LLOQ", "BLQ", "BLOQ", "BQL", "BDL", "<MDL", "n.d.", "ND", "N/D"]
BELOW += ["Not Detected", "undetectable", "OOR <", "OOR<", "<OOR", "below range", "Below Fit Curve Range"]
BELOW += ["below the limit of detection", "below detection", "< lower limit of quantification"]
ABOVE = [">ULOQ", "> ULOQ", "ULOQ", ">LOQ", "OOR >", ">OOR", "> range", "ALQ", "above limit", "OVRFLW", "over range"]
ABOVE += ["Above Detection Range", "above upper limit"]
NO_SIDE = ["OOR", "out of range", "NQ", "N/F", "not found", ">LOD", ">LLOQ", "<ULOQ", "LOD >"]
SPELLINGS = dict.fromkeys(BELOW, -1) | dict.fromkeys(ABOVE, 1) | dict.fromkeys(NO_SIDE, 0)


@pytest.fixture
def X():
    return read(FRAME, target="status").X


def with_column(cells):
    return read(pd.DataFrame({"sample": ["s1", "s2", "s3"], "a": cells, "b": ["1.5", "<LOD", "2.5"]})).X


@pytest.mark.parametrize(("cell", "side"), SPELLINGS.items())
def test_each_spelling_has_its_side_and_a_column_of_mostly_such_cells_is_a_feature(cell, side):
    X = with_column([cell, cell, "4.5"])
    assert_array_equal(X["a"], [np.nan, np.nan, 4.5])
    assert censored_sides(X)[:, 0].tolist() == [side, side, 0]


@pytest.mark.parametrize("cell", ["<0.5", "> 0.5", "OOR <0.5", "OOR > 0.5", "BLQ (<0.5)", "ND<5e-1"])
def test_a_stated_limit_is_the_value(cell):
    X = with_column([cell, cell, "4.5"])
    assert X["a"].tolist() == [0.5, 0.5, 4.5]
    assert not censored_sides(X)[:, 0].any()


@pytest.mark.parametrize("cell", ["low", "above", "range", "ND1", "age <50", "under review"])
def test_other_words_stay_words(cell):
    assert list(with_column([cell] * 3)) == ["b"]


@pytest.mark.parametrize("name", WRITERS)
def test_every_layout_keeps_the_sides(name, tmp_path):
    if name.endswith(".parquet"):
        pytest.importorskip("pyarrow")
    WRITERS[name](tmp_path / name)
    cohort = read(tmp_path / name, target="status")
    assert_array_equal(cohort.X, VALUES)
    assert_array_equal(censored_sides(cohort.X), SIDES)
    assert censored_sides(cohort.references.X).tolist() == [[-1, 1, 0]]
    notices = " ".join(cohort.notices)
    assert "5 values as below the range" in notices
    assert "3 values as above the range" in notices
    assert "1 unquantified value as missing" in notices


def test_an_export_keeps_the_sides_and_its_zeros_have_none():
    export = {"Protein IDs": ["P1", "REV__P2", "P3"], "Intensity a": ["<LOD", "ND", 0], "Intensity b": [900, 7, "ALQ"]}
    assert censored_sides(read(pd.DataFrame(export)).X).tolist() == [[-1, 0], [0, 1]]


def test_sides_stay_in_place_among_binary_and_excluded_columns_and_repeated_names():
    frame = FRAME.assign(sample=["s1", "s1", "s3", "s4", "q1"])
    frame.insert(3, "smoker", ["yes", "yes", "no", "no", "no"])
    X = read(frame, target="status", exclude=["IL6"]).X
    assert list(X) == ["smoker", "TNF", "CRP"]
    assert censored_sides(X).tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0], [0, -1, 1]]


def test_first_rows_that_are_wholly_censored_are_samples(tmp_path):
    (tmp_path / "table.csv").write_text("sample,a,b\ns1,below range,<LOD\ns2,ND,ALQ\ns3,ND,ND\ns4,1.5,2.5\n")
    assert censored_sides(read(tmp_path / "table.csv").X).tolist() == [[-1, -1], [-1, 1], [-1, -1], [0, 0]]


def test_sides_follow_their_labels(X):
    assert_array_equal(censored_sides(X.iloc[[3, 0, 3], ::-1]), SIDES[[3, 0, 3], ::-1])
    assert_array_equal(censored_sides(Cohort(X, [0, 1, 0, 1]).X), SIDES)
    assert_array_equal(
        censored_sides(X.rename(index={"s1": "new"}, columns={"CRP": 7})), [[0, 0, 0], *SIDES[1:3], [0, -1, 0]]
    )
    assert censored_sides(X.reset_index(drop=True)) is None
    assert censored_sides(X.iloc[:0]) is None


def test_specimens_and_references_can_be_stacked():
    cohort = read(FRAME, target="status")
    assert_array_equal(censored_sides(pd.concat([cohort.X, cohort.references.X])), [*SIDES, [-1, 1, 0]])


def test_a_filled_cell_has_no_side(X):
    assert_array_equal(censored_sides(X.fillna({"IL6": 0.1})), SIDES * [0, 1, 1])
    assert censored_sides(X.fillna(0.1)) is None


def test_a_table_without_sides_carries_nothing():
    X = read(pd.DataFrame({"sample": ["s1", "s2"], "a": ["1.5", "OOR"], "b": [np.nan, 2]})).X
    assert list(X.attrs) == ["markersift"]
    assert censored_sides(X) is None


def test_reading_a_cohorts_frame_again_keeps_the_sides(X):
    assert_array_equal(censored_sides(read(X).X), SIDES)


def test_a_cohorts_frame_keeps_the_sides_through_parquet(X, tmp_path):
    pytest.importorskip("pyarrow")
    path = tmp_path / "X.parquet"
    X.to_parquet(path)
    assert_array_equal(censored_sides(read(path).X), SIDES)

    X.attrs["markersift_censoring"] = X.attrs["markersift_censoring"].replace('"s1", ', "")
    X.to_parquet(path)
    with pytest.raises(InputError, match=r"X\.parquet"):
        read(path)
