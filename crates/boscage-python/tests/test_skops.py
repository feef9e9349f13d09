"""Saving with skops, and with MLflow, which uses it."""

import copyreg
import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import boscage
from boscage import TRUSTED_TYPES
from boscage.recommend import Recommender

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")

ROW = np.arange(120)
X = pd.DataFrame({"town": np.array(["Bath", "Ely", "York"])[ROW % 3], "size": np.sin(ROW)})
Y = X["size"] + (X["town"] == "Ely")
FLAGS = Y > 0.5
WORDS = FLAGS.map({True: "yes", False: "no"})


@pytest.fixture(scope="module")
def models():
    """Every estimator, with the options that leave something in its state."""
    forest = {"n_estimators": 20, "oob_score": True}
    by_flag = {False: 1, True: 3}
    days = np.datetime64("2024-01-01") + ROW
    return [
        boscage.RandomForestClassifier(**forest, calibrate=True, costs=by_flag).fit(X, FLAGS),
        boscage.RandomForestRegressor(**forest, tune=True).fit(X, Y, time=days),
        boscage.ExtraTreesClassifier(2, class_weight=[by_flag] * 2).fit(X, np.c_[FLAGS, ~FLAGS]),
        boscage.ExtraTreesRegressor(2, warm_start=True, random_state=np.random.RandomState(0))
        .fit(X, Y, ROW)
        .set_params(n_estimators=3)
        .fit(X, Y, ROW),
        boscage.DecisionTreeClassifier(costs={"no": 1, "yes": 2}).fit(X, WORDS.astype("category")),
        boscage.DecisionTreeRegressor(categorical_features=["town"]).fit(X, Y),
        boscage.HistGradientBoostingClassifier(max_iter=3, threshold=0.4).fit(X, WORDS),
        boscage.HistGradientBoostingRegressor(max_iter=3, tune=True).fit(X, Y),
        boscage.IsolationForest(n_estimators=3).fit(X),
        boscage.RandomSurvivalForest(**forest).fit(X, pd.DataFrame({"event": FLAGS, "time": ROW})),
        boscage.CausalForest(40, random_state=0).fit(X, Y, ROW % 2),
    ]


def reloaded(model):
    return skops.io.loads(skops.io.dumps(model), trusted=TRUSTED_TYPES)


def public(model):
    return {
        k: v for k, v in vars(model).items() if k[0] != "_" and k not in ("tree_", "random_state")
    }


def test_every_estimator_comes_back_as_it_was(models):
    names = {name for name in boscage.__all__ if hasattr(getattr(boscage, name), "fit")}
    assert {type(model).__name__ for model in models} == names
    for model in models:
        for cached in "estimators_", "tree_", "unique_times_":
            getattr(model, cached, None)
        again = reloaded(model)
        assert_array_equal(again.predict(X), model.predict(X), strict=True)
        assert_equal(public(again), public(model))
        assert_equal(public(reloaded(clone(model))), public(clone(model)))
    member = models[0].estimators_[1]
    assert_array_equal(reloaded(member).tree_.value, member.tree_.value)


def test_the_list_has_just_the_types_that_are_saved(models):
    seen = pd.DataFrame({"user": ["ann", "bob", "bob"], "item": ["Up", "Up", "Heat"]})
    recommender = Recommender().fit(seen)
    assert reloaded(recommender).top().equals(recommender.top())
    saved = skops.io.dumps([*models, recommender])
    assert skops.io.get_untrusted_types(data=saved) == sorted(TRUSTED_TYPES)


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b[:99] + bytes([~b[99] & 255]) + b[100:]]
)
def test_a_damaged_model_is_an_error(models, damage):
    damaged = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(skops.io.dumps(models[0]))) as whole,
        zipfile.ZipFile(damaged, "w") as copy,
    ):
        for name in whole.namelist():
            data = whole.read(name)
            copy.writestr(name, damage(data) if name.endswith(".bin") else data)
    with pytest.raises(ValueError, match="the model cannot be used"):
        skops.io.loads(damaged.getvalue(), trusted=TRUSTED_TYPES)


def test_a_pickle_in_the_earlier_form_loads(models):
    class Earlier(pickle.Pickler):
        def reducer_override(self, value):
            if isinstance(value, boscage._boscage.Model):
                return copyreg.__newobj__, (type(value), *value.__reduce__()[1])
            if value is models[0]:
                return copyreg.__newobj__, (type(value),), vars(value)
            return NotImplemented

    Earlier(data := io.BytesIO()).dump(models[0])
    again = pickle.loads(data.getvalue())
    assert again.costs == {False: 1, True: 3}
    assert_array_equal(again.predict_proba(X), models[0].predict_proba(X))


def test_mlflow_logs_and_loads_every_estimator(models, local_mlflow):
    import mlflow.sklearn  # It reads whether to send telemetry when it is imported.

    pipeline = make_pipeline(FunctionTransformer(), clone(models[0])).fit(X, FLAGS)
    with mlflow.start_run():
        for model in [pipeline, *models]:
            logged = mlflow.sklearn.log_model(
                model,
                name="model",
                skops_trusted_types=TRUSTED_TYPES,
                input_example=X[:3] if model is pipeline else None,
                # Finding them out takes a new process for each model.
                pip_requirements=["boscage"],
            )
            assert logged.flavors["sklearn"]["serialization_format"] == "skops"
            for flavor in mlflow.sklearn, mlflow.pyfunc:
                assert_array_equal(flavor.load_model(logged.model_uri).predict(X), model.predict(X))
