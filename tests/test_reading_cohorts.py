"""Cohorts made from a user's own pandas and NumPy objects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from markersift import Cohort, InputError, read

VALUES = np.array([[10.0, 0], [20, 1], [30, 0], [40, 2]])
TARGET = [1, 2, 3, 4]
NAMES = list("abcd")
SHUFFLE = [2, 0, 3, 1]


def frame(index=None):
    return pd.DataFrame(VALUES, index, ["p", "q"])


def target(index=None):
    return pd.Series(TARGET, index, name="dose")


@pytest.mark.parametrize(
    ("X", "y"),
    [
        pytest.param(frame(list("aabb")), target(list("aabb")), id="identical with repeats"),
        pytest.param(frame(NAMES), target(NAMES).iloc[SHUFFLE], id="names in another order"),
        pytest.param(frame(), target().iloc[SHUFFLE], id="row numbers in another order"),
        pytest.param(frame(["5", "6", "7", "8"]), target([5, 6, 7, 8]).iloc[SHUFFLE], id="7 against '7'"),
        pytest.param(frame([5.0, 6.0, 7.0, 8.0]), target(list("5678")).iloc[SHUFFLE], id="7.0 against '7'"),
        pytest.param(frame(NAMES), target(), id="y without labels"),
        pytest.param(frame(list("aabb")), target(), id="y without labels, X with repeats"),
        pytest.param(frame([9, 0, 5, 2]), target(), id="y without labels, X a subset"),
        pytest.param(frame(), target(NAMES), id="X without labels"),
        pytest.param(frame().iloc[[3, 1]], target(), id="some rows of X"),
        pytest.param(frame(SHUFFLE), TARGET, id="a list"),
        pytest.param(frame(SHUFFLE), np.array(TARGET)[:, None], id="a column array"),
        pytest.param(frame(NAMES), target(NAMES).iloc[SHUFFLE].to_frame(), id="a one-column frame"),
        pytest.param(VALUES, target(SHUFFLE), id="an array"),
        pytest.param(VALUES.tolist(), TARGET, id="nested lists"),
        pytest.param(sparse.csr_matrix(VALUES), TARGET, id="a sparse matrix"),
        pytest.param(sparse.coo_array(VALUES), target(NAMES), id="a sparse array"),
        pytest.param(frame(NAMES).astype(pd.SparseDtype(float, 0)), target(NAMES), id="sparse columns"),
    ],
)
def test_each_sample_gets_its_own_target(X, y):
    cohort = Cohort(X, y)
    assert (10 * cohort.y).tolist() == cohort.X.iloc[:, 0].tolist()
    assert cohort.y.index.equals(cohort.X.index)
    assert cohort.metadata.index.equals(cohort.X.index)
    assert list(cohort.X) in (["p", "q"], ["0", "1"])
    assert set(cohort.X.dtypes) == {np.dtype(float)}


@pytest.mark.parametrize("X", [frame(NAMES), frame(), VALUES])
def test_groups_names_and_metadata_follow_the_same_samples(X):
    letters = pd.Series(list("ABCD"), NAMES).iloc[SHUFFLE]
    cohort = Cohort(X, target(NAMES), letters, metadata=letters.to_frame("site"), names=letters)
    assert cohort.groups.tolist() == cohort.names.tolist() == cohort.metadata["site"].tolist() == list("ABCD")


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (frame(NAMES), target(list("abcx")), "lacks 1 sample of X, 'd', but has 'x'"),
        (frame(SHUFFLE), target(), r"two ways.*y\.to_numpy\(\).*y\.loc\[X\.index\]"),
        (frame(list("2031")), target(), "two ways"),
        (frame(), target([0, 2, 5, 7]), r"lacks 2 samples.*to_numpy"),
        (frame(list("aabb")), target(list("abab")), "'a', 'b' repeat"),
        (frame().iloc[:3], target(), "different numbers of samples: 3 and 4"),
        (frame(list("1234")).iloc[:3], target(), "different numbers of samples: 3 and 4"),
        (frame(NAMES), TARGET[:3], "different numbers of samples: 4 and 3"),
        (VALUES, target(NAMES).iloc[:3], "different numbers of samples"),
        (frame(), frame(), "one column"),
        (frame(), "dose", "one column"),
        (pd.DataFrame(VALUES, columns=[1, "1"]), TARGET, "these repeat: '1'"),
        ([[1, 2], [3]], None, "differ in length"),
        (TARGET, TARGET, "a row a sample"),
        (sparse.coo_array((30_000, 30_000)), None, "more than the limit"),
    ],
)
def test_an_unsafe_pairing_is_refused(X, y, cause):
    with pytest.raises(InputError, match=cause):
        Cohort(X, y)


def test_spare_labels_are_named_once():
    notices = []
    cohort = Cohort(frame(NAMES).iloc[:3], target(NAMES).iloc[SHUFFLE], notices=notices)
    assert cohort.y.tolist() == [1, 2, 3]
    assert replace(cohort, groups=[0, 0, 1]).notices == ["Left out 1 sample of y that X lacks: 'd'."]
    assert notices == []


def test_the_callers_objects_are_neither_changed_nor_copied():
    X = pd.DataFrame(VALUES, NAMES)
    X.attrs["unit"] = "ng"
    y = target()
    cohort = Cohort(X, y)
    assert list(X.columns) == [0, 1]
    assert list(y.index) == [0, 1, 2, 3]
    assert cohort.X.attrs == {"unit": "ng"}
    assert np.shares_memory(cohort.X.to_numpy(), X.to_numpy())
    assert replace(cohort, y=None).X is cohort.X


def test_annotations_become_plain_text_or_numbers():
    annotations = pd.DataFrame(
        {
            "gene": pd.Categorical(["TP53", None]),
            "charge": pd.Categorical([2, None]),
            "peptides": pd.array([3, 4], dtype="Int64"),
            "reviewed": pd.array([True, None], dtype="boolean"),
            7: pd.array([None, "x"], dtype="string"),
        }
    )
    plain = Cohort(VALUES, annotations=annotations).annotations
    assert plain.loc["0"].to_dict() == {"gene": "TP53", "charge": 2, "peptides": 3, "reviewed": "True", "7": ""}
    assert plain.loc["1", ["gene", "reviewed"]].tolist() == ["", ""]
    assert [dtype.kind for dtype in plain.dtypes] == list("OfiOO")


def test_a_categorical_gene_of_an_h5ad_file_is_text(tmp_path):
    import anndata

    genes = pd.DataFrame({"gene": pd.Categorical(pd.Index(["TP53", None], dtype=object))}, pd.Index(["p", "q"], object))
    anndata.AnnData(VALUES, pd.DataFrame(index=pd.Index(NAMES, object)), genes).write_h5ad(tmp_path / "a.h5ad")
    assert read(tmp_path / "a.h5ad").annotations["gene"].to_dict() == {"p": "TP53", "q": ""}
