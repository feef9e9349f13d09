"""Gradient boosting, beside scikit-learn's, and with all that a forest has."""

import inspect
import itertools
import math
import pickle

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import releases
import scipy.sparse
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import boscage
from boscage import HistGradientBoostingClassifier as Classifier
from boscage import HistGradientBoostingRegressor as Regressor

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")


def problem(estimator, n_rows=1000, n_classes=2, seed=0):
    """Three columns of a few dozen values, of which the last is noise, and a target above 0."""
    rng = np.random.default_rng(seed)
    X = rng.integers(40, size=(n_rows, 3)) / 10
    y = np.exp(np.sin(X[:, 0]) + 0.3 * X[:, 1] + 0.3 * rng.standard_normal(n_rows))
    return X, np.digitize(y, [2.5, 4.5][: n_classes - 1]) if is_classifier(estimator) else y


def values(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


KINDS = [
    pytest.param(Classifier(), 2, id="logit"),
    pytest.param(Classifier(), 3, id="softmax"),
    pytest.param(Regressor(), 0, id="identity"),
    pytest.param(Regressor("poisson"), 0, id="log"),
]


@parametrize_with_checks(
    [Classifier(max_iter=10, min_samples_leaf=5), Regressor(max_iter=20, min_samples_leaf=5)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "min_samples_leaf counts rows"
        for form in ["dense", "sparse"]
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ours", [Classifier, Regressor])
def test_parameters_have_the_same_order_and_defaults(ours):
    theirs = inspect.signature(getattr(sklearn.ensemble, ours.__name__)).parameters
    own = inspect.signature(ours).parameters.values()
    expected = [(p.name, p.kind, p.default) for p in theirs.values()]
    assert [(p.name, p.kind, p.default) for p in own if p.name in theirs] == expected
    assert all(f"\n{p.name} : " in ours.__doc__ for p in own)


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [*KINDS, (Regressor("gamma"), 0), (Regressor(monotonic_cst=[0, 1, 0], max_leaf_nodes=3), 0)],
)
def test_it_fits_the_model_that_scikit_learn_does(estimator, n_classes):
    X, y = problem(estimator, n_classes=n_classes)
    X[::7, 0] = np.nan
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    settings = {"max_iter": 5, "l2_regularization": 0.5, "max_depth": 4}
    ours = clone(estimator).set_params(**settings)
    theirs = getattr(sklearn.ensemble, type(ours).__name__)()
    theirs.set_params(**{k: v for k, v in ours.get_params().items() if k in theirs.get_params()})
    found, expected = (values(model.fit(X, y, weights), X) for model in (ours, theirs))
    assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize(("estimator", "n_classes"), KINDS)
def test_stages_warm_starts_files_and_sparse_input_agree(estimator, n_classes, tmp_path):
    X, y = problem(estimator, n_classes=n_classes)
    estimator = clone(estimator).set_params(max_iter=8, max_features=0.6, random_state=3)
    whole = clone(estimator).fit(X, y)
    growing = clone(estimator).set_params(max_iter=3, warm_start=True).fit(X, y)
    stages = list((whole.staged_predict_proba if n_classes else whole.staged_predict)(X))
    assert_allclose(stages[2], values(growing, X))
    assert_allclose(stages[7], values(growing.set_params(max_iter=8).fit(X, y), X))
    whole.save(tmp_path / "model")
    opened = boscage.load(tmp_path / "model")
    sparse = clone(estimator).fit(scipy.sparse.csr_array(X), y)
    for model in (opened, clone(opened).fit(X, y), pickle.loads(pickle.dumps(whole)), sparse):
        assert_array_equal(values(model, X), values(whole, X))
    assert (opened.n_iter_, opened.n_trees_per_iteration_) == (8, 3 if n_classes == 3 else 1)


@pytest.mark.parametrize("scoring", ["loss", "neg_log_loss"])
def test_early_stopping_scores_the_rows_that_are_given(scoring):
    (X, y), (X_val, y_val) = (problem(Classifier(), 400, seed=seed) for seed in (0, 1))
    model = Classifier(max_iter=500, scoring=scoring, n_iter_no_change=3)
    model.fit(X, y, X_val=X_val, y_val=y_val)
    assert 5 < model.n_iter_ < 100
    for scores, rows, labels in [
        (model.train_score_, X, y),
        (model.validation_score_, X_val, y_val),
    ]:
        losses = [log_loss(labels, shares) for shares in model.staged_predict_proba(rows)]
        assert_allclose(-scores[1:], losses, rtol=1e-5)


@pytest.mark.parametrize(
    "hold",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        pa.RecordBatch.from_pydict,
        dict,
        lambda columns: dict(pd.DataFrame(columns)),
        lambda columns: pd.DataFrame(columns).to_dict("list"),
        lambda columns: pd.DataFrame(columns).to_dict("records"),
    ],
)
def test_a_scorer_stops_early_on_any_frame(hold):
    def held(X):
        return hold(dict(zip("abc", X.T, strict=True)))

    (X, y), (X_val, y_val) = (problem(Classifier(), 200, seed=seed) for seed in (0, 1))
    model = Classifier(max_iter=3, early_stopping=True, scoring="roc_auc", random_state=0)
    expected = clone(model).fit(X, y).validation_score_
    assert_array_equal(model.fit(held(X), y).validation_score_, expected)
    expected = clone(model).fit(X, y, X_val=X_val, y_val=y_val).validation_score_
    model.fit(held(X), y, X_val=held(X_val), y_val=y_val)
    assert_array_equal(model.validation_score_, expected)


def test_an_error_in_a_scorer_ends_the_fit():
    with pytest.raises(ZeroDivisionError):
        Regressor(early_stopping=True, scoring=lambda *_: 1 / 0).fit(*problem(Regressor()))


@pytest.mark.parametrize(("estimator", "n_classes"), KINDS)
def test_a_tuned_model_has_all_that_a_forest_has(estimator, n_classes):
    (X, y), (new, actual) = (problem(estimator, n, n_classes, seed=n) for n in (800, 3000))
    model = clone(estimator).set_params(tune=True, random_state=0).fit(X, y)
    predicted = values(model, new)

    if n_classes:
        is_covered = model.predict_set(new, 0.9)[np.arange(3000), actual]
        assert abs(model.held_out_scores_["accuracy"] - model.score(new, actual)) < 0.05
    else:
        low, high = model.predict_interval(new, 0.9).T
        is_covered = (low <= actual) & (actual <= high)
        assert abs(model.held_out_scores_["r2"] - model.score(new, actual)) < 0.07
    assert 0.87 < is_covered.mean() < 0.95

    importance = model.permutation_importance(new, actual, n_repeats=1, random_state=0)
    assert importance.importances_mean[:2].min() > 10 * abs(importance.importances_mean[2])
    assert model.feature_importances_.argmin() == 2

    session = onnxruntime.InferenceSession(model.to_onnx())
    given = session.get_inputs()[0]
    rows = new.astype(np.float32 if given.type == "tensor(float)" else np.float64)
    exported = session.run(None, {given.name: rows})[-1]
    assert_allclose(
        np.reshape(exported, predicted.shape), values(model, rows), rtol=1e-4, atol=1e-6
    )

    curve = model.partial_dependence(new[:50], 0, values=[0.5, 3.0])
    means = [values(model, np.c_[np.full(50, at), new[:50, 1:]]).mean(axis=0) for at in (0.5, 3.0)]
    assert_allclose(curve.average, np.reshape(means, (2, -1)).T[-len(curve.average) :])

    assert "<svg" in model.draw().svg
    for rows, target in [(X, y), (new, actual)]:
        assert "Gradient boosting" in model.report(rows, target).html


@pytest.mark.parametrize(("estimator", "n_classes"), KINDS)
def test_shap_values_are_the_shapley_values_of_the_margin(estimator, n_classes):
    # On a full grid the columns are independent, so a tree's covers give true conditional means.
    X = np.array(list(itertools.product(range(4), repeat=3)) * 5, dtype=float)
    y = X[:, 0] * X[:, 1] + X[:, 2] + np.random.default_rng(0).random(len(X))
    y = np.digitize(y, [4, 7][: n_classes - 1]) if n_classes else y
    model = clone(estimator).set_params(max_iter=4, min_samples_leaf=1).fit(X, y)
    margins, row = model._margins(X), X[27]

    def mean_given(columns):
        return margins[(X[:, columns] == row[columns]).all(axis=1)].mean(axis=0)

    expected = np.zeros((3, margins.shape[1]))
    for order in map(list, itertools.permutations(range(3))):
        for at, column in enumerate(order):
            gain = mean_given(order[: at + 1]) - mean_given(order[:at])
            expected[column] += gain / math.factorial(3)
    found = model.shap_values(row[None])[0].reshape(3, -1)
    assert_allclose(found[:, -margins.shape[1] :], expected, atol=1e-9)
    assert_allclose(np.ravel(model.expected_value_)[-margins.shape[1] :], mean_given([]))
    has_link = n_classes > 0 or model.loss == "poisson"
    assert ("on average" in str(model.reasons(row[None])[0])) != has_link


def test_categories_of_many_levels_are_learned_and_exported():
    rng = np.random.default_rng(0)
    effects, levels = rng.standard_normal(400), rng.integers(400, size=8000)
    X = pd.DataFrame({"shop": [f"s{level}" for level in levels]})
    y = effects[levels] + 0.3 * rng.standard_normal(8000)
    for model in (Regressor(), Regressor(tune=True, random_state=0)):
        assert model.fit(X[:7000], y[:7000]).score(X[7000:], y[7000:]) > 0.85
        new = pd.DataFrame({"shop": [*X.shop[:50], "unseen"]})
        session = onnxruntime.InferenceSession(model.to_onnx())
        exported = session.run(None, {session.get_inputs()[0].name: new.shop.to_numpy(object)})[-1]
        assert_allclose(exported.ravel(), model.predict(new), atol=1e-4)


def test_duplicates_and_groups_do_not_flatter_the_score():
    rng = np.random.default_rng(0)
    X, y, groups = rng.random((200, 5)), rng.random(200), np.arange(200)
    X, y, groups = (np.repeat(part, 4, axis=0) for part in (X, y, groups))
    model = Regressor(tune=True, random_state=0)
    with pytest.warns(boscage.Notice, match="600 rows are duplicates"):
        assert model.fit(X, y).held_out_scores_["r2"] < 0.05
    X += 1e-3 * rng.random(X.shape)
    assert model.fit(X, y).held_out_scores_["r2"] > 0.5
    assert model.fit(X, y, groups=groups).held_out_scores_["r2"] < 0.05


def test_rows_that_are_equal_only_in_single_precision_are_no_trouble():
    X = np.r_[np.random.default_rng(0).random(500), 0.25, 0.25 + 1e-12][:, None]
    model = Classifier(early_stopping=True, random_state=0).fit(X, X[:, 0] > 0.5)
    assert model.held_out_scores_["accuracy"] > 0.9


@pytest.mark.parametrize("unit", [1e-7, 1, 1e7])
def test_a_tuned_poisson_model_learns_rates_in_any_unit(unit):
    X = np.arange(400.0)[:, None] % 2
    counts = np.random.default_rng(0).poisson(2 + 8 * X[:, 0])
    model = Regressor("poisson", tune=True, random_state=0).fit(X, unit * counts)
    assert_allclose(model.predict(X[:2]) / unit, [2, 10], rtol=0.25)


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
@pytest.mark.parametrize("unit", [1e-30, 1e36])
def test_a_target_beyond_the_range_of_a_log_link_is_refused(loss, unit):
    X, y = problem(Regressor(), 100)
    with pytest.raises(ValueError, match="change its unit"):
        Regressor(loss).fit(X, unit * y)


def test_validation_rows_are_routed_as_in_scikit_learn():
    setting = "enable_metadata_auto_requests"
    with sklearn.config_context(**({setting: True} if setting in sklearn.get_config() else {})):
        ours, theirs = (
            model().get_metadata_routing().fit.requests
            for model in (Regressor, sklearn.ensemble.HistGradientBoostingRegressor)
        )
    assert theirs.items() <= ours.items()


def test_an_array_of_validation_rows_leaves_the_frame_its_names_and_categories():
    X, y = problem(Regressor(), 300)
    frame = pd.DataFrame(X, columns=list("abc")).astype({"c": "category"})
    model = Regressor(max_iter=3).fit(frame[:200], y[:200], X_val=X[200:], y_val=y[200:])
    assert list(model.feature_names_in_) == list("abc")
    assert list(model.is_categorical_) == [False, False, True]


def test_validation_rows_that_cannot_be_matched_by_name_are_refused():
    columns, y = {"a": [1, 2, 3], "b": [3, 1, 2]}, [0, 1, 2]
    with pytest.raises(TypeError, match="X is a pandas frame and X_val is a polars frame"):
        Regressor().fit(pd.DataFrame(columns), y, X_val=pl.DataFrame(columns)["b", "a"], y_val=y)
    for hold in dict, pd.DataFrame, pa.table, lambda it: pl.DataFrame(it).to_dicts():
        with pytest.raises(ValueError, match="X_val has no column `b`"):
            Regressor().fit(hold(columns), y, X_val=hold({"a": y}), y_val=y)


@pytest.mark.parametrize("hold", [pd.DataFrame, dict])
def test_validation_rows_leave_an_ordered_category_its_order(hold):
    grades = pd.CategoricalDtype(["poor", "fair", "good"], ordered=True)
    X = pd.DataFrame({"cut": ["poor", "fair", "good"] * 40}).astype(grades)
    y, X_val = np.tile([0, 9, 1], 40), pd.DataFrame({"cut": ["poor"]})
    model = Regressor(max_iter=1, max_depth=1, learning_rate=1, random_state=0)
    found = model.fit(hold(X), y, X_val=hold(X_val), y_val=[0]).predict(X[:3])
    assert_allclose(found, [0, 5, 5], atol=0.01)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_shap_values_add_up_to_the_decision_function_in_its_shape(n_classes):
    X, y = problem(Classifier(), 200, n_classes)
    model = Classifier(max_iter=3).fit(X, y)
    sums = model.expected_value_ + model.shap_values(X).sum(axis=1)
    releases.assert_allclose(sums, model.decision_function(X), atol=1e-9, strict=True)


@pytest.mark.parametrize("form", [np.float32, np.float64, scipy.sparse.csr_array])
def test_dependence_under_a_link_is_the_weighted_mean_of_many_rows(form):
    X, y = problem(Classifier(), 5000, 3)
    model, weights = Classifier(max_iter=3).fit(X, y), np.arange(1.0, 5001)
    found = model.partial_dependence(form(X), 1, values=[0.5], sample_weight=weights).average
    X[:, 1] = 0.5
    assert_allclose(found[:, 0], np.average(model.predict_proba(form(X)), 0, weights))
