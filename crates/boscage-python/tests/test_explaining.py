"""SHAP values against the shap package, and partial dependence against scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from releases import needs
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence

import boscage
from boscage import DecisionTreeRegressor, RandomForestClassifier, RandomForestRegressor

KINDS = ["RandomForest", "ExtraTrees", "DecisionTree"]


def estimator(kind, task):
    trees = {} if kind == "DecisionTree" else {"n_estimators": 5}
    return getattr(boscage, kind + task)(random_state=0, **trees)


@pytest.fixture
def passengers(titanic):
    X, y = titanic
    boarded = pd.Timestamp("1912-04-01") + pd.to_timedelta(X["PassengerId"] % 40, "D")
    X = X[["Pclass", "Sex", "Age", "Embarked"]].assign(Boarded=boarded.where(X["Parch"] < 3))
    return X, y


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_values_add_up_in_the_shape_of_a_prediction(passengers, kind, n_outputs):
    X, y = passengers
    y = y if n_outputs == 1 else np.column_stack([y, np.arange(len(y)) % 3])
    regressor = estimator(kind, "Regressor").fit(X, y)
    values = regressor.shap_values(X)
    assert values.shape == X.shape + y.shape[1:]
    assert np.shape(regressor.expected_value_) == y.shape[1:]
    assert_allclose(regressor.expected_value_ + values.sum(1), regressor.predict(X), atol=1e-12)

    classifier = pickle.loads(pickle.dumps(estimator(kind, "Classifier").fit(X, y)))
    parts = classifier.shap_values(X), classifier.expected_value_, classifier.predict_proba(X)
    for values, start, shares in [parts] if n_outputs == 1 else zip(*parts, strict=True):
        assert values.shape == X.shape + shares.shape[1:]
        assert_allclose(start + values.sum(1), shares, atol=1e-12)


@pytest.mark.parametrize("task", ["Regressor", "Classifier"])
def test_values_equal_those_of_the_shap_package_on_the_same_trees(task):
    shap = pytest.importorskip("shap")
    rng = np.random.default_rng(0)
    X = rng.random((3000, 30), np.float32)
    X[rng.random(X.shape) < 0.05] = np.nan
    forest = estimator("RandomForest", task).fit(X, rng.integers(3, size=len(X)))
    trees = [
        {
            "children_left": tree.children_left,
            "children_right": tree.children_right,
            "children_default": np.where(
                tree.missing_go_to_left, tree.children_left, tree.children_right
            ),
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": tree.value[:, 0] / 5,
            "node_sample_weight": tree.weighted_n_node_samples,
        }
        for tree in (member.tree_ for member in forest.estimators_)
    ]
    explainer = shap.TreeExplainer({"trees": trees})
    assert_allclose(forest.shap_values(X[:20]), explainer.shap_values(X[:20]), atol=1e-8)
    assert_allclose(forest.expected_value_, explainer.expected_value)


@pytest.mark.filterwarnings("ignore")
def test_values_plot_with_the_shap_package(passengers):
    shap, matplotlib = pytest.importorskip("shap"), pytest.importorskip("matplotlib")
    matplotlib.use("agg")
    X, y = passengers
    forest, X = estimator("RandomForest", "Classifier").fit(X, y), X[:60]
    values, start = forest.shap_values(X), np.tile(forest.expected_value_, (len(X), 1))
    survival = shap.Explanation(values, start, X.to_numpy(), feature_names=list(X))[..., 1]
    for draw in [
        lambda: shap.summary_plot(values[..., 1], X, show=False),
        lambda: shap.plots.beeswarm(survival, show=False),
        lambda: shap.plots.bar(survival, show=False),
        lambda: shap.plots.waterfall(survival[0], show=False),
    ]:
        figure = matplotlib.pyplot.figure()
        draw()
        figure.canvas.draw()
        labels = figure.axes[0].get_yticklabels()
        assert "Sex" in max(labels, key=lambda label: label.get_position()[1]).get_text()
        matplotlib.pyplot.close("all")


def test_a_very_deep_tree():
    X, y = np.eye(200, 100), np.r_[1:101, np.zeros(100)]
    tree = DecisionTreeRegressor().fit(X, y)
    assert tree.expected_value_ == pytest.approx(25.25, abs=1e-12)
    assert_allclose(25.25 + tree.shap_values(X).sum(1), y, atol=1e-10)
    assert_array_equal(tree.shap_values(csr_array(X)), tree.shap_values(X))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_values_follow_the_columns_of_the_frame_given(waves, frame):
    (a, b, c), y = waves[0].T, waves[1]
    forest = estimator("RandomForest", "Regressor").fit(frame({"a": a, "b": b, "c": c}), y)
    values = forest.shap_values(frame({"a": a, "b": b, "c": c}))
    other = frame({"C": c, "id": y, "a": a, "b": b})
    assert_array_equal(forest.shap_values(other), np.insert(values[:, [2, 0, 1]], 1, 0, axis=1))
    by_name, by_position = (forest.partial_dependence(other, at).average for at in ["c", 0])
    assert_array_equal(by_name, by_position)


def test_reasons_are_the_largest_values_in_words(passengers):
    X, y = passengers
    forest = RandomForestClassifier(20, random_state=0).fit(X, y)
    explained = forest.reasons(X[:50], 2)
    assert {row.label for row in explained} == {forest.positive_class_} == {1}
    assert {row.label for row in forest.reasons(X[:50], 2, label=0)} == {0}
    [woman], values = forest.reasons(X[1:2], label=1), forest.shap_values(X[1:2])[0, :, 1]
    assert [reason.effect for reason in woman.reasons] == sorted(values, key=abs)[:-4:-1]
    assert woman.reasons[0][:2] == ("Sex", "female")
    assert woman.prediction == forest.predict_proba(X[1:2])[0, 1]
    assert " is 1 with probability " in str(woman)
    assert "on average: Sex is female (+0." in str(woman)


@needs("scikit-learn", "1.7", "takes no grid for partial dependence")
@pytest.mark.parametrize(
    "task, n_classes", [("Regressor", 9), ("Classifier", 2), ("Classifier", 3)]
)
def test_partial_dependence_is_that_of_scikit_learn(waves, task, n_classes):
    X, y = waves
    X, weights = X + np.outer(y, [0, 1, 0]), 1 + y
    forest = estimator("RandomForest", task).fit(X, (9 * weights).astype(int) % n_classes)
    # scikit-learn 1.9 takes its percentiles in another way than 1.10, so it is given the grid.
    spaced = np.linspace(*np.percentile(X[:, 1], [5, 95]), 20)
    for column, grid, given in [(0, np.arange(17.0), None), (1, spaced, weights)]:
        ours = forest.partial_dependence(X, column, grid_resolution=20, sample_weight=given)
        options = {"method": "brute", "custom_values": {column: grid}, "sample_weight": given}
        theirs = partial_dependence(forest, X, [column], **options)
        assert_allclose(ours.grid_values, [grid])
        assert_allclose(ours.average, theirs.average, atol=1e-12)


def test_partial_dependence_samples_a_large_table_unless_told_not_to():
    X = np.random.default_rng(0).random((12_000, 2))
    tree = DecisionTreeRegressor(max_depth=6).fit(X, X.sum(axis=1))
    exact = tree.predict(np.column_stack([np.full(len(X), 0.5), X[:, 1]])).mean()
    whole = tree.partial_dependence(X, 0, values=[0.5], max_rows=None).average.item()
    sampled = tree.partial_dependence(X, 0, values=[0.5]).average.item()
    assert abs(whole - exact) < 1e-12 < abs(sampled - exact) < 0.01
    with pytest.raises(ValueError, match="max_rows"):
        tree.partial_dependence(X, 0, max_rows=0)


@pytest.mark.parametrize("column", ["Age", "Embarked", "Boarded"])
def test_a_missing_value_is_a_point_of_its_own(passengers, column):
    X, y = passengers
    forest = estimator("RandomForest", "Regressor").fit(X, y)
    result = forest.partial_dependence(X, column, grid_resolution=4)
    [grid] = result.grid_values
    assert pd.isna(grid).tolist() == [False] * (len(grid) - 1) + [True]
    means = [forest.predict(X.assign(**{column: value})).mean() for value in grid]
    assert_allclose(result.average[0], means)
    given = forest.partial_dependence(X, column, values=grid[::-1])
    assert_allclose(given.average[0], means[::-1])


def test_wrong_requests_name_their_cause(passengers):
    X, y = passengers
    with pytest.raises(NotFittedError):
        RandomForestRegressor().shap_values(X)
    assert not hasattr(RandomForestRegressor(), "expected_value_")
    forest = estimator("RandomForest", "Classifier").fit(X, y)
    for message, call in {
        "label is 7": lambda: forest.reasons(X, label=7),
        "output is 1": lambda: forest.reasons(X, output=1),
        "feature is 'Fare'": lambda: forest.partial_dependence(X, "Fare"),
        "`old`.*`Age`": lambda: forest.partial_dependence(X, "Age", values=["old"]),
        "lacks columns.*Sex": lambda: forest.shap_values(X.drop(columns="Sex")),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_an_isolation_forest_blames_the_odd_cell():
    X = np.random.default_rng(0).normal(size=(200, 3))
    X[0, 1] = 40
    [odd] = boscage.IsolationForest(random_state=0).fit(X).reasons(X[:1], top=1)
    assert odd.reasons[0][:2] == ("x1", "40")
    assert odd.prediction < odd.expected_value


@pytest.mark.parametrize("feature", ["a", "c", ["c", "a"], "extra"], ids=str)
def test_scikit_learns_partial_dependence_of_a_tree_finds_the_column_by_name(feature):
    X = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=["a", "b", "c"])
    tree = boscage.DecisionTreeRegressor(max_depth=5).fit(X, 10 * X.a - 3 * X.c)
    reordered = X.assign(extra=X.b)[["c", "extra", "a", "b"]]
    found = partial_dependence(tree, reordered, feature, grid_resolution=5).average
    if feature == "extra":
        np.testing.assert_allclose(found, tree.predict(X).mean(), rtol=1e-5)
    else:
        assert np.array_equal(
            found, partial_dependence(tree, X, feature, grid_resolution=5).average
        )
        assert np.ptp(found) > 1
