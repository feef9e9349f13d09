"""What the benchmark needs of a library."""

import importlib.metadata
import pickle
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from .job import N_TREES, Array, Job


class Forest(ABC):
    """100 fully grown trees on bootstrap samples. Only `fit` and `predict` are timed."""

    distribution: ClassVar[str]
    """The library's name on PyPI."""
    model: Any

    def __init__(self, job: Job) -> None:
        self.job = job
        self.threads = job.threads

    @abstractmethod
    def fit(self, x: Any, y: Any) -> None:
        """Sets `model`, from the results of `features` and `target`."""

    def predict(self, x: Any) -> Any:
        return self.model.predict(x)

    def features(self, x: Array) -> Any:
        """The matrix itself, unless the library takes no NumPy arrays."""
        return x

    def target(self, y: Array) -> Any:
        return y

    def decode(self, predicted: Any) -> Array:
        """The result of `predict` as class numbers or values."""
        return np.asarray(predicted)

    def use_threads(self, threads: int) -> None:
        self.threads = threads

    def saved_bytes(self) -> int:
        """The size of the model, saved in the library's usual way."""
        return len(pickle.dumps(self.model, pickle.HIGHEST_PROTOCOL))

    def version(self) -> str:
        return importlib.metadata.version(self.distribution)

    def _bytes_of_model_file(self) -> int:
        path = self.job.folder / "model"
        self.model.save(str(path))
        return path.stat().st_size


class ScikitStyleForest(Forest):
    """A library with scikit-learn's estimators, whose defaults are the benchmark's settings."""

    estimators: ClassVar[Any]
    """The module with RandomForestClassifier and RandomForestRegressor."""

    def fit(self, x: Any, y: Any) -> None:
        make = forest_class(self.estimators, self.job.is_classification)
        self.model = make(N_TREES, n_jobs=self.threads, random_state=self.job.seed).fit(x, y)

    def use_threads(self, threads: int) -> None:
        self.model.set_params(n_jobs=threads)


def forest_class(module: Any, is_classification: bool) -> Any:
    return module.RandomForestClassifier if is_classification else module.RandomForestRegressor
