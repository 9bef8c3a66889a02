"""DataFrames in place of files."""

import numpy as np
import pandas as pd
import pytest

from markersift import read

VALUES = pd.DataFrame(np.random.default_rng(0).lognormal(size=(6, 5)), [f"s{row}" for row in range(6)]).add_prefix("m")
STATUS = pd.Series(["ill", "well", "ill", "well", "QC", "ill"], VALUES.index, name="status")
LABELLED = VALUES.assign(status=STATUS)
FRAMES = {
    "names in the index": LABELLED,
    "names in a column": LABELLED.reset_index(names="sample"),
    "categories": LABELLED.astype({"status": "category"}),
    "samples in columns": LABELLED[["status", *VALUES]].T,
    "a measurement a row": LABELLED.reset_index(names="sample").melt(["sample", "status"]),
}


@pytest.mark.parametrize("layout", FRAMES)
def test_a_frame_is_read_like_its_file_and_loses_no_digit(tmp_path, layout):
    frame = FRAMES[layout]
    before = frame.copy()
    frame.to_csv(tmp_path / "a.csv", index=not isinstance(frame.index, pd.RangeIndex))
    from_file = read(tmp_path / "a.csv", target="status")
    cohort = read(frame, target="status")
    np.testing.assert_array_equal(cohort.X, VALUES.drop("s4"))
    pd.testing.assert_frame_equal(cohort.X, from_file.X)
    pd.testing.assert_series_equal(cohort.y, from_file.y)
    pd.testing.assert_frame_equal(cohort.metadata, from_file.metadata)
    pd.testing.assert_frame_equal(frame, before)


def test_a_sheet_and_annotations_may_be_frames():
    doses = pd.DataFrame({"dose": np.arange(1, 7) / 7}, VALUES.index)
    genes = pd.DataFrame({"feature": ["m3", "m0"], "gene": ["ALB", "TP53"]})
    cohort = read(VALUES, samples=doses[::-1], annotations=genes, target="dose")
    assert cohort.y.to_dict() == doses["dose"].to_dict()
    assert cohort.annotations["gene"].tolist() == ["TP53", "", "", "ALB", ""]


def test_an_index_of_numbers_names_the_samples_unless_a_column_does():
    assert list(read(VALUES.set_axis(range(101, 107))).X.index[:2]) == ["101", "102"]
    assert list(read(VALUES.reset_index(names="tube").iloc[[5, 1, 3]]).X.index) == ["s5", "s1", "s3"]
