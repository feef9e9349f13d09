"""The parameters of the estimators and their models, under MLlib's names."""

import re
from collections.abc import Callable
from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasFeaturesCol, HasLabelCol, HasSeed, HasWeightCol

_NOT_NEEDED = "each tree is grown within one task, so there is nothing to tune"

# MLlib's parameters that have no meaning here, and what to do instead.
UNSUPPORTED = {
    "maxBins": "thresholds are fitted to each node, and a category may have any number of levels",
    "minInfoGain": "limit the trees with maxDepth or minInstancesPerNode",
    "maxMemoryInMB": "taskMemoryInMB sets how many rows a task trains on",
    "cacheNodeIds": _NOT_NEEDED,
    "checkpointInterval": _NOT_NEEDED,
    "leafCol": "open the model's file with boscage.load, and call apply",
    "pruneTree": "every split is kept, so that probabilities stay as they were learned",
}


def param(
    name: str,
    doc: str,
    convert: Callable[[Any], Any],
    holds: Callable[[Any], bool] = lambda value: True,
) -> "Param[Any]":
    """A parameter that refuses a value unless it `holds`. Its `doc` says what is accepted."""

    def checked(value: Any) -> Any:
        if not holds(value := convert(value)):
            raise ValueError(f"{name} is {value!r}; expected {doc}")
        return value

    return Param(Params._dummy(), name, doc, checked)


def getter(name: str) -> Callable[[Any], Any]:
    """The method that gets a parameter."""

    def get(self: Params) -> Any:
        return self.getOrDefault(name)

    get.__doc__ = f"Gets the value of {name} or its default value."
    return get


def setter(name: str) -> Callable[[Any, Any], Any]:
    """The method that sets a parameter."""

    def set_value(self: Params, value: Any) -> Any:
        return self._set(**{name: value})

    set_value.__doc__ = f"Sets the value of {name}."
    return set_value


class Keywords(Params):
    """Parameters that are given as keywords, of which none is ignored."""

    def setParams(self, **params: Any) -> Self:
        """Sets parameters by name."""
        for name in params:
            if not self.hasParam(name):
                known = ", ".join(param.name for param in self.params)
                advice = UNSUPPORTED.get(name, f"its parameters are {known}")
                raise TypeError(f"{type(self).__name__} does not support {name}: {advice}")
        for name, value in params.items():
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def _optional(self, name: str) -> Any:
        """A parameter's value, or `None` if it has none or is empty."""
        value = self.getOrDefault(name) if self.isDefined(name) else None
        return None if value in ("", []) else value


def _is_strategy(text: str) -> bool:
    if re.fullmatch(r"\d*\.\d+|\d+\.", text):
        return 0 < float(text) <= 1
    return bool(re.fullmatch(r"auto|all|sqrt|log2|onethird|[1-9]\d*", text))


def _is_positive(number: float) -> bool:
    return number > 0


_int, _float, _text = TypeConverters.toInt, TypeConverters.toFloat, TypeConverters.toString


class ForestParams(Keywords, HasLabelCol, HasFeaturesCol, HasSeed, HasWeightCol):
    """What the estimators and their models have in common."""

    featuresCols = param(
        "featuresCols",
        "the names of plain columns to learn from, in place of the vector featuresCol",
        TypeConverters.toListString,
    )
    categoricalCols = param(
        "categoricalCols",
        "the names of plain columns whose numbers are unordered levels, as text always is",
        TypeConverters.toListString,
    )
    orderCol = param(
        "orderCol",
        "the name of a column to put the rows in order by; without it, a hash of each row does",
        _text,
    )
    numTrees = param("numTrees", "a number of trees, at least 1", _int, _is_positive)
    maxDepth = param(
        "maxDepth",
        "the most splits on a path, at least 1; None for no limit",
        lambda depth: None if depth is None else _int(depth),
        lambda depth: depth is None or depth > 0,
    )
    minInstancesPerNode = param(
        "minInstancesPerNode", "the fewest distinct rows in a leaf, at least 1", _int, _is_positive
    )
    minWeightFractionPerNode = param(
        "minWeightFractionPerNode",
        "the least fraction of a tree's weight in a leaf, from 0 to 0.5",
        _float,
        lambda fraction: 0 <= fraction <= 0.5,
    )
    featureSubsetStrategy = param(
        "featureSubsetStrategy",
        "the features that a node tries: auto, all, sqrt, log2, onethird, a count such as '3', "
        "or a fraction such as '0.5'",
        lambda strategy: _text(strategy).lower(),
        _is_strategy,
    )
    subsamplingRate = param(
        "subsamplingRate",
        "the fraction of a task's rows that each tree draws, above 0 and at most 1",
        _float,
        lambda fraction: 0 < fraction <= 1,
    )
    bootstrap = param(
        "bootstrap", "whether rows are drawn with replacement", TypeConverters.toBoolean
    )
    taskMemoryInMB = param(
        "taskMemoryInMB",
        "the memory for a task's rows, at least 1; more rows are dealt into shards",
        _int,
        _is_positive,
    )
    numShares = param(
        "numShares",
        "a number of random shards to deal the rows into; 0 for the fewest that fit taskMemoryInMB",
        _int,
        lambda count: count >= 0,
    )
    numTasks = param(
        "numTasks",
        "a number of tasks to keep busy, which never changes the model; 0 for one a free slot",
        _int,
        lambda count: count >= 0,
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(
            featuresCols=[],
            categoricalCols=[],
            orderCol="",
            numTrees=100,
            maxDepth=None,
            minInstancesPerNode=1,
            minWeightFractionPerNode=0.0,
            featureSubsetStrategy="auto",
            subsamplingRate=1.0,
            bootstrap=True,
            seed=0,
            taskMemoryInMB=2048,
            numShares=0,
            numTasks=0,
        )

    getFeaturesCols, setFeaturesCols = getter("featuresCols"), setter("featuresCols")
    getCategoricalCols = getter("categoricalCols")
    getOrderCol = getter("orderCol")
    getMaxDepth = getter("maxDepth")
    getMinInstancesPerNode = getter("minInstancesPerNode")
    getMinWeightFractionPerNode = getter("minWeightFractionPerNode")
    getFeatureSubsetStrategy = getter("featureSubsetStrategy")
    getSubsamplingRate = getter("subsamplingRate")
    getBootstrap = getter("bootstrap")
    getImpurity = getter("impurity")
    getTaskMemoryInMB = getter("taskMemoryInMB")
    getNumShares = getter("numShares")
    getNumTasks = getter("numTasks")

    def _plain_columns(self) -> list[str]:
        """The columns that `featuresCols` names, unless `featuresCol` was chosen instead."""
        names: list[str] = self.getFeaturesCols()
        if not self.isSet("featuresCol"):
            return names
        if names and self.isSet("featuresCols"):
            raise ValueError("both featuresCol and featuresCols are set; expected one of them")
        return []


class ClassifierParams(ForestParams):
    """The parameters of a forest of classes."""

    impurity = param(
        "impurity",
        "gini or entropy",
        lambda name: _text(name).lower(),
        lambda name: name in ("gini", "entropy"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(impurity="gini")


class RegressorParams(ForestParams):
    """The parameters of a forest of numbers."""

    impurity = param(
        "impurity",
        "variance, poisson or absolute_error",
        lambda name: _text(name).lower(),
        lambda name: name in ("variance", "poisson", "absolute_error"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(impurity="variance")
