"""A table means in Spark what it means through every other interface."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from privacy import found_in, people
from pyspark.sql import functions as F
from routes import FITTING, KINDS, PREDICTING, Routes, cells, column

import boscage
from boscage.spark import (
    Evaluator,
    RandomForestClassifier,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")

# Spark has no type for the other kinds, which it holds as text.
TYPES = {
    "int": "int",
    "float": "double",
    "float32": "float",
    "boolean": "boolean",
    "date": "date",
    "naive": "timestamp_ntz",
    "zoned": "timestamp",
    "duration": "interval day to second",
    "decimal": "decimal(10, 2)",
    "long_id": "long",
    "nanoseconds": "long",
}


def in_spark(spark, X, y):
    def cell(name, value):
        if name == "duration":
            return str(value.total_seconds())
        return str(value)

    texts = [[None if v is None else cell(name, v) for v in cells(X[name])] for name in X]
    fields = ", ".join(f"`{name}` string" for name in X)
    rows = zip(range(len(y)), y.tolist(), *texts, strict=True)
    rows = spark.createDataFrame(rows, f"id int, label double, {fields}")
    rows = rows.withColumn("duration", F.col("duration").cast("decimal(20, 6)"))
    return rows.withColumns({name: F.col(name).cast(TYPES[name]) for name in X if name in TYPES})


def predictions(model, rows):
    return [
        found for _, found in sorted(model.transform(rows).select("id", "prediction").collect())
    ]


def test_every_kind_of_column_agrees_with_every_other_route(spark, tmp_path, small_batches):
    """Each node tries one feature and the target is noise, so every column matters to each tree."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({k: column(k, rng.integers(-1, len(KINDS[k]), 250)) for k in KINDS})
    # So that every route can hold every column.
    X["period"], X["long_id"] = X["period"].astype("string"), X["long_id"].fillna(2**60)
    y = rng.random(250)
    routes, rows = Routes(X, y, tmp_path), in_spark(spark, X, y).cache()

    forest = RandomForestRegressor(featuresCols=list(X), numTrees=3, featureSubsetStrategy="1")
    model, path = forest.fit(rows), tmp_path / "spark.bsc"
    model.toFile(path)
    alone = boscage.load(routes.fit("pandas", 3))
    assert boscage.load(path).is_categorical_.tolist() == alone.is_categorical_.tolist()
    assert min(model.featureImportances) > 0
    expected = predictions(model, rows)
    for route in PREDICTING:
        assert_allclose(routes.predict(route, path), expected, err_msg=f"Spark, then {route}")
    for route in FITTING:
        path = routes.fit(route, 3)
        found = predictions(RandomForestRegressionModel.fromFile(path), rows)
        assert_allclose(found, routes.predict(route, path), err_msg=f"{route}, then Spark")


@pytest.fixture
def in_zone(spark):
    yield lambda zone: spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")


def test_a_model_keeps_the_zone_of_its_session(spark, in_zone):
    moments = spark.range(0, 600, 1, 1).selectExpr("id", "timestamp_seconds(id * 39600) AS t")
    in_zone("America/New_York")
    rows = moments.selectExpr("*", "int(hour(t) BETWEEN 9 AND 17) AS label")
    model = RandomForestRegressor(featuresCols=["t"], numTrees=1, bootstrap=False).fit(rows)
    expected = [label for _, label in sorted(rows.select("id", "label").collect())]
    for zone in "UTC", "GMT+8":
        in_zone(zone)
        assert predictions(model, moments) == expected


def test_the_kind_of_text_is_decided_on_all_the_partitions(spark):
    rows = spark.range(0, 400, 1, 4).selectExpr(
        "id",
        "if(id = 0, '?', string(id)) AS number",
        "if(id = 399, 'many', string(id % 3)) AS mostly",
        "string(date_add(date'2024-01-01', int(id))) AS day",
        "id AS label",
    )
    with pytest.warns(boscage.Notice) as told:
        model = RandomForestRegressor(featuresCols=["number", "mostly", "day"], numTrees=2).fit(
            rows
        )
    said = " ".join(str(one.message) for one in told if one.filename == __file__)
    assert all(f"`{name}`" in said for name in model.featureNames)
    assert model._trees.model.categorical == [1]
    with pytest.raises(Exception, match="`day`"):
        model.transform(rows.withColumn("day", F.lit("soon"))).collect()


def is_plain(path):
    """Through Spark Connect the model is within Parquet, and its copy stands for it."""
    return path.is_file() and path.suffix != ".parquet"


def test_a_saved_model_holds_no_text_that_occurs_once(frame, tmp_path):
    """No partition has rows enough to tell on its own."""
    X, y, words = people()
    rows = frame(X.assign(label=y)).repartition(4)
    with pytest.warns(boscage.Notice, match="`name`"):
        model = RandomForestClassifier(numTrees=3, categoricalCols=["account"]).fit(rows)
    model.save(str(tmp_path / "saved"))
    model.toFile(tmp_path / "saved" / "copy")
    files = [path.read_bytes() for path in (tmp_path / "saved").rglob("*") if is_plain(path)]
    found = {word for data in [*files, model.toDebugString] for word in found_in(data, words)}
    assert found == set(X["account"])


def test_the_evaluator_scores_the_rare_class(spark):
    rows = spark.range(0, 200, 1, 1).selectExpr("1 AS x", "if(id < 10, 'bad', 'good') AS label")
    predicted = RandomForestClassifier(numTrees=1).fit(rows).transform(rows)
    assert Evaluator(metricName="recall").evaluate(predicted) == 0
    assert Evaluator(metricName="average_precision").evaluate(predicted) == pytest.approx(0.05)
