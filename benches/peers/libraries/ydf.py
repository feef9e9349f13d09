"""Yggdrasil Decision Forests, without its depth limit of 16 and its out-of-bag scores."""

from typing import Any

import numpy as np
import ydf

from ..forest import Forest
from ..job import N_TREES

ydf.verbose(0)


class Adapter(Forest):
    distribution = "ydf"

    def fit(self, x: Any, y: Any) -> None:
        self.model = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if self.job.is_classification else ydf.Task.REGRESSION,
            num_trees=N_TREES,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=self.job.features_per_split(x.shape[1]),
            # On full trees this is faster than presorting, and than discretising.
            sorting_strategy="IN_NODE",
            compute_oob_performances=False,
            keep_non_leaf_label_distribution=False,
            pure_serving_model=True,
            num_threads=self.threads,
            random_seed=self.job.seed,
        ).train({"x": x, "y": y})
        if self.job.is_classification:
            self.classes = np.array(self.model.label_classes(), dtype=np.intp)

    def predict(self, x: Any) -> Any:
        answers = self.model.predict({"x": x}, num_threads=self.threads)
        if not self.job.is_classification:
            return answers
        # For two classes, the answer is the probability of the second.
        winners = answers.argmax(axis=1) if answers.ndim == 2 else (answers > 0.5).astype(np.intp)
        return self.classes[winners]

    def saved_bytes(self) -> int:
        return len(self.model.serialize())
