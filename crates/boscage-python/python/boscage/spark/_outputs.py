"""A model's predictions as the Arrow columns that MLlib's models add."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types as T

from .._boscage import Model, decide
from .._columns import Array, spell

# The key under which a column of probabilities lists its labels.
LABELS = "labels"
# The key under which it names the positive one of two classes.
POSITIVE = "positive"

# Labels up to here are places in the vectors, as in MLlib, even if most of them never occur.
_MAX_SPARSE_LABEL = 100

# Vectors leave Python as arrays: some of Spark's plans cannot copy a vector out of Arrow.
_VECTOR = T.ArrayType(T.DoubleType())


class Numbers:
    """The outputs of a model of numbers."""

    def fields(self) -> dict[str, T.StructField]:
        """The columns, by the parameters that name them."""
        return {"predictionCol": T.StructField("", T.DoubleType())}

    def column(self, role: str, values: Array, model: Model) -> pa.Array:
        """One of the `fields`, given the model's values."""
        return pa.array(values[:, 0])


@dataclass(frozen=True)
class Classes:
    """The outputs of a model of classes."""

    labels: list[Any]
    """The label at each place of the vectors."""
    places: list[int]
    """The place of each of the model's classes."""
    positive: int | None
    """The positive one of the model's classes."""
    n_trees: int
    thresholds: list[float] | None

    @classmethod
    def of(cls, model: Model, n_noted: int, thresholds: list[float] | None) -> "Classes":
        """`n_noted` is the number of classes in the metadata of the label, as after an indexer."""
        output = model.outputs[0]
        labels: list[Any] = output["values"] or output["labels"]
        places, values = list(range(len(labels))), output["values"]
        limit = max(_MAX_SPARSE_LABEL, 2 * len(values), n_noted)
        if values and all(value.is_integer() and 0 <= value <= limit for value in values):
            places, kind = list(map(int, values)), bool if output["kind"] == "boolean" else float
            labels = list(map(kind, range(max(places[-1] + 1, n_noted, 2))))
        if thresholds and (
            len(thresholds) != len(labels) or min(thresholds) < 0 or thresholds.count(0) > 1
        ):
            raise ValueError(
                f"thresholds is {thresholds}; expected {len(labels)} numbers, one for each class, "
                "of which none is negative and at most one is 0"
            )
        return cls(labels, places, model.positive, model.n_trees, thresholds)

    def fields(self) -> dict[str, T.StructField]:
        """The columns, by the parameters that name them."""
        kind = {bool: T.BooleanType(), float: T.DoubleType()}.get(type(self.labels[0]))
        noted: dict[str, Any] = {"ml_attr": {"num_attrs": len(self.labels)}, LABELS: self.labels}
        if self.positive is not None:
            # Labels such as 1 and 2 leave a place unused, and are two classes all the same.
            noted[POSITIVE] = spell(self.labels[self.places[self.positive]])
        return {
            "rawPredictionCol": T.StructField("", _VECTOR, metadata=noted),
            "probabilityCol": T.StructField("", _VECTOR, metadata=noted),
            "predictionCol": T.StructField("", kind or T.StringType()),
        }

    def column(self, role: str, values: Array, model: Model) -> pa.Array:
        """One of the `fields`, given the model's values."""
        probabilities = np.zeros((len(values), len(self.labels)))
        probabilities[:, self.places] = values
        if role != "predictionCol":
            return _lists(
                probabilities if role == "probabilityCol" else probabilities * self.n_trees
            )
        if not self.thresholds:
            return pa.array(self.labels).take(np.array(self.places)[decide(model, values)])
        with np.errstate(divide="ignore"):
            np.divide(probabilities, self.thresholds, out=probabilities, where=probabilities > 0)
        return pa.array(self.labels).take(probabilities.argmax(axis=1))


def _lists(matrix: Array) -> pa.Array:
    """Each row as a list."""
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())
