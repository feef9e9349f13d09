"""Exported files, checked by onnx and run by onnxruntime."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import releases
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

import boscage

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")

CLASSIFIERS = [
    boscage.RandomForestClassifier(8, random_state=0),
    boscage.RandomForestClassifier(8, min_samples_leaf=5, random_state=0),
    boscage.ExtraTreesClassifier(4, random_state=0),
    boscage.DecisionTreeClassifier(random_state=0),
]
REGRESSORS = [
    boscage.RandomForestRegressor(8, random_state=0),
    boscage.ExtraTreesRegressor(4, random_state=0),
    boscage.DecisionTreeRegressor(random_state=0),
]
ISOLATION = boscage.IsolationForest(n_estimators=20, contamination=0.1, random_state=0)


def run(file, X):
    """The outputs by name."""
    onnx.checker.check_model(file, full_check=True)
    graph = onnx.load_from_string(file).graph
    read = {name for node in graph.node for name in node.input}
    assert all(constant.name in read for constant in graph.initializer), "onnxruntime would warn"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)

    def feed(at, given):
        dtype = np.float32 if given.type == "tensor(float)" else np.float64
        if len(given.shape) == 2:
            return np.asarray(X, dtype)
        column = X.iloc[:, at]
        if given.type == "tensor(string)":
            return column.astype(object).fillna("").to_numpy()
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0).as_unit("s")).dt.total_seconds()
        return column.to_numpy(dtype, na_value=np.nan)

    feeds = {given.name: feed(at, given) for at, given in enumerate(session.get_inputs())}
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def assert_same(model, X, dtype=np.float64):
    first, *rest = run(model.to_onnx(dtype), X).values()
    tolerance = 1e-12 if dtype == np.float64 else 1e-5
    near = {"rtol": tolerance, "atol": tolerance, "strict": dtype == np.float64}
    if is_outlier_detector(model):
        releases.assert_allclose(first, -model.score_samples(X), **near)
        assert np.array_equal(rest[0], model.predict(X) == -1)
    elif is_classifier(model):
        releases.assert_allclose(rest[0], model.predict_proba(X), **near)
        assert dtype == np.float32 or first.tolist() == model.predict(X).tolist()
    else:
        releases.assert_allclose(first, model.predict(X), **near)


def mixed(n_rows, seed, unseen=0):
    """Each kind of column with gaps, and a number that follows them all."""
    rng = np.random.default_rng(seed)
    codes = {n: rng.integers(n + unseen, size=n_rows) for n in (2, 3, 9, 32, 40, 300)}
    days, flags = rng.integers(-20_000, 30_000, n_rows), rng.integers(2, size=n_rows)
    X = pd.DataFrame({f"of {n}": [f"é{code}" for code in codes[n]] for n in codes})
    X["number"] = rng.normal(size=n_rows).astype(np.float32).astype(float)
    X["flag"] = pd.array(flags == 1, "boolean")
    X["when"] = (86_400 * days + rng.integers(86_400, size=n_rows)).astype("datetime64[s]")
    when = X["when"].dt
    y = sum(np.sin(code * 7.0) for code in codes.values()) + X["number"] + flags
    y += (when.month % 2) + (when.day_of_week > 4) + (when.hour > 11)
    return X.mask(rng.random(X.shape) < 0.1), y.to_numpy()


def trained(tmp_path, X, y, *options):
    X.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    train = ["train", tmp_path / "data.csv", "-t", "y", "-o", tmp_path / "model", *options]
    subprocess.run([sys.executable, "-m", "boscage", *train], check=True, capture_output=True)
    return boscage.load(tmp_path / "model")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("model", [*CLASSIFIERS, *REGRESSORS, ISOLATION], ids=repr)
def test_every_kind_of_column_with_gaps_and_unseen_levels(model, dtype):
    X, y = mixed(2500, 0)
    new = pd.concat([X, mixed(1000, 1, unseen=2)[0]])
    for columns in [X.columns, X.columns[:-1]]:
        model.fit(X[columns], np.round(y).astype(int) if is_classifier(model) else y)
        assert_same(model, new[columns], dtype)


@pytest.mark.parametrize("model", [*CLASSIFIERS, ISOLATION], ids=repr)
def test_titanic(model, titanic):
    X, y = titanic
    assert_same(model.fit(X[:600], y[:600]), X)


@pytest.mark.parametrize(
    "options",
    [
        "--learner id3",
        "--learner id3 --trees 9 --min-leaf 3",
        "--trees 9 --majority-vote --min-leaf 9",
    ],
)
def test_id3_and_majority_votes(options, tmp_path):
    X, y = mixed(2500, 0)
    X = X.drop(columns="of 300")
    model = trained(tmp_path, X, np.digitize(y, [1, 3]), *options.split())
    assert_same(model, pd.concat([X, mixed(1000, 1, unseen=2)[0][X.columns]]))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rows_on_a_threshold_and_next_to_it(dtype):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.normal(size=200), 1 + 1e-9 * rng.normal(size=50), [1e300, -1e300]])
    tree = boscage.DecisionTreeRegressor().fit(x[:, None], rng.normal(size=len(x)))
    with np.errstate(over="ignore"):
        on = tree.tree_.threshold[tree.tree_.feature == 0].astype(dtype)
    beside = [np.nextafter(on, dtype(way)) for way in (-np.inf, np.inf)]
    rows = np.concatenate([on, *beside, [np.inf, -np.inf, np.nan]]).astype(dtype)
    assert_same(tree, rows[:, None], dtype)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([16777218, 16777220], [0, 1]),
        ([np.nan, np.nan, 1, 2, 8, 9], [0, 0, 0, 0, 6, 6]),
        ([np.nan, np.nan, 1, 2, 8, 9], [6, 6, 0, 0, 6, 6]),
    ],
)
def test_float32_keeps_close_values_and_the_side_of_missing_ones(x, y):
    X = np.array(x, np.float32)[:, None]
    stump = boscage.DecisionTreeRegressor(max_depth=1).fit(X, y)
    assert run(stump.to_onnx("float32"), X)["prediction"].tolist() == y


def lists_of_trees(model):
    nodes = onnx.load_from_string(model.to_onnx()).graph.node
    [trees] = [node for node in nodes if node.op_type == "TreeEnsemble"]
    return {
        own.name: onnx.numpy_helper.to_array(own.t) if own.HasField("t") else np.array(own.ints)
        for own in trees.attribute
    }


def test_a_tree_stays_small_when_its_sets_are_unrolled():
    """Old releases of onnxruntime copy the first branch of a set's test for each member."""
    tree = boscage.DecisionTreeRegressor(random_state=0).fit(*mixed(2500, 0))
    lists = lists_of_trees(tree)
    ends = np.flatnonzero(np.isnan(lists["membership_values"]))
    n_members = np.ones(len(lists["nodes_modes"]), int)
    n_members[lists["nodes_modes"] == 6] = np.diff(ends, prepend=-1) - 1

    def n_nodes(node):
        first, second = (
            1 if lists[f"nodes_{side}leafs"][node] else n_nodes(lists[f"nodes_{side}nodeids"][node])
            for side in ("true", "false")
        )
        return int(n_members[node]) * (1 + first) + second

    assert n_nodes(0) < 50 * tree.tree_.node_count


def test_no_root_has_branches_of_one_number():
    """onnxruntime 1.21 to 1.23 take such a root for a leaf."""
    X, y = load_iris(return_X_y=True)
    for seed in range(12):
        forest = boscage.RandomForestClassifier(max_depth=3, random_state=seed).fit(X, y)
        assert_same(forest, X)
        lists = lists_of_trees(forest)
        are_alike = lists["nodes_truenodeids"] == lists["nodes_falsenodeids"]
        assert not are_alike[lists["tree_roots"]].any()


@pytest.mark.parametrize(
    "labels", [["b", "a", ""], [True, False], [3, -1, 2**60 + 1], [2.0, 1.0]], ids=str
)
def test_labels_come_back_as_they_were_given(labels, waves):
    X, y = waves[0], np.resize(labels, 300)
    file = boscage.DecisionTreeClassifier().fit(X, y).to_onnx()
    assert run(file, X)["prediction"].tolist() == y.tolist()
    about = {
        entry.key: json.loads(entry.value) for entry in onnx.load_from_string(file).metadata_props
    }
    assert about["columns"] == ["x0", "x1", "x2"] and len(about["classes"][0]) == len(labels)


def test_several_outputs(waves):
    X, y = waves
    assert_same(boscage.RandomForestRegressor(3).fit(X, np.column_stack([y, -y, y * 0])), X)
    Y = pd.DataFrame({"sign": y > 0, "size": (3 * y).round()}).astype(int)
    forest = boscage.RandomForestClassifier(3, min_samples_leaf=4).fit(X, Y)
    found = run(forest.to_onnx(), X)
    for at, name in enumerate(Y):
        assert np.array_equal(found[f"prediction_{name}"], forest.predict(X)[:, at])
        assert np.array_equal(found[f"probabilities_{name}"], forest.predict_proba(X)[at])


@pytest.mark.parametrize("column", [[1.0] * 4, ["a"] * 4, [None] * 3 + ["a"]], ids=str)
def test_trees_of_one_leaf(column):
    X = pd.DataFrame({"x": column})
    assert_same(boscage.RandomForestClassifier(9, random_state=0).fit(X, [0, 1, 2, 2]), X)
    assert_same(boscage.RandomForestRegressor(9, random_state=0).fit(X, [1, 1, 1, 5]), X)
    assert_same(boscage.IsolationForest(max_samples=1).fit(X), X)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rows_that_score_just_the_threshold_are_not_outliers(dtype):
    for n_rows in range(20, 30):
        X = pd.DataFrame({"x": np.resize(["a", "a", "b"], n_rows), "same": 1.0})
        assert_same(boscage.IsolationForest(contamination=0.1).fit(X), X, dtype)
        assert_same(boscage.IsolationForest().fit(X[["same"]]), X[["same"]], dtype)


def test_a_level_in_another_case_is_that_level_unless_it_is_another():
    tree = boscage.DecisionTreeRegressor().fit({"x": ["Male", "éa", "ab", "AB", None]}, range(5))
    X = pd.DataFrame({"x": ["male", "MALE", "Éa", "ab", "AB", "Ab"]})
    assert run(tree.to_onnx(), X)["prediction"].tolist() == [0, 0, 1, 2, 3, 4]
    assert_same(tree, X)


def test_columns_keep_names_that_the_graph_would_use():
    X = pd.DataFrame({"prediction": ["a", "b"], "": [1, 2], "constant/0": [1, 2], "X": [3, 4]})
    file = boscage.DecisionTreeRegressor().fit(X, [5, 6]).to_onnx()
    assert run(file, X)["prediction_"].tolist() == [5, 6]


def test_size_follows_the_nodes_and_not_the_classes_or_nodes_times_levels():
    rng = np.random.default_rng(0)
    ids = rng.integers(3000, size=9000)
    X = pd.DataFrame({"id": ids.astype(str), "x": rng.random(9000)})
    forest = boscage.RandomForestClassifier(3, random_state=0, categorical_features=["id"])
    forest.fit(X, ids % 1000)
    n_splits = sum(tree.get_n_leaves() for tree in forest)
    assert len(forest.to_onnx()) < 20 * n_splits + 3000 * (10 + 3 * 4) + 1000 * 25
    assert_same(forest, X[:500])


def test_a_file_past_two_gigabytes_is_refused_before_it_is_made():
    X = pd.DataFrame({"id": np.arange(50_000).astype(str)})
    forest = boscage.RandomForestRegressor(
        12_000, max_samples=20, max_depth=1, categorical_features=["id"]
    )
    with pytest.raises(ValueError, match=r"at least 2\.40 GB"):
        forest.fit(X, np.arange(50_000)).to_onnx()


def test_what_cannot_be_exported_is_refused():
    tree = boscage.DecisionTreeRegressor()
    with pytest.raises(NotFittedError):
        tree.to_onnx()
    tree.fit([[0], [1]], [0, 1e50])
    with pytest.raises(ValueError, match="needs float64"):
        tree.to_onnx(np.float32)
    with pytest.raises(ValueError, match="float64 or float32"):
        tree.to_onnx(np.int32)
