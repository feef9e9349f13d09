"""Inputs that break other forests, through Python."""

import numpy as np
import pandas as pd
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import boscage
from boscage import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

CRITERIA = ["squared_error", "absolute_error"]


def column(x):
    return np.array(x, float)[:, np.newaxis]


def levels(values, declared=None):
    return pd.DataFrame({"k": pd.Categorical(values, declared)})


@pytest.mark.parametrize(
    "tree",
    [DecisionTreeClassifier(), *(DecisionTreeRegressor(criterion=c) for c in CRITERIA)],
    ids=repr,
)
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 1e-7], [0, 1]),
        ([16777216, 16777217], [0, 1]),
        ([1 + 2**-52, 1 + 2**-51], [0, 1]),
        ([1e308, 1.7e308], [0, 1]),
        ([-inf, 0, 1, inf], [0, 1, 1, 2]),
        ([-inf, inf], [0, 1]),
        ([4, 4, nan, nan, nan], [0, 0, 1, 1, 1]),
    ],
)
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_to_t4_m1_different_values_are_told_apart(tree, splitter, x, y):
    assert tree.set_params(splitter=splitter).fit(column(x), y).predict(column(x)).tolist() == y


def test_holds_for_integers():
    x = np.array([[16777216], [16777217]], np.int32)
    assert DecisionTreeClassifier().fit(x, [0, 1]).predict(x).tolist() == [0, 1]


def test_zeros_are_equal():
    x = column([-0.0, 0.0])
    assert_array_equal(DecisionTreeClassifier().fit(x, [0, 1]).predict_proba(x), 0.5)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 1, 2, 3], [0, 0, 1e-9, 1e-9]),
        ([0, 1, 2, 3], [1e9, 1e9, 1e9 + 1, 1e9 + 1]),
        ([nan, nan, 1, 2, 8, 9], [0, 0, 0, 0, 6, 6]),
        ([nan, nan, 1, 2, 8, 9], [6, 6, 0, 0, 6, 6]),
    ],
)
def test_one_split_is_enough(criterion, x, y):
    stump = DecisionTreeRegressor(criterion=criterion, max_depth=1).fit(column(x), y)
    assert stump.predict(column(x)).tolist() == y


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("y", [[7, 9, 9, 9, 9], [9, 9, 9, 9, 7]])
def test_a_new_missing_value_takes_the_larger_child(criterion, y):
    tree = DecisionTreeRegressor(criterion=criterion).fit(column([1, 2, 3, 4, 5]), y)
    assert tree.predict([[nan]]).tolist() == [9]


def test_useless_columns_have_no_importance():
    X = np.column_stack([[nan] * 4, [3] * 4, [1, 2, 3, 4]])
    assert DecisionTreeClassifier().fit(X, [0, 0, 1, 1]).feature_importances_.tolist() == [0, 0, 1]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_levels_are_matched_by_value(criterion):
    tree = DecisionTreeRegressor(criterion=criterion).fit(levels([*"abc"]), [10, 20, 30])
    assert tree.predict(levels([*"abc"], [*"cba"])).tolist() == [10, 20, 30]
    assert tree.predict(levels(["c"])).tolist() == [30]
    assert tree.fit(levels([*"bddd"]), [1, 5, 5, 5]).predict(levels([*"az"])).tolist() == [5, 5]


def test_columns_are_matched_by_name():
    X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [1, 1, 0, 0], "z": 9})
    tree = DecisionTreeClassifier().fit(X[["a", "b"]], X.a)
    assert tree.score(X[["b", "a"]], X.a) == tree.score(X[["z", "a", "b"]], X.a) == 1
    with pytest.raises(ValueError, match="`b`"):
        tree.predict(X[["a"]])


def test_levels_have_no_limit():
    X, y = levels([f"k{i % 300:03}" for i in range(600)]), np.arange(600) % 2
    assert DecisionTreeClassifier(max_depth=1).fit(X, y).score(X, y) == 1


def test_an_id_does_not_leak_out_of_bag():
    X, y = levels([f"k{n}" for n in range(200)]), np.random.default_rng(0).integers(2, size=200)
    assert RandomForestClassifier(oob_score=True, random_state=0).fit(X, y).oob_score_ <= 0.65
    with pytest.warns(UserWarning, match="`k`"):
        assert DecisionTreeClassifier().fit(X, y).get_n_leaves() == 1


def test_one_class_or_one_row():
    forest = RandomForestClassifier().fit(column([1, 2, 3]), [*"uuu"])
    assert (forest.predict([[9]]), forest.predict_proba([[9]]).tolist()) == ("u", [[1]])
    assert forest.feature_importances_.tolist() == [0]
    assert RandomForestRegressor().fit([[1]], [2.5]).predict([[9]]).tolist() == [2.5]


def test_a_rare_class_keeps_its_column():
    forest = RandomForestClassifier(200, random_state=0).fit(
        column(range(21)), [*"a" * 10, "b", *"c" * 10]
    )
    shares = forest.predict_proba(column([0, 10, 20]))
    assert_allclose(shares.sum(axis=1), 1)
    assert shares[0, 0] > 0.95 and 0.5 < shares[1, 1] < 0.8 and shares[2, 2] > 0.95


def test_weights():
    x, y = column(range(4)), [5, 5, 100, 100]
    assert_array_equal(RandomForestRegressor(200).fit(x, y, [1, 1, 0, 0]).predict(x), 5)
    for weights in [[1, 1, -1, 1], [1, 1, nan, 1], [0, 0, 0, 0]]:
        with pytest.raises(ValueError, match="weight"):
            RandomForestRegressor().fit(x, y, weights)


def test_rows_in_every_bag_are_not_scored():
    forest = RandomForestRegressor(1, oob_score=lambda actual, _: len(actual), random_state=0)
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        forest.fit(column(range(20)), 100 + np.arange(20))
    in_bag = np.isin(np.arange(20), forest.estimators_samples_[0])
    assert_array_equal(np.isnan(forest.oob_prediction_), in_bag)
    assert np.nanmin(forest.oob_prediction_) >= 100 and forest.oob_score_ == np.sum(~in_bag)


def test_threads_change_nothing(waves):
    X, y = waves
    one, *more = (
        RandomForestRegressor(50, random_state=7, n_jobs=n).fit(X, y) for n in [1, 2, 7, -1, None]
    )
    assert all(np.array_equal(forest.predict(X), one.predict(X)) for forest in more)
    assert_array_equal([one.predict(row[np.newaxis])[0] for row in X], one.predict(X))


def test_a_deep_tree(tmp_path):
    x, y = column(range(5000)), np.arange(5000) % 2
    DecisionTreeClassifier().fit(x, y).save(tmp_path / "deep")
    tree = boscage.load(tmp_path / "deep")
    assert tree.score(x, y) == 1 and tree.tree_.max_depth > 1000


def test_many_classes_make_a_small_file(tmp_path):
    i = np.arange(1000)
    RandomForestClassifier(5).fit(np.column_stack([i, 37 * i % 1000]), i // 2).save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_size < 1e6


def test_a_damaged_file_is_refused(tmp_path):
    path = tmp_path / "model"
    DecisionTreeRegressor().fit([[0], [1]], [3, 4]).save(path)
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, *(whole[:length] for length in range(len(whole)))]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cannot be used as a model"):
            boscage.load(path)
