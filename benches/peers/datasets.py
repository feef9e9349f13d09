"""The data sets: read from a folder or generated, then split and turned into matrices."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Dataset:
    """Features with their real categories and missing values, and a numeric target."""

    features: pd.DataFrame
    target: NDArray[Any]
    """Class numbers from 0, or float32 values."""
    is_classification: bool

    def split(self, seed: int, test_share: float = 0.2) -> tuple[Rows, Rows]:
        """Random training and test rows."""
        rows = np.random.default_rng(seed).permutation(len(self.target))
        n_train = int(len(rows) * (1 - test_share))
        return rows[:n_train], rows[n_train:]

    def matrix(self) -> NDArray[np.float32]:
        """The features with categories as ordinal codes, and NaN where a value is missing."""
        categories = self.features.select_dtypes("category")
        codes = {name: categories[name].cat.codes.replace(-1, np.nan) for name in categories}
        return np.ascontiguousarray(self.features.assign(**codes).to_numpy(np.float32))


Catalogue = dict[str, Callable[[], Dataset]]
"""Data sets by name, each loaded when it is called."""


def impute(matrix: NDArray[np.float32], train: Rows) -> NDArray[np.float32]:
    """The matrix with each NaN replaced by its column's median over the training rows."""
    filled = matrix.copy()
    for column in np.flatnonzero(np.isnan(matrix).any(axis=0)):
        seen = matrix[train, column]
        seen = seen[~np.isnan(seen)]
        filled[np.isnan(matrix[:, column]), column] = np.median(seen) if len(seen) else 0
    return filled


def read(path: Path, entry: dict[str, Any]) -> Dataset:
    """A CSV file, as an entry of index.json describes it. Only an empty cell is missing."""
    as_text = dict.fromkeys(entry.get("categorical", []), str)
    table = pd.read_csv(
        path, keep_default_na=False, na_values=[""], dtype=as_text or None, low_memory=False
    )
    table = table.drop(columns=entry.get("ignore", [])).dropna(subset=entry["target"])
    target = table.pop(entry["target"])
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].astype("category")
    if entry["task"] == "classification":
        return Dataset(table, pd.factorize(target, sort=True)[0], is_classification=True)
    return Dataset(table, target.to_numpy(np.float32), is_classification=False)


def from_folder(folder: Path) -> Catalogue:
    """The classification and regression sets of the folder's index.json, without duplicates."""
    catalogue: Catalogue = {}
    seen = set()
    for entry in json.loads((folder / "index.json").read_text(encoding="utf-8")):
        if entry["task"] in ("classification", "regression"):
            path = folder / entry["file"]
            identity = (hash(path.read_bytes()), entry["target"], entry["task"])
            if identity not in seen:
                seen.add(identity)
                catalogue[entry["name"]] = partial(read, path, entry)
    return catalogue


def generate(n_rows: int, n_features: int, n_classes: int, n_levels: int | None = None) -> Dataset:
    """A noisy target with interactions among a few features. No classes means regression."""
    rng = np.random.default_rng(0)
    shape = (n_rows, n_features)
    if n_levels is None:
        matrix = rng.standard_normal(shape, dtype=np.float32)
    else:
        matrix = rng.integers(n_levels, size=shape).astype(np.float32)
    useful = matrix[:, :8] - matrix[:, :8].mean(axis=0)
    signal = useful @ 0.7 ** np.arange(8) + 0.5 * useful[:, 0] * useful[:, 1]
    signal += 0.3 * signal.std() * rng.standard_normal(n_rows)
    table = pd.DataFrame(matrix).add_prefix("x")
    if n_classes == 0:
        return Dataset(table, signal.astype(np.float32), is_classification=False)
    cuts = np.quantile(signal, np.arange(1, n_classes) / n_classes)
    return Dataset(table, np.digitize(signal, cuts), is_classification=True)


GENERATED: Catalogue = {
    "small_1000x10": partial(generate, 1_000, 10, n_classes=2),
    "thin_30000x20": partial(generate, 30_000, 20, n_classes=2),
    "classes_10000x16": partial(generate, 10_000, 16, n_classes=10, n_levels=16),
    "flags_30000x60": partial(generate, 30_000, 60, n_classes=2, n_levels=2),
    "wide_1000x5000": partial(generate, 1_000, 5_000, n_classes=2, n_levels=3),
    "regression_15000x10": partial(generate, 15_000, 10, n_classes=0),
}

HUGE: Catalogue = {
    "tall_1000000x28": partial(generate, 1_000_000, 28, n_classes=2),
    "wide_200x50000": partial(generate, 200, 50_000, n_classes=2),
}
