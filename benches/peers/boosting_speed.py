"""Boosters side by side at equal settings: fit with binning, batch prediction, memory and loss.

    python -m peers.boosting_speed FOLDER [--depth 6] [--sets adult,tall]

All fit 200 rounds at rate 0.1 on 255 bins, with 31 leaves or a depth, to the same float32 matrix,
in which categories are codes. Each runs in a fresh process on one thread and on all, and is given
its better time. A ratio is the best peer's figure over boscage's.
"""

import argparse
import ctypes
import itertools
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from .boosting_accuracy import loss
from .datasets import from_folder, generate
from .timing import peak_memory

LEAST_ROWS = 3_000
LIBRARIES = ["boscage", "lightgbm", "xgboost", "hessboost", "sklearn"]
SPLIT: list[Any] = []
"""The set in hand, which each forked process inherits."""


def booster(library: str, is_classes: bool, depth: int | None, n_threads: int) -> Any:
    """XGBoost and hessboost cannot count a leaf's rows, so they ask for a hessian of 1 or 20."""
    kind = "Classifier" if is_classes else "Regressor"
    n_leaves = 2**depth if depth else 31
    settings: dict[str, Any]
    if library in ("boscage", "sklearn"):
        module = "boscage" if library == "boscage" else "sklearn.ensemble"
        name = f"HistGradientBoosting{kind}"
        settings = {"max_iter": 200, "max_leaf_nodes": n_leaves, "max_depth": depth}
        settings |= {"early_stopping": False, "l2_regularization": 1.0}
    elif library == "lightgbm":
        module, name = library, f"LGBM{kind}"
        settings = {"n_estimators": 200, "num_leaves": n_leaves, "max_depth": depth or -1}
        settings |= {"reg_lambda": 1.0, "verbose": -1}
    else:
        module = "xgboost" if library == "xgboost" else "hessboost.sklearn"
        name = ("XGB" if library == "xgboost" else "Hessboost") + kind
        settings = {"n_estimators": 200, "max_bin": 255, "tree_method": "hist", "reg_lambda": 1.0}
        settings |= {"min_child_weight": 1 if is_classes else 20, "max_depth": depth or 0}
        settings |= {} if depth else {"max_leaves": n_leaves, "grow_policy": "lossguide"}
    if library != "sklearn":
        settings["n_jobs"] = n_threads
    return getattr(__import__(module, fromlist=[name]), name)(learning_rate=0.1, **settings)


def least_seconds(call: Callable[[], object], clock: Callable[[], float], budget: float) -> float:
    """The least time of up to five calls, as many as start within `budget` seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def measure(library: str, n_threads: int, args: argparse.Namespace) -> dict[str, float]:
    data, x_train, y_train, x_test, y_test = SPLIT
    make = partial(booster, library, data.is_classification, args.depth, n_threads)
    clock = time.process_time if args.cpu_time else time.perf_counter
    model = make()
    with threadpool_limits(n_threads):
        make().fit(np.eye(4, dtype=np.float32), np.arange(4) % 2)
        start = clock()
        _, memory = peak_memory(lambda: model.fit(x_train, y_train))
        fit = clock() - start
        if fit < args.budget:
            fit = min(fit, least_seconds(lambda: make().fit(x_train, y_train), clock, args.budget))
        predict = model.predict_proba if data.is_classification else model.predict
        return {
            "fit": fit,
            "predict": least_seconds(lambda: predict(x_test), clock, args.budget),
            "megabytes": (memory or np.nan) / 1e6,
            "loss": loss(model, x_test, y_test, data.is_classification),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with an index.json")
    parser.add_argument("--depth", type=int)
    parser.add_argument("--sets", type=lambda names: names.split(","))
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=LIBRARIES)
    parser.add_argument("--budget", type=float, default=1.0, help="seconds in which to repeat")
    parser.add_argument("--cpu-time", action="store_true", help="on one thread, for a busy machine")
    args = parser.parse_args()
    # Four fifths of the tall set, which are trained on, are a million rows.
    catalogue = from_folder(args.folder) | {"tall": partial(generate, 1_250_000, 30, n_classes=2)}
    names = args.sets or [name for name in catalogue if len(catalogue[name]().target) >= LEAST_ROWS]
    thread_counts = {1} if args.cpu_time else {1, os.cpu_count() or 1}

    rows = []
    for library in args.libraries:
        booster(library, True, None, 1)  # Imported once, before any fork.
    for name in names:
        data = catalogue[name]()
        (train, test), matrix = data.split(0), data.matrix()
        SPLIT[:] = data, matrix[train], data.target[train], matrix[test], data.target[test]
        # Or a child would grow into the free heap that it inherits, and seem to need no memory.
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        for library, n_threads in itertools.product(args.libraries, thread_counts):
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                found = pool.submit(measure, library, n_threads, args).result()
            rows.append({"set": name, "library": library, "threads": n_threads, **found})
            print(rows[-1], flush=True)
    for figure in ("fit", "predict", "megabytes", "loss"):
        table = pd.DataFrame(rows).pivot_table(figure, "set", "library", "min")[args.libraries]
        if "boscage" in table and len(table.columns) > 1:
            table["ratio"] = table.drop(columns="boscage").min(axis=1) / table["boscage"]
        table.loc["geometric mean"] = np.exp(np.log(table.clip(lower=1e-9)).mean())
        print(f"\n{figure}\n{table.round(4)}")


if __name__ == "__main__":
    main()
