"""Quantiles beside the quantile-forest package, and how often intervals and sets hold the truth.

python -m peers.uncertainty FOLDER speed [SET...]
python -m peers.uncertainty FOLDER size [SET...]
python -m peers.uncertainty FOLDER coverage [SET...]
python -m peers.uncertainty FOLDER few [SET...]
"""

import struct
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boscage import RandomForestClassifier, RandomForestRegressor

from .datasets import Dataset, from_folder, impute

QUANTILES = np.array([0.05, 0.5, 0.95])
COVERAGES = (0.8, 0.9, 0.99)
SHAPES: dict[str, dict[str, Any]] = {
    "default": {},
    "leaves of 5": {"min_samples_leaf": 5},
    "leaves of 20": {"min_samples_leaf": 20},
    "depth 4": {"max_depth": 4},
}
NUMBERS = ["california_housing", "diamonds", "wine_quality"]
CLASSES = ["adult", "bank_marketing", "connect4", "covertype", "diabetes130", "letter", "nursery"]
N_SEEDS = 3

Results = Iterator[dict[str, Any]]


def timed(work: Callable[..., Any], *args: Any, repeats: int = 1) -> tuple[float, Any]:
    """The best seconds, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*args)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def speed(data: Dataset) -> Results:
    """By default the peer keeps one random row of each leaf. With all, it gives Meinshausen's."""
    from quantile_forest import RandomForestQuantileRegressor as Peer

    train, test = data.split(0)
    x, y = impute(data.matrix(), train), data.target

    def measure(forest: Any, predict: Callable[..., Any], repeats: int) -> dict[str, float]:
        fit, _ = timed(forest.fit, x[train], y[train], repeats=repeats)
        seconds, found = timed(predict, x[test], QUANTILES.tolist(), repeats=max(repeats, 2))
        errors = y[test, np.newaxis] - found
        loss = np.maximum(QUANTILES * errors, (QUANTILES - 1) * errors).mean()
        return {"fit": fit, "predict": seconds, "pinball": loss}

    for shape, kept in [("default", 1), ("leaves of 20", 1), ("leaves of 20", None)]:
        forest = RandomForestRegressor(random_state=0, **SHAPES[shape])
        peer = Peer(n_jobs=-1, max_samples_leaf=kept, random_state=0, **SHAPES[shape])
        ours = measure(forest, forest.predict_quantiles, repeats=2)
        theirs = measure(peer, partial(peer.predict, weighted_leaves=kept is None), repeats=1)
        assert ours["pinball"] < 1.05 * theirs["pinball"], (ours, theirs)
        leads = {f"{step} lead": theirs[step] / ours[step] for step in ("fit", "predict")}
        theirs = {f"peer {name}": figure for name, figure in theirs.items()}
        yield {"trees": shape, "peer keeps": kept or "all"} | ours | theirs | leads


def section_bytes(file: bytes) -> Iterator[tuple[bytes, int]]:
    """The name and the length of each section of a model's file."""
    at = 16
    while at < len(file) - 4:
        [n_name] = struct.unpack_from("<Q", file, at)
        [n_content] = struct.unpack_from("<Q", file, at + 8 + n_name)
        yield file[at + 8 : at + 8 + n_name], n_content
        at += 16 + n_name + n_content


def size(data: Dataset) -> Results:
    train, _ = data.split(0)
    for shape, settings in SHAPES.items():
        forest = RandomForestRegressor(random_state=0, **settings)
        with tempfile.TemporaryDirectory() as folder:
            forest.fit(data.matrix()[train], data.target[train]).save(Path(folder, "model"))
            file = Path(folder, "model").read_bytes()
        kept = [n for name, n in section_bytes(file) if name.startswith((b"grids", b"targets/"))]
        yield {"trees": shape, "MB": len(file) / 1e6, "MB of targets": sum(kept) / 1e6}


def covered(data: Dataset, seed: int, n_rows: int | None = None, n_trees: int = 100) -> Results:
    """For each coverage, how often the truth is held: in all, and in the worst fifth of rows."""
    train, test = data.split(seed)
    x, y, train = data.features.iloc[test], data.target[test], train[:n_rows]
    kind = RandomForestClassifier if data.is_classification else RandomForestRegressor
    forest: Any = kind(n_trees, oob_score=True, random_state=seed)
    forest.fit(data.features.iloc[train], data.target[train])
    for asked in COVERAGES[: 3 if n_rows is None else 2]:
        if data.is_classification:
            sets = forest.predict_set(x, asked)
            hits = (sets & (forest.classes_ == y[:, np.newaxis])).any(axis=1)
            yield {"asked": asked, "covered": hits.mean(), "size": sets.sum(axis=1).mean()}
        else:
            low, high = forest.predict_interval(x, asked).T
            hits = (low <= y) & (y <= high)
            fifths = np.array_split(hits[np.argsort(forest.predict(x), kind="stable")], 5)
            found = {"covered": hits.mean(), "worst fifth": min(map(np.mean, fifths))}
            yield {"asked": asked, **found, "size": (high - low).mean()}


def over_seeds(data: Dataset, n_seeds: int, **settings: Any) -> Results:
    rows = pd.DataFrame(row for seed in range(n_seeds) for row in covered(data, seed, **settings))
    for _, group in rows.groupby("asked"):
        least = {
            f"least {name}": group[name].min()
            for name in ("covered", "worst fifth")
            if name in group
        }
        yield settings | group.mean().to_dict() | least


def coverage(data: Dataset) -> Results:
    return over_seeds(data, N_SEEDS)


def few(data: Dataset) -> Results:
    for n_rows, n_trees in [(30, 100), (200, 100), (3000, 3), (3000, 5), (3000, 10), (3000, 30)]:
        yield from over_seeds(data, 20 if n_rows < 1000 else 5, n_rows=n_rows, n_trees=n_trees)


def main(folder: str, study: str, *names: str) -> None:
    measure, usual = {
        "speed": (speed, NUMBERS),
        "size": (size, NUMBERS),
        "coverage": (coverage, NUMBERS + CLASSES),
        "few": (few, ["california_housing", "diamonds", "adult", "covertype", "letter"]),
    }[study]
    warnings.filterwarnings("ignore", "Some inputs do not have OOB|The number of unique classes")
    sets = from_folder(Path(folder))
    rows = [{"set": name} | row for name in names or usual for row in measure(sets[name]())]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep=""))


if __name__ == "__main__":
    main(*sys.argv[1:])
