"""The fitted models."""

import os
import uuid
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pyarrow as pa
from pyspark.ml.base import PredictionModel
from pyspark.ml.classification import ProbabilisticClassificationModel
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import DenseVector, Vector
from pyspark.ml.regression import RegressionModel
from pyspark.ml.util import MLReadable, MLWritable
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from .._boscage import Model, count_nodes, model_text
from ._files import ModelReader, ModelWriter
from ._layout import Features, PlainFeatures, VectorFeatures, numbered, session_zone
from ._outputs import Classes, Numbers
from ._params import ClassifierParams, ForestParams, RegressorParams
from ._releases import batch_column
from ._transport import SentModel, no_rows, task


@dataclass
class Predictor:
    """Makes the columns for each batch of a task."""

    sent: SentModel
    features: Features
    outputs: Classes | Numbers
    roles: list[str]
    has_warned: bool = False

    def __call__(self, rows: pa.Table) -> pa.Table:
        # The notices go to the executor's log, which one batch of a task is enough for.
        with warnings.catch_warnings(record=True, action="always") as caught:
            table = self.sent.model.read(self.features.frame(rows), task().cpus())
        if caught and not self.has_warned:
            self.has_warned = True
            for warning in caught:
                warnings.warn(warning.message, stacklevel=1)
        values = self.sent.model.predict_values(table, task().cpus())
        columns = (self.outputs.column(role, values, self.sent.model) for role in self.roles)
        return pa.table(dict(zip(self.roles, columns, strict=True)))


def _read_by_rows(frame: DataFrame, column: Column) -> DataFrame:
    """The same rows, in a plan that a UDF can read.

    Spark 4.3 fails if a UDF reads vectors straight from a columnar scan, such as Parquet's. A
    filter that keeps every row comes between them, and lets other filters be pushed down.
    """
    has_vectors = '"type":"udt"' in frame.schema.json()
    return frame.where(F.hash(column.isNull()) != 0) if has_vectors else frame


class ForestModel(PredictionModel[Vector], ForestParams, MLReadable[Any], MLWritable):
    """What the two models have in common."""

    _TASK: ClassVar[str]
    _trees: SentModel
    _n_noted_classes = 0

    def _adopt(self, model: Model) -> Self:
        if model.kind != self._TASK or len(model.outputs) != 1:
            found = f"of the kind `{model.kind}`, with {len(model.outputs)} output(s)"
            raise ValueError(f"the model is {found}; expected {self._TASK} with one")
        self._trees = SentModel(model)
        return self

    def _outputs(self) -> Classes | Numbers:
        raise NotImplementedError

    @classmethod
    def fromFile(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a model's file on the driver, whether Rust, Python or the command saved it.

        It reads the columns that it was trained on or, if they had no names, `featuresCol`.
        """
        model = Model.load(path)
        return (
            cls()._adopt(model)._setDefault(numTrees=model.n_trees, featuresCols=model.names or [])
        )

    def toFile(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file on the driver, for the command, `boscage.load` or Rust."""
        self._trees.model.save(path)

    def write(self) -> ModelWriter:
        """What saves the model to a folder, on any file system that Spark can write."""
        return ModelWriter(self)

    @classmethod
    def read(cls) -> ModelReader:
        """What loads the model from a folder that it was saved to."""
        return ModelReader(cls)

    @property
    def numFeatures(self) -> int:
        """The number of plain columns, or the size of the vectors."""
        return self._trees.model.n_columns

    @property
    def featureNames(self) -> list[str] | None:
        """The name of each feature, if they had any."""
        return self._trees.model.names

    @property
    def featureImportances(self) -> Vector:
        """Each feature's part of the decrease in impurity. It favours those with many values."""
        return DenseVector(self._trees.model.impurity_importance())

    @property
    def getNumTrees(self) -> int:
        """The number of trees. As on MLlib's models, it is not a method."""
        return self._trees.model.n_trees

    @property
    def treeWeights(self) -> list[float]:
        """The weight of each tree: 1."""
        return [1.0] * self.getNumTrees

    @property
    def totalNumNodes(self) -> int:
        """The number of nodes in all the trees."""
        return count_nodes(self._trees.model)

    @property
    def toDebugString(self) -> str:
        """Every tree as text."""
        return model_text(self._trees.model)

    def predict(self, value: Vector) -> Any:
        """The prediction for one vector, on the driver."""
        return self._output("predictionCol", value)

    def _output(self, role: str, vector: Vector) -> Any:
        table = VectorFeatures("value").frame(pa.table({"value": [vector.toArray()]}))
        values = self._trees.model.predict_values(self._trees.model.read(table, 1), 1)
        return self._outputs().column(role, values, self._trees.model)[0].as_py()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        outputs, features = self._outputs(), self._features(dataset)
        fields = {role: field for role, field in outputs.fields().items() if self._optional(role)}
        names = [self.getOrDefault(role) for role in fields]
        taken = [name.lower() for name in dataset.columns + names]
        if repeated := [name for name in names if taken.count(name.lower()) > 1]:
            raise ValueError(f"the column `{repeated[0]}` already exists")
        if not fields:
            return dataset
        kind = T.StructType([T.StructField(role, field.dataType) for role, field in fields.items()])
        work = Predictor(self._trees, features, outputs, list(fields))
        inputs = features.columns(dataset)
        if isinstance(features, PlainFeatures):
            # Reading no rows finds, on the driver, what is wrong with the names and the types.
            self._trees.model.read(features.frame(no_rows(dataset.select(*numbered(inputs)))), 1)
        predicted = batch_column(work, dataset, numbered(inputs), kind)
        # Spark repeats a UDF wherever its result is used, but never a generator. Filters on the
        # other columns still pass below one.
        own = f"outputs_{uuid.uuid4().hex}"
        rows = _read_by_rows(dataset, inputs[0]).select(
            "*", F.explode(F.array(predicted)).alias(own)
        )

        def column(role: str, field: T.StructField) -> Column:
            is_vector = isinstance(field.dataType, T.ArrayType)
            values = array_to_vector(F.col(own)[role]) if is_vector else F.col(own)[role]
            return values.alias(self.getOrDefault(role), metadata=field.metadata)

        return rows.select("*", *(column(role, field) for role, field in fields.items())).drop(own)

    def _features(self, frame: DataFrame) -> Features:
        if not (names := self._plain_columns()):
            return VectorFeatures(self.getFeaturesCol())
        return PlainFeatures(names, session_zone(frame))

    def __repr__(self) -> str:
        sizes = f"numTrees={self.getNumTrees}, numFeatures={self.numFeatures}"
        return f"{type(self).__name__}: uid={self.uid}, {sizes}"


class RandomForestClassificationModel(
    ForestModel, ProbabilisticClassificationModel, ClassifierParams
):
    """A fitted `RandomForestClassifier`.

    `transform` adds the vectors `rawPrediction` and `probability`, in the order of `labels`, and
    the `prediction`: a double, or text or a boolean if the labels were.
    """

    _TASK = "classification"

    def _outputs(self) -> Classes:
        return Classes.of(self._trees.model, self._n_noted_classes, self._optional("thresholds"))

    @property
    def labels(self) -> list[Any]:
        """The label at each place of the vectors. Small whole numbers are their own places."""
        return self._outputs().labels

    @property
    def numClasses(self) -> int:
        """The size of the vectors."""
        return len(self.labels)

    def predictRaw(self, value: Vector) -> Vector:
        """The sum of the trees' probabilities for one vector, on the driver."""
        return DenseVector(self._output("rawPredictionCol", value))

    def predictProbability(self, value: Vector) -> Vector:
        """The probability of each class for one vector, on the driver."""
        return DenseVector(self._output("probabilityCol", value))


class RandomForestRegressionModel(ForestModel, RegressionModel[Vector], RegressorParams):
    """A fitted `RandomForestRegressor`. `transform` adds the `prediction`."""

    _TASK = "regression"

    def _outputs(self) -> Numbers:
        return Numbers()
