"""The tuned forest beside the default forests of other libraries, and default LightGBM.

python -m peers.tuning FOLDER            # the peers' results come from tuning.json
python -m peers.tuning FOLDER NAME,..    # other sets, beside boscage's own defaults
python -m peers.tuning FOLDER --measure LIBRARY..   # renews those peers in tuning.json
python -m peers.tuning --noise           # the reported score beside that of held-out rows

Each library has one thread, and cost is processor time.
"""

import argparse
import importlib
import json
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

import numpy as np

from .datasets import Catalogue, Dataset, Rows, from_folder
from .forest import forest_class
from .job import score
from .report import table

SETS = (
    "adult,bank_marketing,covertype,connect4,madelon,higgs,splice,"
    "california_housing,diamonds,wine_quality"
)
FORESTS = ["scikit-learn", "ydf", "fastforest"]
SAVED = Path(__file__).with_suffix(".json")
LEVEL = 0.25
"""The points by which a score may be lower and still be level."""

Predict = Callable[[Rows], Any]
Library = Callable[[Dataset, Rows, int], Predict]
"""Fits some rows with a seed."""


def boscage(data: Dataset, rows: Rows, seed: int, tune: bool = False) -> Predict:
    make = forest_class(importlib.import_module("boscage"), data.is_classification)
    model = make(tune=tune, n_jobs=1, random_state=seed)
    model.fit(data.features.iloc[rows], data.target[rows])
    return lambda rows: model.predict(data.features.iloc[rows])


def scikit_learn(data: Dataset, rows: Rows, seed: int) -> Predict:
    make = forest_class(importlib.import_module("sklearn.ensemble"), data.is_classification)
    matrix = data.matrix()
    model = make(random_state=seed).fit(matrix[rows], data.target[rows])
    return lambda rows: model.predict(matrix[rows])


def ydf(data: Dataset, rows: Rows, seed: int) -> Predict:
    import ydf

    texts = dict.fromkeys(data.features.select_dtypes("category"), object)
    frame = data.features.astype(texts).fillna(dict.fromkeys(texts, "")).copy()
    task = ydf.Task.CLASSIFICATION if data.is_classification else ydf.Task.REGRESSION
    learner = ydf.RandomForestLearner(label="_y", task=task, num_threads=1, random_seed=seed)
    model = learner.train(frame.iloc[rows].assign(_y=data.target[rows]), verbose=0)
    predict = model.predict_class if data.is_classification else model.predict
    return lambda rows: predict(frame.iloc[rows]).astype(data.target.dtype)


def fastforest(data: Dataset, rows: Rows, seed: int) -> Predict:
    os.environ["RAYON_NUM_THREADS"] = "1"
    from fastforest import FastForest, FastForestClassifier

    make = FastForestClassifier if data.is_classification else FastForest
    model = make(seed=seed, allow_new_missing=True)
    model.fit(data.features.iloc[rows], data.target[rows])
    return lambda rows: model.predict(data.features.iloc[rows])


def lightgbm(data: Dataset, rows: Rows, seed: int) -> Predict:
    from lightgbm import LGBMClassifier, LGBMRegressor

    make = LGBMClassifier if data.is_classification else LGBMRegressor
    model = make(n_jobs=1, random_state=seed, verbose=-1)
    model.fit(data.features.iloc[rows], data.target[rows])
    return lambda rows: model.predict(data.features.iloc[rows])


PEERS: dict[str, Library] = {
    "scikit-learn": scikit_learn,
    "ydf": ydf,
    "fastforest": fastforest,
    "lightgbm": lightgbm,
}


def measure(library: Library, data: Dataset, most_splits: int = 3) -> dict[str, float]:
    """The mean test score and the least cost, over more splits for a smaller set."""
    scores, seconds = [], []
    for seed in range(min(most_splits, -(-40_000 // len(data.target)))):
        train, test = data.split(seed)
        start = time.process_time()
        predict = library(data, train, seed)
        seconds.append(time.process_time() - start)
        scores.append(score(data.target[test], np.asarray(predict(test)), data.is_classification))
    return {"score": round(fmean(scores), 3), "seconds": round(min(seconds), 3)}


def renew(catalogue: Catalogue, peers: list[str]) -> None:
    saved = json.loads(SAVED.read_text(encoding="utf-8")) if SAVED.exists() else {}
    importlib.import_module("sklearn.ensemble")  # Its cost is compared, and loading is no part.
    for name in SETS.split(","):
        data = catalogue[name]()
        saved.setdefault(name, {}).update({peer: measure(PEERS[peer], data) for peer in peers})
        SAVED.write_text(json.dumps(saved, indent=1) + "\n", encoding="utf-8")


def beside_peers(catalogue: Catalogue) -> None:
    rows, leads, costs = [], [], []
    for name, peers in json.loads(SAVED.read_text(encoding="utf-8")).items():
        data = catalogue[name]()
        default, tuned = measure(boscage, data), measure(partial(boscage, tune=True), data)
        leads.append(tuned["score"] - max(peers[forest]["score"] for forest in FORESTS))
        costs.append(tuned["seconds"] / peers["scikit-learn"]["seconds"])
        scores = [f"{result['score']:.2f}" for result in (default, tuned, *map(peers.get, PEERS))]
        rows.append([name, *scores, f"{leads[-1]:+.2f}", f"{costs[-1]:.2f}"])
    print(table(["set", "default", "tuned", *PEERS, "lead", "cost"], rows))
    print(f"Level with the best forest, or better: {sum(lead >= -LEVEL for lead in leads)} sets.")
    print(f"Median cost: {median(costs):.2f} default fits of scikit-learn.")


def beside_default(catalogue: Catalogue, names: list[str]) -> None:
    rows = []
    for name in names:
        data = catalogue[name]()
        default, tuned = (measure(partial(boscage, tune=on), data, 10) for on in (False, True))
        figures = (default["score"], tuned["score"], tuned["score"] - default["score"])
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    print(table(["set", "default", "tuned", "gain"], rows))


def flattery(n_tables: int = 100, n_rows: int = 200, n_columns: int = 20) -> None:
    """Out-of-bag accuracy less that on new rows, where a search has most room to fit chance."""
    from boscage import RandomForestClassifier

    rows = []
    for name, signal in [("pure noise", 0.0), ("weak signal", 0.7)]:
        gaps: dict[bool, list[float]] = {False: [], True: []}
        for seed in range(n_tables):
            rng = np.random.default_rng(seed)
            x = rng.normal(size=(n_rows + 4000, n_columns))
            y = signal * x[:, 0] + rng.normal(size=len(x)) > 0
            for tune, found in gaps.items():
                model = RandomForestClassifier(
                    tune=tune, oob_score=True, n_jobs=1, random_state=seed
                ).fit(x[:n_rows], y[:n_rows])
                found.append(100 * (model.oob_score_ - model.score(x[n_rows:], y[n_rows:])))
        texts = (f"{fmean(gap):+.2f} ± {stdev(gap) / n_tables**0.5:.2f}" for gap in gaps.values())
        rows.append([name, *texts])
    print(table(["out of bag less held out, points", "default", "tuned"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("sets", nargs="?")
    parser.add_argument("--measure", nargs="+", choices=PEERS)
    parser.add_argument("--noise", action="store_true")
    options = parser.parse_args()
    if options.noise:
        flattery()
    elif options.folder is None:
        parser.error("give a folder of data sets, or --noise")
    elif options.measure:
        renew(from_folder(options.folder), options.measure)
    elif options.sets:
        beside_default(from_folder(options.folder), options.sets.split(","))
    else:
        beside_peers(from_folder(options.folder))


if __name__ == "__main__":
    main()
