"""The estimators."""

from typing import Any, TypeVar

from pyspark.ml.classification import ProbabilisticClassifier
from pyspark.ml.regression import Regressor
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from ._layout import Features, Layout, PlainFeatures, VectorFeatures, field_of, session_zone
from ._models import ForestModel, RandomForestClassificationModel, RandomForestRegressionModel
from ._params import ClassifierParams, ForestParams, RegressorParams, getter, setter
from ._releases import python_exceptions
from ._training import train

M = TypeVar("M", bound=ForestModel)


class ForestEstimator(ForestParams, DefaultParamsReadable[Any], DefaultParamsWritable):
    """What the two estimators have in common."""

    getNumTrees, setNumTrees = getter("numTrees"), setter("numTrees")
    setCategoricalCols = setter("categoricalCols")
    setOrderCol = setter("orderCol")
    setWeightCol = setter("weightCol")
    setMaxDepth = setter("maxDepth")
    setMinInstancesPerNode = setter("minInstancesPerNode")
    setMinWeightFractionPerNode = setter("minWeightFractionPerNode")
    setFeatureSubsetStrategy = setter("featureSubsetStrategy")
    setSubsamplingRate = setter("subsamplingRate")
    setBootstrap = setter("bootstrap")
    setImpurity = setter("impurity")
    setSeed = setter("seed")
    setTaskMemoryInMB = setter("taskMemoryInMB")
    setNumShares = setter("numShares")
    setNumTasks = setter("numTasks")

    def _trained(self, frame: DataFrame, model: M) -> M:
        """Gives an empty model its trees, and this estimator's parameters."""
        label, weight, order = self.getLabelCol(), *map(self._optional, ["weightCol", "orderCol"])
        features = self._features(frame, [name for name in (label, weight, order) if name])
        has_classes = isinstance(model, RandomForestClassificationModel)
        settings = {param.name: value for param, value in self.extractParamMap().items()}
        layout = Layout(features, label, weight, order, has_classes)
        with python_exceptions():
            model._adopt(train(frame, layout, settings))
        # As in MLlib, a model answers to its estimator's parameters, as in `transform(df, params)`.
        self._copyValues(model._resetUid(self.uid))
        if isinstance(features, PlainFeatures):
            model._setDefault(featuresCols=features.names)
        return model

    def _features(self, frame: DataFrame, others: list[str]) -> Features:
        names, as_levels = self._plain_columns(), self.getCategoricalCols()
        has_vector = self.getFeaturesCol().lower() in map(str.lower, frame.columns)
        if not (names or has_vector or self.isSet("featuresCol")):
            names = frame.drop(*others).columns
            if not names:
                raise ValueError("the DataFrame has no column to learn from")
        if self.getLabelCol().lower() in map(str.lower, names):
            raise ValueError(f"the label `{self.getLabelCol()}` is among the featuresCols")
        if unknown := [name for name in as_levels if name not in names]:
            raise ValueError(f"categoricalCols has `{unknown[0]}`, which featuresCols lacks")
        if names:
            return PlainFeatures(names, session_zone(frame), tuple(map(names.index, as_levels)))
        return VectorFeatures.described(frame, self.getFeaturesCol())


class RandomForestClassifier(ProbabilisticClassifier, ForestEstimator, ClassifierParams):
    """A random forest of classes, with the parameters of MLlib's.

    The features are the vector `featuresCol`, or the plain columns `featuresCols`, or else every
    column but the label, the weight and the order. The labels are whole numbers, text or booleans.
    `explainParams()` lists the parameters. By default it grows 100 trees in full.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def _fit(self, dataset: DataFrame) -> RandomForestClassificationModel:
        model = self._trained(dataset, RandomForestClassificationModel())
        noted = field_of(dataset, self.getLabelCol()).metadata.get("ml_attr", {})
        model._n_noted_classes = noted.get("num_vals", len(noted.get("vals", [])))
        return model


class RandomForestRegressor(Regressor[Any], ForestEstimator, RegressorParams):
    """A random forest of numbers, with the parameters of MLlib's.

    The features are the vector `featuresCol`, or the plain columns `featuresCols`, or else every
    column but the label, the weight and the order. `explainParams()` lists the parameters. By
    default it grows 100 trees in full, and each node tries every feature.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def _fit(self, dataset: DataFrame) -> RandomForestRegressionModel:
        return self._trained(dataset, RandomForestRegressionModel())
