"""Isolation forests beside scikit-learn, ydf, isotree and coniferest: times, and equal scores.

python -m peers.isolating speed            # generated tables
python -m peers.isolating scores FOLDER    # each set's rarest class is its anomaly

Every library grows 100 trees of depth 8 on 256 rows each, on all cores. One that is not installed
is left out.
"""

import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from boscage.metrics import roc_auc_score

from .datasets import from_folder, generate, impute
from .timing import _repeat

SHAPES = [(1_000, 10), (100_000, 28), (1_000_000, 28), (1_000, 5_000)]
MOST_SCORED = 50_000
SETS = ["breast_cancer", "diabetes", "ionosphere", "sat_images", "vehicle", "german_credit"]
N_SEEDS = 10
THREADS = len(os.sched_getaffinity(0))

Scorer = Callable[[Any], Any]
"""Gives each row a score that is higher the more unusual it is."""


def boscage(x: Any, seed: int) -> Scorer:
    from boscage import IsolationForest

    forest = IsolationForest(random_state=seed).fit(x)
    return lambda rows: -forest.score_samples(rows)


def sklearn(x: Any, seed: int) -> Scorer:
    from joblib import parallel_config
    from sklearn.ensemble import IsolationForest

    # It fits faster on one thread, and scores on several only when told in this way.
    forest = IsolationForest(random_state=seed).fit(x)

    def score(rows: Any) -> Any:
        with parallel_config("threading", n_jobs=THREADS if len(rows) > 5000 else 1):
            return -forest.score_samples(rows)

    return score


def ydf(x: Any, seed: int) -> Scorer:
    import ydf

    learner = ydf.IsolationForestLearner(
        num_trees=100, min_examples=1, num_threads=THREADS, random_seed=seed
    )
    forest = learner.train({"x": x}, verbose=0)
    return lambda rows: forest.predict({"x": rows}, num_threads=THREADS)


def isotree(x: Any, seed: int) -> Scorer:
    from isotree import IsolationForest

    forest = IsolationForest(
        sample_size=256, ntrees=100, ndim=1, missing_action="fail", random_seed=seed
    )
    scorer: Scorer = forest.fit(x).predict
    return scorer


def coniferest(x: Any, seed: int) -> Scorer:
    from coniferest.isoforest import IsolationForest

    forest = IsolationForest(random_seed=seed).fit(x)
    return lambda rows: -forest.score_samples(rows)


LIBRARIES = {
    fit.__name__: fit
    for fit in (boscage, sklearn, ydf, isotree, coniferest)
    if importlib.util.find_spec(fit.__name__)
}


def times(fit: Callable[[Any, int], Scorer], x: Any) -> dict[str, float]:
    """The best of each step's repeats, in milliseconds."""
    fit(x[:300, :10].copy(), 0)
    scorers: list[Scorer] = []
    rows = x[:MOST_SCORED]
    steps = {"fit": _repeat(lambda seed: scorers.append(fit(x, seed)), 100, 0.3)}
    steps["score"] = _repeat(lambda _: scorers[-1](rows), 100, 0.3)
    steps["one row"] = _repeat(lambda call: scorers[-1](x[call : call + 1]), 200, 0.05)
    assert scorers[-1](x[:2])[0] > 0.6 > scorers[-1](x[:2])[1], "the planted row stands out"
    return {step: 1e3 * min(seconds) for step, seconds in steps.items()}


def speed() -> None:
    for n_rows, n_features in SHAPES:
        x = generate(n_rows, n_features, n_classes=2).matrix().copy()
        x[0] = 9
        table = pd.DataFrame({name: times(fit, x) for name, fit in LIBRARIES.items()})
        table["lead"] = table.drop(columns="boscage").min(axis=1) / table["boscage"]
        print(f"{n_rows:,} x {n_features:,}, ms\n{table.round(4).to_string()}", flush=True)


def scores(folder: str) -> None:
    catalogue, rows = from_folder(Path(folder)), {}
    for name in SETS:
        data = catalogue[f"breiman_{name}"]()
        x = impute(data.matrix(), np.arange(len(data.target)))
        is_rare = data.target == np.bincount(data.target).argmin()
        found = {
            lib: [fit(x, seed)(x) for seed in range(N_SEEDS)] for lib, fit in LIBRARIES.items()
        }
        aucs = {lib: [roc_auc_score(is_rare, one) for one in runs] for lib, runs in found.items()}
        rows[name] = {f"AUC {lib}": np.mean(runs) for lib, runs in aucs.items()}
        for lib in ("boscage", "sklearn"):
            pairs = zip(found[lib][1:], found["sklearn"], strict=False)
            rows[name][f"ranks, {lib} with sklearn"] = np.mean([spearmanr(*p)[0] for p in pairs])
        error = np.sqrt((np.var(aucs["boscage"]) + np.var(aucs["sklearn"])) / (N_SEEDS - 1))
        assert np.mean(aucs["boscage"]) > np.mean(aucs["sklearn"]) - 3 * error, rows[name]
    table = pd.DataFrame(rows)
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    speed() if sys.argv[1] == "speed" else scores(sys.argv[2])
