"""pyfru. It takes only Arrow, so it gets the matrix already in columns.

Its regression trees never split a node of four rows, and no setting changes that.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyfru

from ..forest import Forest, forest_class
from ..job import N_TREES, Array


class Adapter(Forest):
    distribution = "pyfru"

    def features(self, x: Array) -> Any:
        columns = np.ascontiguousarray(x.T)
        return pa.table({f"x{at}": column for at, column in enumerate(columns)})

    def target(self, y: Array) -> Any:
        column = pa.chunked_array([y])
        return (
            column.cast(pa.string()).dictionary_encode() if self.job.is_classification else column
        )

    def fit(self, x: Any, y: Any) -> None:
        self.model = forest_class(pyfru, self.job.is_classification)(
            trees=N_TREES,
            tries=self.job.features_per_split(x.num_columns),
            seed=self.job.seed,
            threads=self.threads,
        )
        self.model.fit(x, y)

    def predict(self, x: Any) -> Any:
        return self.model.predict(x, validate_input=False, to_pycapsule=True)

    def decode(self, predicted: Any) -> Array:
        return np.array(pa.array(predicted).to_pylist(), dtype=np.float64)

    def use_threads(self, threads: int) -> None:
        self.model.threads = threads
