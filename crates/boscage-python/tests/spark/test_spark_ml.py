"""The estimators among MLlib's own stages."""

import io
import shutil
import subprocess
import sys

import manual
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.ml import Pipeline, PipelineModel, classification, regression
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from pyspark.sql.utils import is_remote

import boscage
from boscage.spark import (
    Evaluator,
    RandomForestClassificationModel,
    RandomForestClassifier,
    RandomForestRegressionModel,
    RandomForestRegressor,
)
from boscage.spark._params import UNSUPPORTED
from boscage.spark._transport import collected


@pytest.fixture
def passengers(frame, titanic):
    return frame(titanic[0].assign(Survived=titanic[1]))


def model_file(folder):
    """The file of a saved classifier, which a client of Spark Connect must write for itself."""
    if is_remote():
        RandomForestClassificationModel.load(str(folder)).toFile(folder / "model.bsc")
    return folder / "model.bsc"


@pytest.mark.connect
def test_a_pipeline_is_scored_by_mllib_saved_and_loaded(passengers, tmp_path):
    forest = RandomForestClassifier(numTrees=5, maxDepth=6)
    stages = [
        StringIndexer(
            inputCols=["Survived", "Sex", "Ticket"], outputCols=["label", "sex_", "ticket_"]
        ),
        VectorAssembler(
            inputCols=["sex_", "ticket_", "Age", "Fare"], outputCol="features", handleInvalid="keep"
        ),
        forest,
    ]
    fitted = Pipeline(stages=stages).fit(passengers)
    predicted = fitted.transform(passengers).cache()
    theirs = {
        "roc_auc": BinaryClassificationEvaluator(numBins=0),
        "log_loss": MulticlassClassificationEvaluator(metricName="logLoss", eps=2**-52),
    }
    for name, evaluator in theirs.items():
        assert Evaluator(metricName=name).evaluate(predicted) == pytest.approx(
            evaluator.evaluate(predicted)
        )
    assert MulticlassClassificationEvaluator(metricName="accuracy").evaluate(predicted) > 0.8

    fitted.save(str(path := tmp_path / "a pipeline"))
    loaded = PipelineModel.load(str(path))
    again = loaded.transform(passengers)
    assert again.select("probability").collect() == predicted.select("probability").collect()
    assert loaded.stages[-1].getMaxDepth() == 6 and loaded.stages[-1].uid == forest.uid
    # The indexer's levels are categories, and the slots keep their names.
    alone = boscage.load(model_file(next(path.glob("stages/2_*"))))
    assert alone.categorical_features == [0, 1]
    assert alone.feature_names_in_.tolist() == ["sex_", "ticket_", "Age", "Fare"]


@pytest.mark.parametrize("has_vectors", [False, True])
def test_predictions_for_parquet_can_be_filtered_and_scored(spark, tmp_path, has_vectors):
    """Spark reads Parquet by columns, and then takes other paths to and from Python."""
    rows = spark.range(0, 40, numPartitions=1).selectExpr("id", "int(id >= 20) AS label")
    if has_vectors:
        rows = VectorAssembler(inputCols=["id"], outputCol="features").transform(rows)
    rows.write.parquet(str(tmp_path / "rows"))
    rows = spark.read.parquet(str(tmp_path / "rows"))
    predicted = RandomForestClassifier(numTrees=1, bootstrap=False).fit(rows).transform(rows)
    assert Evaluator(metricName="accuracy").evaluate(predicted) == 1
    assert len(predicted.collect()) == 40
    assert predicted.where("prediction = 1").first()["probability"] == Vectors.dense([0, 1])


def test_cross_validation_picks_the_deeper_trees_and_is_saved(spark, tmp_path):
    rows = spark.range(0, 200, numPartitions=1).selectExpr("id AS x", "id * id AS label")
    forest = RandomForestRegressor(numTrees=2, numTasks=1)
    grid = ParamGridBuilder().addGrid(forest.maxDepth, [1, None]).build()
    validator = CrossValidator(
        estimator=forest, estimatorParamMaps=grid, evaluator=Evaluator(), numFolds=2, parallelism=2
    )
    validator.fit(rows).save(str(tmp_path / "tuned"))
    tuned = CrossValidatorModel.load(str(tmp_path / "tuned"))
    assert tuned.avgMetrics[0] > 5 * tuned.avgMetrics[1] and tuned.bestModel.getMaxDepth() is None
    assert tuned.getEstimator().getNumTrees() == 2 and not tuned.getEvaluator().isLargerBetter()
    assert tuned.transform(rows).columns == ["x", "label", "prediction"]


@pytest.mark.connect
def test_a_saved_model_opens_in_the_command_and_back(passengers, titanic_path, tmp_path):
    forest = RandomForestClassifier(
        labelCol="Sex", featuresCols=["Age", "Embarked", "Survived"], numTrees=3
    )
    model, path = forest.fit(passengers), tmp_path / "saved"
    expected = collected(model.transform(passengers).select("prediction"))[0].to_pylist()
    model.save(str(path))
    file = shutil.copy(model_file(path), tmp_path)
    command = [sys.executable, "-m", "boscage", "predict", file, titanic_path]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert pd.read_csv(io.BytesIO(printed))["prediction"].tolist() == expected
    opened = RandomForestClassificationModel.fromFile(file)
    assert collected(opened.transform(passengers).select("prediction"))[0].to_pylist() == expected

    with pytest.raises(Exception, match="already exists"):
        model.save(str(path))
    model.setPredictionCol("guess").write().overwrite().save(str(path))
    assert RandomForestClassificationModel.load(str(path)).getPredictionCol() == "guess"
    with pytest.raises(ValueError, match="not a RandomForestRegressionModel"):
        RandomForestRegressionModel.load(str(path))
    with pytest.raises(ValueError, match="of the kind `classification`"):
        RandomForestRegressionModel.fromFile(file)


def test_a_boosted_model_transforms_as_it_predicts(frame, tmp_path):
    rows = pd.DataFrame({"x": np.arange(90.0)})
    boosted = boscage.HistGradientBoostingClassifier(max_iter=5).fit(rows, np.arange(90) // 30)
    boosted.save(tmp_path / "model")
    model = RandomForestClassificationModel.fromFile(tmp_path / "model")
    found = model.transform(frame({"x": rows.x.tolist()})).orderBy("x").select("probability")
    assert_allclose([row[0].toArray() for row in found.collect()], boosted.predict_proba(rows))


def test_labels_are_places_in_the_vectors_and_thresholds_move_the_prediction(frame, tmp_path):
    def opened(labels):
        tree = boscage.DecisionTreeClassifier().fit(np.zeros((4, 1)), labels)
        tree.save(tmp_path / "tree")
        return RandomForestClassificationModel.fromFile(tmp_path / "tree")

    model, vector = opened([1, 3, 3, 3]), Vectors.dense([0])
    assert_array_equal(model.predictProbability(vector), [0, 0.25, 0, 0.75])
    assert (model.predict(vector), model.numClasses) == (3, 4)
    assert model.copy().setThresholds([0, 0.1, 1, 0.9]).predict(vector) == 1
    with pytest.raises(ValueError, match="expected 4 numbers"):
        model.copy().setThresholds([0.5, 0.5]).predict(vector)
    assert_allclose(opened([0, 0, 0, 0]).predictRaw(vector), [1, 0])
    assert opened([-1, 90210, 90210, 7]).labels == [-1, 7, 90210]

    rows = frame({"features": [[0.0]], "probability": [1]})
    with pytest.raises(ValueError, match="`probability` already exists"):
        model.transform(rows)
    predicted = model.transform(rows, {model.probabilityCol: "", model.rawPredictionCol: ""})
    assert predicted.collect()[0].asDict() == {"features": [0], "probability": 1, "prediction": 3}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForestClassifier, classification.RandomForestClassifier),
        (RandomForestRegressor, regression.RandomForestRegressor),
    ],
)
def test_each_parameter_of_mllib_works_or_is_refused(spark, ours, theirs):
    forest, mllib = ours(), theirs()
    for param in mllib.params:
        if param.name in UNSUPPORTED:
            with pytest.raises(TypeError, match=f"does not support {param.name}: "):
                ours(**{param.name: 1})
        elif mllib.hasDefault(param) and param.name != "seed":
            value, name = mllib.getOrDefault(param), param.name[0].upper() + param.name[1:]
            assert getattr(getattr(forest, f"set{name}")(value), f"get{name}")() == value
        else:
            assert forest.hasParam(param.name)
    assert (ours().getNumTrees(), ours().getMaxDepth(), ours().getSeed()) == (100, None, 0)
    for name, value in [("numTrees", 0), ("impurity", "mse"), ("featureSubsetStrategy", "1.5")]:
        with pytest.raises(ValueError, match=f"{name} is {value!r}; expected"):
            ours(**{name: value})


@pytest.mark.connect
def test_the_guide_prints_what_it_shows(spark, tmp_path):
    manual.follow(manual.ROOT / "docs/guides/spark.md", tmp_path)


def test_the_labels_1_and_2_are_two_classes(passengers):
    forest = RandomForestClassifier(featuresCols=["Sex", "Age"], numTrees=4, maxDepth=3)
    tables = [passengers.withColumn("label", passengers["Survived"] + first) for first in (0, 1)]
    areas = [Evaluator(metricName="roc_auc").evaluate(forest.fit(t).transform(t)) for t in tables]
    assert areas[1] == pytest.approx(areas[0], abs=0.02)
