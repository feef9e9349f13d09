"""Causal forests beside grf, each with its defaults and on all cores.

    python -m peers.causal accuracy    # RMSE and coverage of effects, 20 repeats of 2,000 x 6
    python -m peers.causal average     # coverage of the average effect, 500 repeats
    python -m peers.causal speed       # 20,000 x 20
    python -m peers.causal memory      # 1,000,000 x 20, with 200 trees

The designs are those of Wager and Athey (2018), and of Athey, Tibshirani and Wager (2019).
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boscage import CausalForest

Array = NDArray[Any]
DESIGNS = ["confounded, no effect", "smooth", "sharp peak", "confounded, smooth"]
R = """
for (folder in commandArgs(TRUE)) {
  train <- read.csv(file.path(folder, "train.csv")); new <- read.csv(file.path(folder, "new.csv"))
  X <- as.matrix(train[names(new)]); loadNamespace("grf")
  seconds <- system.time(model <- grf::causal_forest(X, train$y, train$w))[["elapsed"]]
  found <- predict(model, as.matrix(new), estimate.variance = TRUE)
  write.csv(cbind(found, seconds), file.path(folder, "found.csv"))
}
"""


def effects(design: str, X: Array) -> Array:
    if design == "sharp peak":
        return np.asarray(np.prod(2 / (1 + np.exp(-12 * (X[:, :2] - 0.5))), axis=1))
    smooth = np.prod(1 + 1 / (1 + np.exp(-20 * (X[:, :2] - 1 / 3))), axis=1)
    return np.asarray(smooth * design.endswith("smooth"))


def simulate(design: str, shape: tuple[int, int], seed: int) -> tuple[Array, Array, Array, Array]:
    """Features, outcomes and treatments, and 1,000 new rows."""
    rng = np.random.default_rng(seed)
    X, is_confounded = rng.random(shape), design.startswith("confounded")
    z = X[:, 2]
    w = rng.random(len(X)) < ((1 + 20 * z * (1 - z) ** 3) / 4 if is_confounded else 0.5)
    y = is_confounded * (2 * z - 1) + (w - 0.5) * effects(design, X) + rng.standard_normal(len(X))
    return X, y, w.astype(float), rng.random((1000, shape[1]))


def compare(design: str, shape: tuple[int, int], n_repeats: int, rscript: str | None) -> None:
    studies, rows = [simulate(design, shape, seed) for seed in range(n_repeats)], []

    def add(library: str, new: Array, found: Array, reach: Array, seconds: float) -> None:
        errors = np.abs(found - effects(design, new))
        rmse, coverage = np.sqrt(np.mean(errors**2)), np.mean(errors <= reach)
        rows.append({"library": library, "rmse": rmse, "coverage": coverage, "seconds": seconds})

    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(seed)) for seed in range(n_repeats)]
        for seed, (X, y, w, new) in enumerate(studies):
            start = time.perf_counter()
            forest = CausalForest(random_state=seed).fit(X, y, w)
            seconds, (low, high) = time.perf_counter() - start, forest.predict_interval(new).T
            add("boscage", new, forest.predict(new), (high - low) / 2, seconds)
            folders[seed].mkdir()
            train = pd.DataFrame(X).add_prefix("x").assign(y=y, w=w)
            train.to_csv(folders[seed] / "train.csv", index=False)
            pd.DataFrame(new).add_prefix("x").to_csv(folders[seed] / "new.csv", index=False)
        if rscript:
            subprocess.run([rscript, "-e", R, *folders], check=True, stdout=subprocess.DEVNULL)
            for folder, (*_, new) in zip(folders, studies, strict=True):
                found = pd.read_csv(folder / "found.csv")
                reach = 1.96 * np.sqrt(found["variance.estimates"])
                add("grf", new, found["predictions"], reach, found["seconds"][0])
    print(design, pd.DataFrame(rows).groupby("library").mean().round(4), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["accuracy", "average", "speed", "memory"])
    parser.add_argument("--rscript", default="Rscript", help="empty to leave grf out")
    args, design = parser.parse_args(), DESIGNS[-1]
    if args.job == "accuracy":
        for design in DESIGNS:
            compare(design, (2000, 6), 20, args.rscript)
    elif args.job == "speed":
        compare(design, (20_000, 20), 1, args.rscript)
    elif args.job == "average":
        truth = effects(design, np.random.default_rng(0).random((4_000_000, 2))).mean()
        studies = (simulate(design, (2000, 6), seed)[:3] for seed in range(500))
        found = [CausalForest().fit(*study).average_treatment_effect() for study in studies]
        print("coverage", np.mean([abs(value - truth) <= 1.96 * error for value, error in found]))
    else:
        X, y, w, _ = simulate(design, (1_000_000, 20), 0)
        start = time.perf_counter()
        CausalForest(200).fit(X, y, w)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{time.perf_counter() - start:.0f} s, and {peak:.2f} GB at the peak")


if __name__ == "__main__":
    main()
