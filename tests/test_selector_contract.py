"""What every selector promises."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

from markersift import AuxiliaryWeightSelector, InputError, LassoPathSelector, MarkerSelector

QUICK = {
    MarkerSelector: {},
    AuxiliaryWeightSelector: {"n_epochs": 30, "n_rounds": 1},
    LassoPathSelector: {"max_steps": 30, "alphas": 3},
}


@pytest.fixture(params=QUICK)
def kind(request):
    return request.param


@pytest.fixture
def quick(kind):
    return kind(random_state=0, n_jobs=1, **QUICK[kind])


def table(rows=100, columns=6):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("m")
    return X, X["m1"] - X["m3"]


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(quick):
    check_estimator(quick)


@pytest.mark.parametrize("target", ["two", "many", "number"])
def test_defaults_find_the_features_at_any_scale_and_rank_constants_last(kind, target):
    X, signal = table(columns=10)
    y = {"two": np.where(signal > 0, "ill", "well"), "many": pd.qcut(signal, 3, labels=False), "number": signal * 1e6}
    X = (X * np.geomspace(1e-6, 1e9, 10) + 1e3).assign(m0=0.1)
    selector = kind(random_state=0, n_jobs=1).fit(X, y[target])
    assert set(X.columns[selector.ranking_ <= 2]) == {"m1", "m3"}
    assert {"m1", "m3"} <= set(selector.get_feature_names_out())
    assert sorted(selector.ranking_) == list(range(1, 11))
    assert selector.ranking_[0] == 10
    assert np.all(np.diff(selector.feature_importances_[selector.ranking_.argsort()]) <= 0)
    assert selector.feature_importances_.min() == 0


def test_works_in_a_pipeline_and_a_grid_search(quick):
    X, signal = table()
    pipeline = Pipeline([("select", quick), ("model", LogisticRegression())]).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"select__n_features_to_select": [1, 4]}, cv=2, error_score="raise").fit(
        X, signal > 0
    )
    chosen = search.best_estimator_["select"].transform(X)
    assert chosen.shape == (100, search.best_params_["select__n_features_to_select"])
    assert set(chosen.columns) < set(X.columns)


def test_one_seed_gives_one_result_and_no_global_stream_is_used(quick):
    X, y = table(columns=30)
    numpy_state, torch_state = np.random.get_state()[1:3], torch.get_rng_state()  # noqa: NPY002
    assert np.array_equal(quick.fit(X, y).feature_importances_, clone(quick).fit(X, y).feature_importances_)
    quick.set_params(random_state=None).fit(X, y)
    np.testing.assert_equal(np.random.get_state()[1:3], numpy_state)  # noqa: NPY002
    assert torch.equal(torch.get_rng_state(), torch_state)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X, y: (X, ["ill"] * 100), "only one class, 'ill'"),
        (lambda X, y: (X[:3], y[:3]), "Too few samples: 3"),
        (lambda X, y: (X.assign(m2=np.r_[np.nan, -np.inf, np.ones(98)]), y), "infinity: 'm2'"),
        (lambda X, y: (X.assign(sex="f"), y), "text, not numbers: 'sex'"),
        (lambda X, y: (X, y.mask(y > 1)), "target is missing"),
        (lambda X, y: (X, y[:50]), "100 and 50"),
        (lambda X, y: (X, [f"s{i}" for i in range(100)]), "identifier"),
        (lambda X, y: (X * 0, y), "Every feature is constant"),
        (lambda X, y: (X, y, ["a"] * 100), "Too few subjects"),
        (lambda X, y: (X, y, [1, 2]), "one value for each"),
    ],
)
def test_bad_data_is_named(quick, spoil, cause):
    with pytest.raises(InputError, match=cause):
        quick.fit(*spoil(*table()))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"n_features_to_select": 7}, "from 6 features"),
        ({"n_features_to_select": 0.5}, "whole"),
        ({"task": "x"}, "task"),
        ({"n_jobs": 1.5}, "number of threads"),
        ({"random_state": -1}, "cannot be -1"),
    ],
)
def test_bad_parameters_are_named(quick, parameters, cause):
    with pytest.raises(InputError, match=cause) as error:
        quick.set_params(**parameters).fit(*table())
    assert [error.value.option] == list(parameters)


def labelled_table(labels=None):
    X, y = table()
    index = [f"s{row}" for row in range(100)] if labels is None else labels
    return X.set_axis(index), y.set_axis(index), pd.Series(np.arange(100) // 2, index)


def test_the_same_labels_in_another_order_are_refused_and_the_remedy_works(quick):
    X, y, groups = labelled_table()
    with pytest.raises(InputError, match=r"y\.loc\[X\.index\]"):
        quick.fit(X, y.sort_values())
    with pytest.raises(InputError, match=r"groups\.loc\[X\.index\]"):
        quick.fit(X, y, groups[::-1])
    with pytest.raises(InputError, match=r"groups\.loc\[y\.index\]"):
        quick.fit(X.to_numpy(), y, groups[::-1])
    mended = clone(quick).fit(X, y.sort_values().loc[X.index])
    assert np.array_equal(mended.feature_importances_, quick.fit(X, y).feature_importances_)


@pytest.mark.parametrize(
    "labels",
    [
        pd.RangeIndex(1, 101),
        pd.Index([*range(99), None], dtype="Int64"),
        pd.CategoricalIndex([f"p{row // 2}" for row in range(100)]),
        pd.MultiIndex.from_product([range(50), ["before", "after"]]),
        pd.date_range("2020-01-01", periods=100),
    ],
)
def test_labels_of_any_type_are_compared(labels):
    X, y, _ = labelled_table(labels)
    selector = MarkerSelector(2, random_state=0, n_jobs=1)
    with pytest.raises(InputError, match="different orders") as error:
        selector.fit(X, y[::-1])
    assert (".loc" in str(error.value)) == labels.is_unique
    y.index = labels.to_flat_index().astype(object)
    assert list(selector.fit(X, y).get_feature_names_out()) == ["m1", "m3"]


def test_rows_are_paired_by_position_where_labels_do_not_contradict_it():
    X, y, _ = labelled_table()
    shuffled = np.random.default_rng(0).permutation(100)
    for features, target in [
        (X, y.reset_index(drop=True)),
        (X.reset_index(drop=True), y.set_axis(shuffled)),
        (X, y.add_prefix("other ")),
    ]:
        assert list(MarkerSelector(2, random_state=0, n_jobs=1).fit(features, target).get_feature_names_out()) == [
            "m1",
            "m3",
        ]


def test_a_validation_set_in_another_order_is_refused():
    X, y, _ = labelled_table()
    with pytest.raises(InputError, match="X_val and y_val have the same row labels"):
        AuxiliaryWeightSelector().fit(X, y, X_val=X, y_val=y[::-1])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")
def test_the_gpu_finds_the_same_features(kind):
    X, signal = table(200, 40)
    selector = kind(2, device="cuda", random_state=0).fit(X, signal > 0)
    assert list(selector.get_feature_names_out()) == ["m1", "m3"]
