"""fastforest, with whole bootstrap samples and full trees in place of its smaller defaults.

It keeps its way of searching 320 rows of a large node. RAYON_NUM_THREADS sets its threads.
"""

from typing import Any

from fastforest import FastForest, FastForestClassifier

from ..forest import Forest
from ..job import N_TREES


class Adapter(Forest):
    distribution = "fastforest"

    def fit(self, x: Any, y: Any) -> None:
        make = FastForestClassifier if self.job.is_classification else FastForest
        self.model = make(
            n_trees=N_TREES,
            min_node_size=2,
            max_features="sqrt" if self.job.is_classification else 1.0,
            replacement=True,
            bootstrap_fraction=1.0,
            bootstrap_max=None,
            # Both cost time, and a numeric matrix has no use for them.
            target_statistics=False,
            date_columns={},
            seed=self.job.seed,
        ).fit(x, y)

    def saved_bytes(self) -> int:
        return self._bytes_of_model_file()
