"""What one library is asked to do on one split, and what is measured of it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

N_TREES = 100
Array = NDArray[Any]


@dataclass(frozen=True)
class Job:
    """The settings that are the same for every library."""

    folder: Path
    """Holds the split, as x_train.npy, y_train.npy, x_test.npy and y_test.npy."""
    is_classification: bool
    threads: int
    seed: int
    repeats: int
    """The most timed calls of each kind."""
    fit_budget: float = 1.0
    """The seconds after which a fit is not repeated."""
    predict_budget: float = 0.2
    """The same for prediction."""
    one_row_calls: int = 200

    def load(self, name: str) -> Array:
        return np.asarray(np.load(self.folder / f"{name}.npy"))

    def features_per_split(self, n_features: int) -> int:
        return math.isqrt(n_features) if self.is_classification else n_features


@dataclass(frozen=True)
class Measurement:
    """The outcome of a job. Each list holds the seconds of every call, in order."""

    version: str
    fit: list[float]
    predict: list[float]
    one_row: float
    memory_bytes: int | None
    model_bytes: int
    score: float


def score(actual: Array, predicted: Array, is_classification: bool) -> float:
    """Accuracy or R², in points: 100 is perfect."""
    if predicted.shape != actual.shape:
        raise ValueError(f"predictions have the shape {predicted.shape}, not {actual.shape}")
    if is_classification:
        return 100 * float(np.mean(predicted == actual))
    actual = actual.astype(np.float64)
    return 100 * float(1 - np.mean((actual - predicted) ** 2) / np.var(actual))
