"""Untuned boosters side by side: held-out loss and CPU time, as ratios to default CatBoost's.

    python -m peers.boosting_accuracy FOLDER [FOLDER ...] --results boosting.jsonl

The sets are sorted by name. Boscage's recipe was chosen on the odd ones, so the even ones are
reported. Every fit runs on one thread, and is kept in the results file so that a run can resume.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .datasets import Catalogue, Dataset, from_folder

SMALL_ROWS = 3_000
"""A set with fewer rows is split five times."""
LEAST_LOG_LOSS = 0.02
"""Below this, a ratio of log losses is decided by one or two rows."""
MOST_SECONDS = 300.0


def text_levels(features: pd.DataFrame) -> tuple[pd.DataFrame, list[int]]:
    """The features with each category as text and missing as a level, and their positions."""
    names = list(features.select_dtypes("category"))
    spelled = {name: features[name].cat.codes.astype(str).astype(object) for name in names}
    return features.assign(**spelled), [list(features).index(name) for name in names]


def catboost(data: Dataset, **settings: Any) -> tuple[Any, pd.DataFrame, dict[str, Any]]:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if data.is_classification else CatBoostRegressor
    features, categorical = text_levels(data.features)
    model = kind(thread_count=1, verbose=False, allow_writing_files=False, **settings)
    return model, features, {"cat_features": categorical}


def chimeraboost(data: Dataset) -> tuple[Any, pd.DataFrame, dict[str, Any]]:
    from chimeraboost import ChimeraBoostClassifier, ChimeraBoostRegressor

    kind = ChimeraBoostClassifier if data.is_classification else ChimeraBoostRegressor
    features, categorical = text_levels(data.features)
    return kind(thread_count=1, random_state=0), features, {"cat_features": categorical or None}


def lightgbm(data: Dataset) -> tuple[Any, pd.DataFrame, dict[str, Any]]:
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMClassifier if data.is_classification else LGBMRegressor
    names = [f"x{at}" for at in range(data.features.shape[1])]
    return kind(n_jobs=1, verbose=-1), data.features.set_axis(names, axis=1), {}


def boscage(data: Dataset) -> tuple[Any, pd.DataFrame, dict[str, Any]]:
    from boscage import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    is_classes = data.is_classification
    kind = HistGradientBoostingClassifier if is_classes else HistGradientBoostingRegressor
    return kind(tune=True, n_jobs=1, random_state=0), data.features, {}


LIBRARIES: dict[str, Callable[[Dataset], tuple[Any, pd.DataFrame, dict[str, Any]]]] = {
    "catboost": catboost,
    "boscage": boscage,
    "chimeraboost": chimeraboost,
    "lightgbm": lightgbm,
}


def loss(model: Any, features: pd.DataFrame, target: NDArray[Any], is_classes: bool) -> float:
    """Log loss or RMSE. A class that training lacked has a probability of one in a million."""
    if not is_classes:
        return float(np.sqrt(np.mean((model.predict(features) - target) ** 2)))
    is_own = np.asarray(model.classes_).astype(int) == target[:, None]
    own = (model.predict_proba(features) * is_own).sum(axis=1)
    return float(-np.log(np.where(is_own.any(axis=1), own.clip(1e-15), 1e-6)).mean())


def catboost_seconds(data: Dataset) -> float:
    """About how long CatBoost's 1,000 rounds would take, from the cost of its first few."""
    train, _ = data.split(0)
    times: list[float] = []

    class Clock:
        def after_iteration(self, _info: Any) -> bool:
            times.append(time.process_time())
            return len(times) <= 10

    model, features, extras = catboost(data)
    model.fit(features.iloc[train], data.target[train], callbacks=[Clock()], **extras)
    return 100 * (times[-1] - times[0])


def measure(library: str, data: Dataset, seed: int) -> dict[str, float]:
    model, features, extras = LIBRARIES[library](data)
    train, test = data.split(seed)
    given = features.iloc[train]
    start = time.process_time()
    model.fit(given, data.target[train], **extras)
    seconds = time.process_time() - start
    held_out = loss(model, features.iloc[test], data.target[test], data.is_classification)
    return {"loss": held_out, "seconds": seconds}


class Results:
    """The measurements so far, which are also lines of a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self.rows: list[dict[str, Any]] = [json.loads(line) for line in lines]

    def of(self, library: str, name: str) -> list[dict[str, Any]]:
        return [row for row in self.rows if (row["library"], row["set"]) == (library, name)]

    def add(self, **row: Any) -> None:
        self.rows.append(row)
        with self.path.open("a") as file:
            print(json.dumps(row), file=file)

    def why_left_out(self, name: str) -> str | None:
        for row in self.of("catboost", name)[:1]:
            if row["seconds"] > MOST_SECONDS:
                return f"CatBoost takes about {row['seconds']:.0f} s"
            if row["is_classes"] and row["loss"] < LEAST_LOG_LOSS:
                return f"CatBoost's log loss is {row['loss']:.4f}"
        return None


def run(library: str, name: str, data: Dataset, results: Results) -> None:
    key = {"library": library, "set": name, "is_classes": data.is_classification}
    n_done = len(results.of(library, name))
    if library == "catboost" and not n_done and (seconds := catboost_seconds(data)) > MOST_SECONDS:
        results.add(**key, split=0, loss=None, seconds=seconds)
    for seed in range(n_done, 5 if len(data.target) < SMALL_ROWS else 1):
        if not results.why_left_out(name):
            results.add(**key, split=seed, **measure(library, data, seed))


def report(names: list[str], results: Results) -> None:
    kept = [name for name in names if not results.why_left_out(name)]
    rows = pd.DataFrame([row for row in results.rows if row["set"] in kept])
    for figure in ("loss", "seconds"):
        table = rows.pivot_table(figure, "set", "library")
        ratios = table.div(table["catboost"], axis=0).assign(catboost=table["catboost"])
        ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
        print(f"\nCatBoost's {figure}, and the others' as a ratio\n{ratios.round(3)}")
    for name in names:
        if reason := results.why_left_out(name):
            print(f"Left out: {name}. {reason}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each with an index.json")
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--half", choices=["odd", "even"], default="even")
    parser.add_argument("--libraries", nargs="*", choices=LIBRARIES, default=list(LIBRARIES))
    args = parser.parse_args()
    catalogue: Catalogue = {}
    for folder in args.folders:
        catalogue |= from_folder(folder)
    names = sorted(catalogue)[args.half == "even" :: 2]
    results = Results(args.results)
    for library in args.libraries:
        if library == "chimeraboost":
            # Its first fit of each kind compiles its kernels.
            for name in ("breiman_glass", "titanic", "sacramento"):
                if name in catalogue:
                    measure(library, catalogue[name](), 0)
        for name in names:
            run(library, name, catalogue[name](), results)
    report(names, results)


if __name__ == "__main__":
    main()
