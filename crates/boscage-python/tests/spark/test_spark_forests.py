"""Training and predicting, against the same forests on one machine."""

import datetime
import decimal
import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.errors import PythonException
from pyspark.ml.functions import array_to_vector, vector_to_array
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as F
from scipy import sparse

import boscage
from boscage.spark import RandomForestClassifier, RandomForestRegressor, _models, _training
from boscage.spark._transport import collected


def column(predicted, name="prediction"):
    """A column in the order of `id`, as a vector or a matrix."""
    values = F.col(name) if name == "prediction" else vector_to_array(name)
    return np.array(
        collected(predicted.select("id", values.alias("it"))).sort_by("id")["it"].to_pylist()
    )


@pytest.mark.connect
def test_plain_columns_give_the_model_of_one_machine(frame, titanic, small_batches):
    X, y = titanic[0].drop(columns="PassengerId"), titanic[1]
    weights = 1.0 + np.arange(len(y)) % 3
    rows = frame(X.assign(label=y, w=weights, id=np.arange(len(y))))
    forest = RandomForestClassifier(
        numTrees=7, maxDepth=9, seed=3, minInstancesPerNode=2, impurity="entropy", numTasks=3
    )
    forest.setWeightCol("w").setOrderCol("id").setCategoricalCols(["Pclass"])
    # Most of the partitions are empty, and the others have one class each.
    model = forest.fit(rows.repartition(4, "label"))
    alone = boscage.RandomForestClassifier(
        7,
        max_depth=9,
        random_state=3,
        min_samples_leaf=2,
        criterion="entropy",
        categorical_features=["Pclass"],
    ).fit(X, y, weights)
    predicted = model.transform(rows.select(*reversed(rows.columns)))
    assert_array_equal(column(predicted, "probability"), alone.predict_proba(X))
    assert_array_equal(column(predicted, "rawPrediction"), 7 * alone.predict_proba(X))
    assert_array_equal(column(predicted), alone.predict(X))
    assert_array_equal(model.featureImportances.toArray(), alone.feature_importances_)
    assert model.totalNumNodes == sum(tree.tree_.node_count for tree in alone.estimators_)
    assert (model.featureNames, model.numClasses, model.getNumTrees) == (list(X), 2, 7)


def test_every_plain_type_is_read_as_on_one_machine(frame):
    i = np.arange(200)
    start = datetime.datetime(2024, 1, 30, 20)
    moments = [start + datetime.timedelta(hours=5 * int(n)) for n in i]
    X = pa.table(
        {
            "a.b `c`": pa.array(i % 7, pa.int8(), mask=i % 9 == 0),
            "float": pa.array(np.sin(i), pa.float32()),
            "price": [decimal.Decimal(int(n % 11)) / 4 for n in i],
            "flag": pa.array(i % 3 == 0, mask=i % 5 == 0),
            "day": [moment.date() for moment in moments],
            "moment": moments,
            "nothing": pa.nulls(len(i), pa.string()),
        }
    )
    y = np.cos(i) + [moment.hour for moment in moments]
    rows = frame(X.append_column("label", [y]).append_column("id", [i]))
    assert rows.schema["moment"].dataType.simpleString() == "timestamp"
    model = RandomForestRegressor(numTrees=3, orderCol="id", featureSubsetStrategy="onethird").fit(
        rows
    )
    alone = boscage.RandomForestRegressor(3, max_features=2 / 6, random_state=0).fit(X, y)
    assert_array_equal(column(model.transform(rows)), alone.predict(X))


@pytest.mark.parametrize("n_columns", [6, 50_000])
def test_dense_and_sparse_vectors_give_the_model_of_one_machine(spark, n_columns):
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(rng.integers(3, size=(60, 6)).astype(float))
    X.resize(60, n_columns)
    y = X[:, :2].toarray().sum(axis=1)
    vectors = [Vectors.sparse(n_columns, row.indices, row.data) for row in X]
    vectors[1] = Vectors.dense(vectors[1].toArray())
    rows = spark.createDataFrame(
        zip(range(60), vectors, y.tolist(), strict=True), ["id", "features", "label"]
    )
    model = RandomForestRegressor(numTrees=3, orderCol="id", subsamplingRate=0.8).fit(rows)
    expected = (
        boscage.RandomForestRegressor(3, random_state=0, max_samples=0.8).fit(X, y).predict(X)
    )
    assert_array_equal(column(model.transform(rows)), expected)
    assert (model.predict(vectors[5]), model.numFeatures) == (expected[5], n_columns)


def test_without_an_order_the_partitions_do_not_matter(frame, tmp_path):
    i = np.arange(300)
    # Spark's own hash is the same for (null, 1) and (1, null).
    a, b = pa.array(i % 5, mask=i % 2 == 0), pa.array(i % 5, mask=i % 2 == 1)
    rows = frame({"a": a, "b": b, "label": i % 3})
    forest = RandomForestClassifier(numTrees=4)
    forest.fit(rows).toFile(tmp_path / "first")
    forest.setNumTasks(1).fit(rows.orderBy(F.rand(1)).coalesce(1)).toFile(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_sorted_and_skewed_partitions_do_not_bias_shards(spark, frame):
    """So few rows are distinct that each leaf should hold its group's class frequencies."""
    counts = {("p", "no"): 16_000, ("p", "yes"): 4000, ("q", "no"): 500, ("q", "yes"): 1500}
    counts["rare", "odd"] = 200
    rows = pd.DataFrame(
        [key for key, n in counts.items() for _ in range(n)], columns=["x", "label"]
    )
    skewed = frame(rows).repartitionByRange(3, "label", "x")
    model = RandomForestClassifier(numTrees=8, taskMemoryInMB=1, bootstrap=False).fit(skewed)
    predicted = model.transform(frame({"id": [0, 1, 2], "x": ["p", "q", "rare"]}))
    assert model.labels == ["no", "odd", "yes"]
    expected = [[0.8, 0, 0.2], [0.25, 0, 0.75], [0, 1, 0]]
    assert_allclose(column(predicted, "probability"), expected, atol=0.002)
    assert column(predicted).tolist() == ["no", "yes", "odd"]
    # A tree on all the rows would have a leaf of 20,000.
    assert "20000" not in model.toDebugString.replace(",", "")


@pytest.mark.connect
def test_shards_beyond_the_trees_and_rows_without_a_label_are_told_of(frame):
    i = np.arange(400)
    rows = frame({"id": i, "label": pa.array(i >= 200, mask=i < 3)})
    with pytest.warns(UserWarning) as caught:
        model = RandomForestClassifier(numTrees=2, numShares=5).fit(rows)
    said = " ".join(str(warning.message) for warning in caught)
    assert "3 row(s) have no `label`" in said and "5 shards, but 2 trees" in said
    assert column(model.transform(rows))[[0, -1]].tolist() == [False, True]


def test_a_column_of_ids_keeps_only_the_levels_that_repeat(spark, tmp_path):
    rows = spark.range(0, 120_000, numPartitions=2).selectExpr(
        "id",
        "concat('u', if(id < 1000, id % 2, id)) AS user",
        "double(id < 1000 AND id % 2 = 1) AS label",
    )
    with pytest.warns(UserWarning, match="`user` has over 100000 levels; the 2 commonest"):
        model = RandomForestClassifier(featuresCols=["user"], numTrees=2).fit(rows)
    assert column(model.transform(rows.where("id IN (0, 1, 5000)"))).tolist() == [0, 1, 0]
    model.toFile(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 2000


@pytest.mark.parametrize("features", ["vector", "array", "plain"])
@pytest.mark.connect
def test_the_model_is_opened_once_in_a_worker_and_run_once_for_a_row(
    spark, monkeypatch, small_batches, tmp_path, features
):
    rows = spark.range(0, 1200, numPartitions=6).selectExpr("id", "id % 2 AS label")
    if features != "plain":
        values = F.array("id", "label")
        rows = rows.withColumn(
            "features", array_to_vector(values) if features == "vector" else values
        )
    model, predict = (
        RandomForestClassifier(numTrees=2).fit(rows.coalesce(1)),
        _models.Predictor.__call__,
    )

    def noting(predictor, *args):
        sent = predictor.sent
        # The attribute lasts as long as the worker keeps this model open.
        with (tmp_path / "calls").open("a") as calls:
            print(os.getpid(), int(not hasattr(sent, "is_noted")), len(args[-1]), file=calls)
        sent.is_noted = True
        return predict(predictor, *args)

    monkeypatch.setattr(
        _models, "Predictor", type("Noting", (_models.Predictor,), {"__call__": noting})
    )
    assert len(model.transform(rows).select(rows["id"], "prediction").collect()) == 1200
    # The first filter is applied before the model, and the second does not run it again.
    assert len(model.copy().transform(rows).where("id < 900 AND prediction >= 0").collect()) == 900
    calls = pd.read_csv(tmp_path / "calls", sep=" ", names=["worker", "opened", "n_rows"])
    assert calls.n_rows.sum() == 2100 and set(calls.groupby("worker").opened.sum()) == {1}
    assert model.transform(rows.limit(0)).collect() == []


def test_each_job_has_a_partition_of_its_own(spark):
    keys = spark.createDataFrame(enumerate(_training._hash_keys(37)), "job int, key int")
    placed = keys.repartition(37, "key").select("job", F.spark_partition_id())
    assert sorted(map(tuple, placed.collect())) == [(job, job) for job in range(37)]


@pytest.mark.parametrize(
    ("select", "params", "error", "message"),
    [
        ("id, id AS label WHERE id < 0", {}, ValueError, "no rows"),
        ("id, int(null) AS label", {}, ValueError, "`label` is missing in every row"),
        ("id, id / 4 AS label", {}, PythonException, "0.25; expected text, or whole numbers"),
        ("id, 1 AS label, -1 AS w", {"weightCol": "w"}, PythonException, "weight of a row is -1"),
        ("id, 1 AS label, 0 AS w", {"weightCol": "w"}, ValueError, "weight"),
        ("id, 1 AS label, 'x' AS w", {"weightCol": "w"}, TypeError, "`w` has the type string"),
        ("id, 1 AS label", {"numShares": 2}, ValueError, "shards is 2; expected from 1 to 1"),
        ("map(1, 2) AS m, 1 AS label", {}, TypeError, "`m` has the type map"),
        ("id AS features, 1 AS label", {}, TypeError, "Plain columns go in featuresCols"),
        ("sequence(0, id) AS features, 1 AS label", {}, PythonException, "both 1 and 2 features"),
        ("if(id = 1, null, array(1)) AS features, 1 AS label", {}, PythonException, "is null"),
        ("id, 1 AS label", {"featuresCols": ["id", "label"]}, ValueError, "among the featuresCols"),
        ("id, 1 AS label", {"featuresCols": ["id"], "featuresCol": "id"}, ValueError, "both"),
        ("id, 1 AS label", {"categoricalCols": ["zip"]}, ValueError, "`zip`"),
    ],
)
def test_bad_input_is_named(spark, select, params, error, message):
    columns, _, condition = select.partition(" WHERE ")
    rows = spark.sql(f"SELECT {columns} FROM range(0, 4, 1, 1) WHERE {condition or 'true'}")
    with pytest.raises(error, match=message):
        RandomForestClassifier(**params).fit(rows)
