"""The library's metrics as an evaluator, for `CrossValidator` and the like."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import evaluation
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.ml.param import TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasPredictionCol, HasProbabilityCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .._boscage import Partial, describe_metric
from .._columns import spell
from ..metrics._frames import CommonOptions, settings_of
from ..metrics._rows import Rows
from ._layout import field_of, named, plain
from ._outputs import LABELS, POSITIVE
from ._params import Keywords, getter, param, setter
from ._scoring import Side, by_user, key_cells, report_on
from ._transport import Batches, fold

_text = TypeConverters.toString


class Evaluator(
    evaluation.Evaluator,
    Keywords,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasWeightCol,
    DefaultParamsReadable[Any],
    DefaultParamsWritable,
):
    """A rating, label or ranking metric of the columns of one DataFrame.

    `roc_auc`, `log_loss` and the like read `probabilityCol`, which is a vector or one score for
    the positive label. A ranking metric orders each user's rows by `predictionCol`, and takes
    `labelCol` for their grades. To join predictions with the actual rows, use `score`.
    """

    metricName = param(
        "metricName",
        "the name of a metric, such as rmse, f1_macro, roc_auc or ndcg@10",
        _text,
        lambda name: bool(describe_metric(name)),
    )
    userCol = param("userCol", "the name of the column of users, for a ranking metric", _text)
    itemCol = param("itemCol", "the name of the column of items, for a ranking metric", _text)
    threshold = param(
        "threshold", "the rating from which an item is good, and relevant", TypeConverters.toFloat
    )
    positiveLabel = param(
        "positiveLabel",
        "the label to score against the rest; by default 1 or true, else a label of under a "
        "quarter of the rows, else the later of two",
        spell,
    )
    ranks = param(
        "ranks",
        "whether a ranking metric reads predictionCol as ranks, lowest first, and not as scores",
        TypeConverters.toBoolean,
    )

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(metricName="rmse", userCol="user", itemCol="item")
        self.setParams(**params)

    getMetricName, setMetricName = getter("metricName"), setter("metricName")
    getUserCol, setUserCol = getter("userCol"), setter("userCol")
    getItemCol, setItemCol = getter("itemCol"), setter("itemCol")
    getThreshold, setThreshold = getter("threshold"), setter("threshold")
    getPositiveLabel, setPositiveLabel = getter("positiveLabel"), setter("positiveLabel")
    getRanks, setRanks = getter("ranks"), setter("ranks")
    setLabelCol = setter("labelCol")
    setPredictionCol = setter("predictionCol")
    setProbabilityCol = setter("probabilityCol")
    setWeightCol = setter("weightCol")

    def isLargerBetter(self) -> bool:
        """Whether a higher value means better predictions."""
        return describe_metric(self.getMetricName())[1]

    def _evaluate(self, dataset: DataFrame) -> float:
        return self.evaluateWithBound(dataset)[0]

    def evaluateWithBound(self, dataset: DataFrame) -> tuple[float, float]:
        """The value, and the most by which it can differ from the exact one: 0 but for areas."""
        metric, predicted = self.getMetricName(), self.getPredictionCol()
        reads, _ = describe_metric(metric)
        if reads == "probabilities":
            predicted = self.getProbabilityCol()
            if isinstance(field_of(dataset, predicted).dataType, VectorUDT):
                return self._of_vectors(dataset)
        options: CommonOptions = {
            "on": [self.getUserCol(), self.getItemCol()] if reads == "lists" else [],
            "actual_column": self.getLabelCol(),
            "predicted_column": predicted,
            "weight_column": self._optional("weightCol"),
            "threshold": self._optional("threshold"),
            "ranks": self._optional("ranks"),
            "positive": self._optional("positiveLabel"),
        }
        settings = settings_of(metric, options, CommonOptions, "Evaluator")
        sides = [
            Side.of("actual", dataset, settings, True),
            Side.of("predicted", dataset, settings),
        ]
        rows = dataset.select(*key_cells(dataset, settings), *sides[0].cells(0), *sides[1].cells(1))
        if reads == "lists":
            rows = by_user(rows)
        report = report_on(rows, sides, settings)
        [name] = report
        return report[name], report.error_bounds[name]

    def _of_vectors(self, frame: DataFrame) -> tuple[float, float]:
        if self._optional("threshold") is not None:
            raise ValueError("a threshold is for ratings, but probabilityCol holds vectors")
        vectors = named(self.getProbabilityCol())
        noted = field_of(frame, self.getProbabilityCol()).metadata
        labels = noted.get(LABELS)
        [actual] = plain(frame, [self.getLabelCol()])
        is_text = labels is not None and isinstance(labels[0], str)
        weight = named(name) if (name := self._optional("weightCol")) else F.lit(1)
        rows = frame.select(
            actual.cast("string" if is_text else "double").alias("actual"),
            vector_to_array(vectors).alias("probabilities"),
            weight.cast("double").alias("weight"),
        )
        positive = self._optional("positiveLabel") or noted.get(POSITIVE)
        state = fold(rows, partial(_fold_vectors, self.getMetricName(), labels, positive))
        if state is None:
            raise ValueError("the DataFrame has no rows")
        found: tuple[float, float] = state.finish()
        return found


def _fold_vectors(
    metric: str, labels: list[Any] | None, positive: str | None, batches: Batches
) -> Iterator[Partial]:
    """Without a list of `labels`, each is its own place in the vectors, as in MLlib."""
    for batch in filter(len, batches):
        actual, vectors, weights = batch.columns
        known = labels or list(range(len(vectors[0])))
        if actual.null_count or pc.unique(vectors.value_lengths()).to_pylist() != [len(known)]:
            raise ValueError(f"each row needs a label, and a vector of {len(known)} probabilities")
        matrix = vectors.flatten().to_numpy().reshape(len(batch), -1)
        rows = Rows(labels=list(map(spell, known)), weights=weights.to_numpy(zero_copy_only=False))
        if positive is not None:
            if positive not in rows.labels:
                raise ValueError(f"positiveLabel is `{positive}`; expected one of {rows.labels}")
            rows.positive = rows.labels.index(positive)
        places = pc.index_in(actual, pa.array(known).cast(actual.type))
        if places.null_count:
            if len(known) <= 2:
                unknown = actual.filter(places.is_null())[0]
                raise ValueError(f"the label `{unknown}` is none of the model's, {rows.labels}")
            # A class that training lacked, as in a fold it may, has the probability 0.
            places, matrix = places.fill_null(rows.class_of(None)), np.pad(matrix, [(0, 0), (0, 1)])
        rows.actual, rows.probabilities = places.to_numpy().astype(np.uint32), matrix.ravel()
        yield Partial.of(metric, rows)
