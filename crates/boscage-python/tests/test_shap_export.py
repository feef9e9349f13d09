"""`to_shap` in shap's `TreeExplainer`, against our own values and against brute force."""

import itertools
import math
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import shap
from numpy.testing import assert_allclose
from packaging.version import Version

import boscage
from boscage import DecisionTreeRegressor, HistGradientBoostingClassifier

RNG = np.random.default_rng(0)
# Tenths often lie just half way between two others, which is where thresholds are.
X = np.where(RNG.random((200, 3)) < 0.1, np.nan, RNG.integers(0, 60, (200, 3)) / 10)
Y = np.nan_to_num(X[:, 0] * X[:, 1] - X[:, 2], nan=7) + RNG.normal(size=200)
CLASSES = np.digitize(Y, [2, 8])
MODELS = {
    "forest": (boscage.RandomForestRegressor(5), Y, "predict"),
    "outputs": (boscage.ExtraTreesRegressor(3), np.c_[Y, 1e9 - Y], "predict"),
    "classes": (
        boscage.RandomForestClassifier(4, class_weight="balanced"),
        CLASSES,
        "predict_proba",
    ),
    "log-odds": (HistGradientBoostingClassifier(max_iter=5), Y > 4, "decision_function"),
    "softmax": (HistGradientBoostingClassifier(max_iter=5), CLASSES, "decision_function"),
    "tuned": (boscage.HistGradientBoostingRegressor(tune=True, max_iter=5), Y, "predict"),
    "survival": (
        boscage.RandomSurvivalForest(3),
        pd.DataFrame({"event": CLASSES > 0, "time": np.abs(Y)}),
        "predict",
    ),
}


def interventional(predict, rows, background):
    """Shapley values by their definition, with the background in place of absent columns."""
    n_rows, n = rows.shape
    values = 0
    for known in map(np.array, itertools.product([False, True], repeat=n)):
        mixed = np.where(known, rows[:, None], background).reshape(-1, n)
        worth = predict(mixed).reshape(n_rows, len(background), -1)
        worth = (worth - predict(background[:1])).mean(axis=1, keepdims=True)
        weights = [1 / (n * math.comb(n - 1, known.sum() - is_in)) for is_in in known]
        values = values + worth * np.where(known, weights, np.negative(weights))[:, None]
    return values if values.shape[2] > 1 else values[..., 0]


@pytest.mark.filterwarnings("error:.*shap:boscage.Notice")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", MODELS)
def test_all_three_kinds_of_values_are_right(name, dtype):
    (model, y, method), data = MODELS[name], X.astype(dtype)
    model.set_params(random_state=0).fit(data[:120], y[:120])
    rows, background = data[120:160], data[160:]
    # Random thresholds do not show that the values are short decimals.
    exported = model.to_shap(data if isinstance(model, boscage.ExtraTreesRegressor) else None)

    expected = interventional(getattr(model, method), rows, background)
    found = shap.TreeExplainer(exported, background).shap_values(rows)
    assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())

    # That explainer must have left the dictionary as it was.
    explainer, values = shap.TreeExplainer(exported), model.shap_values(rows)
    assert_allclose(explainer.shap_values(rows), values, atol=1e-11)
    assert_allclose(explainer.expected_value, model.expected_value_, atol=1e-11)
    assert_allclose(explainer.shap_interaction_values(rows).sum(axis=2), values, atol=1e-11)


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize("step", [0.1, 1e-12])
def test_the_doubles_on_either_side_of_a_threshold_go_their_own_ways(step):
    tree = DecisionTreeRegressor().fit(1 + step * np.arange(200)[:, None], Y)
    thresholds = tree.tree_.threshold[tree.tree_.feature == 0]
    rows = np.r_[thresholds, np.nextafter(thresholds, np.inf)][:, None]
    found = shap.TreeExplainer(tree.to_shap()).shap_values(rows)
    assert_allclose(found, tree.shap_values(rows), atol=1e-11)


ROUNDS = Version(shap.__version__) < Version("0.55")


@pytest.mark.filterwarnings("error:.*shap:boscage.Notice")
def test_background_values_half_way_between_scaled_ones_are_right_or_told_of():
    data = np.arange(200)[:, None] / 3
    tree = DecisionTreeRegressor().fit(data[::2], Y[::2])
    with pytest.warns(boscage.Notice, match="column `x0`") if ROUNDS else nullcontext():
        exported = tree.to_shap()
    exported = tree.to_shap(data) if ROUNDS else exported
    found = shap.TreeExplainer(exported, data[1::2]).shap_values(data)
    assert_allclose(found, interventional(tree.predict, data, data[1::2]), atol=1e-5)


@pytest.mark.skipif(not ROUNDS, reason="this shap keeps thresholds in double precision")
def test_splits_finer_than_float32_are_told_of_and_checked_against_given_rows():
    is_late = np.arange(200) % 2
    rows = np.c_[X[:, 0], 1.7e9 + is_late + 1]
    tree = DecisionTreeRegressor().fit(rows[:100], (Y + 50 * is_late)[:100])
    with pytest.warns(boscage.Notice, match="go wrong on column `x1`"):
        tree.to_shap()
    with pytest.raises(ValueError, match="`x1` between 1700000001.0 and 1700000002.0"):
        tree.to_shap(rows)
    # The threshold rounds to below the early rows, but another float32 lies before the late ones.
    rows[:, 1] += 999 * is_late
    found = shap.TreeExplainer(tree.to_shap(rows), rows[100:]).shap_values(rows[:20])
    assert_allclose(found, interventional(tree.predict, rows[:20], rows[100:]), atol=1e-4)


@pytest.mark.filterwarnings("ignore::boscage.Notice")
def test_a_tree_of_more_nodes_than_shap_can_number_is_right():
    data = np.random.default_rng(0).integers(0, 1000, (20_000, 3)).astype(float)
    tree = DecisionTreeRegressor(splitter="random", random_state=0).fit(data, np.arange(20_000))
    assert tree.tree_.node_count > 2**15
    exported, rows, background = tree.to_shap(), data[:10], data[10:20]
    assert_allclose(shap.TreeExplainer(exported).shap_values(rows), tree.shap_values(rows))
    found = shap.TreeExplainer(exported, background).shap_values(rows)
    assert_allclose(found, interventional(tree.predict, rows, background), atol=0.01)


@pytest.mark.filterwarnings("error:.*shap:boscage.Notice")
def test_a_path_through_more_columns_than_shap_can_weigh_is_told_of():
    DecisionTreeRegressor().fit(np.eye(31), np.arange(31)).to_shap()
    with pytest.warns(boscage.Notice, match="31 different columns"):
        DecisionTreeRegressor().fit(np.eye(32), np.arange(32)).to_shap()


def test_booleans_infinities_and_an_isolation_forest_are_right():
    frame = pd.DataFrame({"a": np.where(X[:, 0] > 5, np.inf, X[:, 0]), "flag": Y > 4})
    frame["maybe"] = pd.array(np.where(np.isnan(X[:, 1]), None, X[:, 1] > 2), "boolean")
    numbers = frame.astype(float).to_numpy()
    for model in [
        boscage.RandomForestRegressor(3, random_state=0),
        boscage.HistGradientBoostingRegressor(max_iter=9, min_samples_leaf=3),
        boscage.IsolationForest(n_estimators=3, random_state=0),
    ]:
        explainer = shap.TreeExplainer(model.fit(frame, Y).to_shap(frame))
        assert_allclose(explainer.shap_values(numbers), model.shap_values(frame), atol=1e-11)


@pytest.mark.parametrize("model", [boscage.RandomForestClassifier, HistGradientBoostingClassifier])
def test_shap_gives_probabilities_only_where_they_are_the_models(model):
    def explainer(fitted):
        return shap.TreeExplainer(fitted.to_shap(X), X[:20], model_output="probability")

    plain = model(max_depth=2, random_state=0).fit(X, Y > 4)
    found = explainer(plain)(X[:9])
    totals = (found.base_values + found.values.sum(axis=1)).reshape(9, -1)
    assert_allclose(totals[:, -1], plain.predict_proba(X[:9])[:, 1], atol=1e-6)

    calibrated = model(max_depth=2, random_state=0, calibrate=True).fit(X, Y > 4)
    found = shap.TreeExplainer(calibrated.to_shap(X)).shap_values(X[:9])
    assert_allclose(found, calibrated.shap_values(X[:9]), atol=1e-12)
    with pytest.raises(NotImplementedError, match="probability"):
        explainer(calibrated)(X[:9])


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize(
    ("cells", "options", "holds"),
    [
        (np.array(["a", "b", "c"])[CLASSES], {}, "categories"),
        (pd.Categorical(10 * CLASSES, ordered=True), {}, "categories"),
        (10 * CLASSES, {"categorical_features": ["odd"]}, "categories"),
        (pd.to_datetime(CLASSES, unit="D"), {}, "dates"),
        (pd.to_timedelta(CLASSES, unit="D"), {}, "durations"),
        (np.array(["so bad", "so so", "not bad"])[CLASSES], {"text_features": ["odd"]}, "words"),
    ],
)
def test_a_column_that_shap_cannot_read_is_named(cells, options, holds):
    tree = DecisionTreeRegressor(**options).fit(pd.DataFrame({"x": X[:, 0], "odd": cells}), Y)
    with pytest.raises(ValueError, match=f"`odd` holds {holds}.*Use `explain`"):
        tree.to_shap()


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    with pytest.raises(ValueError, match="by position"):
        DecisionTreeRegressor().fit(frame, Y).to_shap(frame[["b", "a", "c"]])


def test_id3_and_causal_forests_are_refused_but_explained(tmp_path):
    frame = pd.DataFrame({"x": X[:, 0]})
    frame.assign(y=Y > 4).to_csv(tmp_path / "rows.csv", index=False)
    train = "-m boscage train rows.csv --target y --learner id3 --output id3.bsc"
    subprocess.run([sys.executable, *train.split()], cwd=tmp_path, check=True, capture_output=True)
    id3 = boscage.load(tmp_path / "id3.bsc")
    with pytest.raises(ValueError, match="splits column `x` otherwise than in two"):
        id3.to_shap()
    found = id3.explain(frame)
    assert_allclose(found.base_values + found.values[:, 0], id3.predict_proba(frame), atol=1e-12)
    causal = boscage.CausalForest(40).fit(X, Y, np.arange(200) % 2)
    with pytest.raises(ValueError, match="not a sum over trees"):
        causal.to_shap()
