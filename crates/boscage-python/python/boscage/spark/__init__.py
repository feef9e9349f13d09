"""Forests and metrics for `pyspark.ml`, with the Rust core doing the work on the executors.

It needs the extra `boscage[spark]`, on the driver and on every executor.
"""

import importlib.util

if not all(map(importlib.util.find_spec, ["pyspark", "pyarrow"])):
    raise ModuleNotFoundError('boscage.spark needs PySpark: pip install "boscage[spark]"')

from ._estimators import RandomForestClassifier, RandomForestRegressor
from ._evaluator import Evaluator
from ._models import RandomForestClassificationModel, RandomForestRegressionModel
from ._scoring import compare, score

__all__ = [
    "Evaluator",
    "RandomForestClassificationModel",
    "RandomForestClassifier",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
    "compare",
    "score",
]

# A saved stage names its class, and must go on loading if a private module is renamed.
for _name in __all__:
    globals()[_name].__module__ = __name__
