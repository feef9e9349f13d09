"""Metrics in Spark, against MLlib's and against those of one machine."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyspark.errors import PythonException
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as F

from boscage import metrics
from boscage.spark import Evaluator, compare, score
from boscage.spark._transport import collected

KEYS = ["user", "item"]

pytestmark = pytest.mark.filterwarnings("ignore:.*only among the actual rows")


def mllib(name, rows):
    """One of MLlib's classes of metrics. Its Python wrapper would send each row through Python."""
    return getattr(rows.sparkSession._jvm.org.apache.spark.mllib.evaluation, name)(rows._jdf)


def mllib_rankings(spark, predicted, actual, grades):
    """MLlib's `RankingMetrics`, whose Python wrapper drops the grades. Without any, all are 1."""
    jvm, users = spark._jvm, spark._jvm.java.util.ArrayList()
    for items, relevant, values in zip(predicted, actual, grades, strict=True):
        doubles = spark.sparkContext._gateway.new_array(jvm.double, len(values))
        for at, value in enumerate(values):
            doubles[at] = value
        arrays = [jvm.java.util.ArrayList(one).toArray() for one in (items, relevant)]
        users.add(jvm.scala.Tuple3(*arrays, doubles))
    rdd, kind = spark._jsc.parallelize(users, 1).rdd(), jvm.scala.reflect.ClassTag.AnyRef()
    return jvm.org.apache.spark.mllib.evaluation.RankingMetrics(rdd, kind)


def ratings(seed, n_users, value):
    """Four in five of the pairs of some users and 30 items, shuffled."""
    rng = np.random.default_rng(seed)
    users, items = np.divmod(rng.permutation(n_users * 30)[: n_users * 24], 30)
    return pd.DataFrame(
        {"user": users, "item": [f"i{n}" for n in items], "value": value(rng, len(users))}
    )


def stars(rng, n):
    return rng.integers(1, 6, n)


def guesses(rng, n):
    return rng.uniform(1, 5, n)


def assert_same(ours, alone):
    assert ours.notes == alone.notes
    values = [[row["value"] for row in report.rows()] for report in (ours, alone)]
    assert values[0] == pytest.approx(values[1], rel=1e-12)


@pytest.mark.connect
def test_joined_tables_give_the_values_of_one_machine(frame, small_batches):
    actual = ratings(0, 40, stars)
    predicted = {"old": ratings(1, 36, guesses), "new": ratings(2, 44, stars)}
    # Ids that a float cannot tell apart.
    for table in (actual, *predicted.values()):
        table["user"] += 2**60
    names = [
        "rmse",
        "mae",
        "r2",
        "f1",
        "mcc",
        "roc_auc",
        "ndcg@5",
        "map@10",
        "mrr",
        "recall@3",
        "prediction_coverage",
    ]
    frames = {name: frame(table) for name, table in predicted.items()}
    with pytest.warns(UserWarning, match="rows that every table has"):
        ours = compare(frame(actual), frames, names, on=KEYS, threshold=4)
    assert_same(ours, metrics.compare(actual, predicted, names, on=KEYS, threshold=4))
    assert set(ours.error_bounds.values()) == {0}


def test_labels_that_a_partition_lacks_are_numbered_alike(frame, small_batches):
    ids = np.arange(600)
    actual = pd.DataFrame({"id": ids, "label": [f"c{n}" for n in ids // 50], "w": ids // 100 % 3})
    predicted = pd.DataFrame({"id": ids, "other": 0, "prediction": [f"c{n}" for n in ids // 45]})
    names, options = (
        ["f1_macro", "kappa", "recall"],
        {"on": "id", "weight_column": "w", "positive": "c2"},
    )
    ours = score(frame(actual), frame(predicted), names, **options)
    assert_same(ours, metrics.score(actual, predicted, names, **options))

    actual, predicted = (
        actual.assign(label=ids % 3 == 0),
        predicted.assign(prediction=np.minimum(ids / 300, 1)),
    )
    names, options = ["f1", "log_loss", "average_precision"], {"on": "id", "weight_column": "w"}
    ours = score(frame(actual), frame(predicted), names, **options)
    assert_same(ours, metrics.score(actual, predicted, names, **options))


def test_lists_stay_whole_when_spark_must_cluster_by_every_key(spark, frame):
    actual, predicted = ratings(0, 20, stars), ratings(1, 20, guesses)
    settings = {"requireAllClusterKeysForDistribution": "true", "adaptive.enabled": "false"}
    settings = {f"spark.sql.{name}": value for name, value in settings.items()}
    settings["spark.sql.shuffle.partitions"] = "3"
    earlier = {name: spark.conf.get(name) for name in settings}
    try:
        for name, value in settings.items():
            spark.conf.set(name, value)
        ours = score(frame(actual), frame(predicted), "ndcg@10", on=KEYS)
    finally:
        for name, value in earlier.items():
            spark.conf.set(name, value)
    assert_same(ours, metrics.score(actual, predicted, "ndcg@10", on=KEYS))


def test_a_label_that_is_rare_in_the_whole_table_is_the_positive_one(frame, small_batches):
    actual = pd.DataFrame({"id": range(200), "label": ["bad"] * 10 + ["good"] * 190})
    report = score(frame(actual), frame(actual.assign(label="good")), "recall", on="id")
    assert (report.positive, report["recall"]) == ("bad", 0)
    rows = frame(actual.assign(prediction="good"))
    assert Evaluator(metricName="recall").evaluate(rows) == 0
    assert Evaluator(metricName="recall", positiveLabel="good").evaluate(rows) == 1


def test_places_in_lists_need_the_option_for_ranks(frame, small_batches):
    lists = pd.DataFrame([(u, i, i + 1) for u in range(9) for i in range(4)], columns=[*KEYS, "at"])
    tables = frame(lists.loc[lists["item"] == 0, KEYS]), frame(lists)
    with pytest.raises(ValueError, match="`ranks`"):
        score(*tables, "mrr", on=KEYS)
    assert score(*tables, "mrr", on=KEYS, ranks=True)["mrr"] == 1
    rows = frame(lists.assign(label=1 * (lists["item"] == 0)))
    assert Evaluator(metricName="mrr", predictionCol="at", ranks=True).evaluate(rows) == 1


@pytest.mark.classic
def test_ratings_equal_mllib(frame):
    actual, predicted = (ratings(0, 20, value) for value in (stars, guesses))
    weights = 1.0 + actual["user"] % 3
    rows = frame({"p": predicted["value"], "a": actual["value"] * 1.0, "w": weights})
    weighted, plain = mllib("RegressionMetrics", rows), mllib("RegressionMetrics", rows.drop("w"))
    expected = {
        "rmse": weighted.rootMeanSquaredError(),
        "mse": weighted.meanSquaredError(),
        "mae": weighted.meanAbsoluteError(),
    }
    tables = frame(actual.assign(w=weights)), frame(predicted)
    ours = score(*tables, expected, on=KEYS, weight_column="w")
    assert dict(ours) == pytest.approx(expected, rel=1e-12)
    # With weights, MLlib's R² changes with their scale, so it is another measure.
    ours = score(*tables, "r2", on=KEYS, actual_column="value")
    assert ours["r2"] == pytest.approx(plain.r2(), rel=1e-12)


@pytest.mark.classic
def test_labels_equal_mllib(frame):
    rng = np.random.default_rng(0)
    vectors, labels = rng.dirichlet(np.ones(4), 500), rng.integers(4, size=500) * 1.0
    columns = {
        "prediction": vectors.argmax(axis=1) * 1.0,
        "label": labels,
        "w": rng.uniform(size=500),
    }
    rows = frame(columns | {"probability": vectors.tolist(), "id": np.arange(500)})
    theirs = mllib("MulticlassMetrics", rows.drop("id"))
    expected = {
        "accuracy": theirs.accuracy(),
        "precision_weighted": theirs.weightedPrecision(),
        "recall_weighted": theirs.weightedRecall(),
        "f1_weighted": theirs.weightedFMeasure(),
        "f2_weighted": theirs.weightedFMeasure(2.0),
        "precision": theirs.precision(2.0),
        "recall": theirs.recall(2.0),
        "f1": theirs.fMeasure(2.0),
    }
    actual, predicted = rows.select("id", "label", "w"), rows.select("id", "prediction")
    ours = score(actual, predicted, expected, on="id", weight_column="w", positive=2)
    assert dict(ours) == pytest.approx(expected, rel=1e-12)

    rows = rows.withColumn("probability", array_to_vector("probability"))
    evaluator = Evaluator(metricName="log_loss", weightCol="w")
    assert evaluator.evaluate(rows) == pytest.approx(theirs.logLoss(1e-15), rel=1e-12)
    found = evaluator.setMetricName("f1").setPositiveLabel(2).evaluate(rows)
    assert found == pytest.approx(expected["f1"], rel=1e-12)


@pytest.mark.classic
def test_rankings_equal_mllib(spark, frame, small_batches):
    actual, predicted = ratings(0, 30, stars), ratings(1, 28, guesses)
    actual = actual[actual["value"] > 3].assign(value=lambda table: table["value"] - 3.0)
    actual = actual[actual["user"] > 1].reset_index(drop=True)

    def lists(table, name):
        by_user = table.sort_values("value", ascending=False).groupby("user")[name].agg(list)
        return [by_user.get(user, []) for user in range(30)]

    items = lists(predicted, "item"), lists(actual, "item")
    theirs = mllib_rankings(spark, *items, [[]] * 30)
    graded = mllib_rankings(spark, *items, lists(actual, "value"))
    expected = {
        "precision@5": theirs.precisionAt(5),
        "precision@40": theirs.precisionAt(40),
        "recall@5": theirs.recallAt(5),
        "map": theirs.meanAveragePrecision(),
        "map_min@5": theirs.meanAveragePrecisionAt(5),
        "ndcg_exp@5": graded.ndcgAt(5),
    }
    # MLlib counts a user with nothing relevant as 0.
    options = {"on": KEYS, "without_relevant": "zero"}
    ours = score(frame(actual), frame(predicted), expected, **options)
    assert dict(ours) == pytest.approx(expected, rel=1e-12)
    ours = score(frame(actual[KEYS]), frame(predicted), "ndcg@5", **options)
    assert ours["ndcg@5"] == pytest.approx(theirs.ndcgAt(5), rel=1e-12)


def test_an_evaluator_ranks_the_rows_of_each_user(frame, small_batches):
    actual, predicted = (ratings(0, 20, value) for value in (stars, guesses))
    rows = frame(actual.assign(prediction=predicted["value"]))
    found = Evaluator(metricName="ndcg@3", labelCol="value", threshold=4).evaluate(rows)
    assert found == pytest.approx(
        metrics.score(actual, predicted, "ndcg@3", on=KEYS, threshold=4)["ndcg@3"]
    )


def test_an_area_of_many_scores_is_within_its_bound(spark):
    rows = spark.range(0, 100_000, numPartitions=2).select(F.rand(1).alias("probability"))
    rows = rows.withColumn("label", F.rand(9) < F.col("probability"))
    value, bound = Evaluator(metricName="roc_auc").evaluateWithBound(rows)
    local = collected(rows)
    assert (
        0 < abs(value - metrics.roc_auc_score(local["label"], local["probability"])) <= bound < 1e-4
    )


def test_bad_input_is_named(frame):
    actual = frame({"user": ["u", "u"], "item": ["a", "b"], "value": [1.0, 2.0]})
    with pytest.raises(PythonException, match=r"predicted: the key .*\ba\b.* is in several rows"):
        score(actual, actual.withColumn("item", F.lit("a")), "ndcg@3", on=KEYS)
    with pytest.raises(PythonException, match="column `value` has a missing value in a row"):
        score(actual, actual.withColumn("value", F.lit(None)), "rmse", on=KEYS)
    with pytest.raises(ValueError, match="no key is in every table"):
        score(actual, actual.withColumn("user", F.lit("v")), "rmse", on=KEYS)
    with pytest.raises(ValueError, match="no rows"):
        Evaluator(labelCol="value", predictionCol="value").evaluate(actual.limit(0))
    with pytest.raises(ValueError, match="name the key columns"):
        score(actual, actual)
    with pytest.raises(ValueError, match="on one machine"):
        score(actual, actual, "novelty@3", on=KEYS)
    with pytest.raises(TypeError, match="no parameter 'by_user'"):
        score(actual, actual, on=KEYS, by_user=True)
    with pytest.raises(ValueError, match="there is no metric `areaUnderROC`"):
        Evaluator(metricName="areaUnderROC")


def test_the_example_finds_the_better_recommender(spark):
    example = runpy.run_path(Path(__file__).parents[4] / "examples" / "spark_recommenders.py")
    report = example["compare_files"](spark, *example["MADE_UP"])
    assert [row["value"] for row in report.rows() if row["metric"] == "mae"] == [1.5, 0.375]
