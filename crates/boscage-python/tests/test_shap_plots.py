"""`explain`, in the shap package's own plots."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import boscage

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")


@pytest.fixture
def passengers(titanic):
    X, y = titanic
    boarded = pd.Timestamp("1912-04-01") + pd.to_timedelta(X["PassengerId"] % 5, "D")
    X = X[["Name", "Sex", "Age", "Embarked"]].assign(
        Boarded=boarded.where(X["Parch"] < 2),
        Alone=X["SibSp"] == 0,
        Class=pd.Categorical.from_codes(3 - X["Pclass"], ["third", "second", "first"], True),
    )
    return X, y


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def totals(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


def labels(plot, *args, **options):
    """All the tick labels of a plot."""
    plt.close("all")
    plot(*args, show=False, **options)
    ticks = [axes.get_xticklabels() + axes.get_yticklabels() for axes in plt.gcf().axes]
    return {label.get_text() for some in ticks for label in some}


def test_the_plots_show_the_cells_in_words(passengers):
    X, y = passengers
    forest = boscage.RandomForestClassifier(5, max_depth=5, random_state=0).fit(X, y)
    found = forest.explain(X[:70])[:, :, "1"]
    row = {"male = Sex", "22 = Age", "1912-04-02 = Boarded", "false = Alone", "third = Class"}
    assert row <= labels(shap.plots.waterfall, found[0])
    assert row <= labels(shap.plots.bar, found[0])
    for plot in shap.plots.beeswarm, shap.plots.bar, shap.plots.heatmap:
        assert set(X) <= labels(plot, found)
    shown = labels(shap.plots.scatter, found[:, "Embarked"], color=found[:, "Boarded"])
    assert {"C", "Q", "S", "missing", "1912-04-02"} <= shown
    assert np.isfinite(plt.gcf().axes[0].get_xlim()).all()
    assert {"male", "female"} <= labels(shap.plots.scatter, found[:, "Sex"], color=found)
    assert "female" in shap.plots.force(found).html()
    drawn = shap.plots.force(found[0], matplotlib=True, show=False)
    assert "Sex = male" in {text.get_text() for text in drawn.axes[0].texts}


def test_data_is_numbers_and_a_level_keeps_its_code_in_any_table(passengers):
    X, y = passengers
    tree = boscage.DecisionTreeRegressor(max_depth=4).fit(X, y)
    found = tree.explain(X)
    assert_array_equal(found[:, "Age"].data, X["Age"])
    assert_array_equal(found[:, "Class"].data, X["Class"].cat.codes)
    assert_array_equal(found[:, "Embarked"].data == -1, X["Embarked"].isna())
    seconds = (X["Boarded"] - pd.Timestamp(0)).dt.total_seconds()
    assert_array_equal(found[:, "Boarded"].data, seconds.fillna(seconds.min() - 0.4 * 86400))
    assert_array_equal(found[:, "Embarked"].display_data, X["Embarked"].fillna("missing"))
    assert_array_equal(tree.explain(X[1:2]).data[0, 1:], found.data[1, 1:])
    assert_array_equal(tree.explain(X[60:63])[:, "Embarked"].data, found[60:63, "Embarked"].data)
    assert tree.explain(X[61:63])[0, "Embarked"].data == -1


def test_every_model_adds_up_to_what_it_predicts(passengers):
    X, y = passengers
    X, y = X[:300].drop(columns="Name"), y[:300]
    age = X["Age"].fillna(30)
    trees = boscage.ExtraTreesRegressor(3).fit(X, age)
    tuned = boscage.HistGradientBoostingRegressor(tune=True, max_iter=5).fit(X, y)
    survival = boscage.RandomSurvivalForest(3).fit(X, pd.DataFrame({"event": y == 1, "time": age}))
    causal = boscage.CausalForest(40, random_state=0).fit(X, age * y, y)
    for model in trees, trees.estimators_[1], tuned, survival, causal:
        assert_allclose(totals(model.explain(X)), model.predict(X), atol=1e-9)

    unusual = boscage.IsolationForest(n_estimators=3).fit(X)
    lengths = np.mean([tree.predict(X) for tree in unusual.estimators_], axis=0)
    assert_allclose(totals(unusual.explain(X)), lengths)

    several = boscage.DecisionTreeClassifier().fit(X, pd.DataFrame({"lived": y, "by": X["Class"]}))
    found = several.explain(X)
    assert_allclose(totals(found), np.hstack(several.predict_proba(X)), atol=1e-12)
    assert list(found.output_names) == ["lived=0", "lived=1", "by=first", "by=second", "by=third"]


@pytest.mark.parametrize(
    ("name", "n_outputs"),
    [
        ("RandomForestClassifier", 2),
        ("RandomForestRegressor", 1),
        ("ExtraTreesRegressor", 3),
        ("HistGradientBoostingClassifier", 2),
        ("HistGradientBoostingClassifier", 3),
        ("IsolationForest", 1),
    ],
)
def test_shapes_are_those_of_scikit_learns_models(waves, name, n_outputs):
    X, y = waves
    if name.endswith("Classifier"):
        y = np.arange(len(y)) % n_outputs
    elif n_outputs > 1:
        y = np.column_stack([y] * n_outputs)
    size = {"max_iter" if name.startswith("Hist") else "n_estimators": 2}
    ours = getattr(boscage, name)(**size).fit(X, y).explain(X[:5])
    theirs = shap.TreeExplainer(getattr(sklearn.ensemble, name)(**size).fit(X, y))(X[:5])
    assert (ours.shape, ours.base_values.shape) == (theirs.shape, theirs.base_values.shape)
    assert_array_equal(ours.data, theirs.data)


def test_any_kind_of_table_is_explained_in_its_own_columns(passengers):
    X, y = passengers
    X = X[["Sex", "Age", "Embarked"]]
    tree = boscage.DecisionTreeRegressor(max_depth=4).fit(X, y)
    rows, expected = X[:3], tree.explain(X[:3])
    for other in pl.from_pandas(rows), rows.to_dict("records"), rows.to_dict("list"):
        found = tree.explain(other)
        assert list(found.feature_names) == list(X)
        assert_array_equal(found.values, expected.values)
        assert_array_equal(found.display_data, expected.display_data)
    wider = tree.explain(rows.assign(id="a")[["id", "Embarked", "Age", "Sex"]])
    assert_array_equal(wider.values, np.c_[np.zeros(3), expected.values[:, ::-1]])
    assert {"unused = id", "male = Sex"} <= labels(shap.plots.waterfall, wider[0])


def test_a_sparse_matrix_is_plotted_as_a_dense_one(waves):
    X, y = waves
    found = boscage.DecisionTreeRegressor(max_depth=3).fit(X, y).explain(csr_array(X[:30]))
    assert_array_equal(found.data, X[:30])
    assert {"x0", "x1", "x2"} <= labels(shap.plots.beeswarm, found)


def test_without_shap_the_error_says_what_to_install(waves, monkeypatch):
    tree = boscage.DecisionTreeRegressor(max_depth=1).fit(*waves)
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match="pip install shap"):
        tree.explain(waves[0])
    assert len(tree.to_shap()["trees"]) == 1
