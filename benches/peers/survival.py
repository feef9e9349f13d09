"""Survival forests beside comprisk, grf, ranger and scikit-survival.

    python -m peers.survival speed 20000 --python OTHER/bin/python --rscript Rscript
    python -m peers.survival scores FOLDER --python OTHER/bin/python

scikit-survival needs an environment of its own, which `--python` names and which also has comprisk.
For speed, each grows 100 trees with leaves of 15 rows on 5 of 20 features, on all cores, in a
process of its own. A model's size is that of its file, pickle or `serialize`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from boscage.metrics import concordance

PYTHON = """
import os, pickle, sys, time, numpy as np, pandas as pd
library, folder, leaf = sys.argv[1], sys.argv[2], int(sys.argv[3])
X, new = (pd.read_csv(f"{folder}/{name}.csv") for name in ("train", "test"))
t, e = X.pop("time").to_numpy(float), X.pop("event").to_numpy()
X, new, y = X.to_numpy(), new.to_numpy(), np.rec.fromarrays([e == 1, t], names="event,time")
shared = dict(min_samples_leaf=leaf, n_jobs=-1, random_state=0)
shared["max_features"] = 5 if X.shape[1] == 20 else "sqrt"
if library == "comprisk":
    from comprisk import CompetingRiskForest
    model, fit = CompetingRiskForest(**shared), lambda rows: model.fit(X[rows], t[rows], e[rows])
    predict = lambda: model.predict_risk(new)
else:
    module = __import__({"sksurv": "sksurv.ensemble"}.get(library, library), fromlist=[""])
    model, fit = module.RandomSurvivalForest(**shared), lambda rows: model.fit(X[rows], y[rows])
    predict = lambda: model.predict(new)
fit(slice(200))
start = time.perf_counter(); fit(slice(None)); seconds = time.perf_counter() - start
np.savetxt(f"{folder}/found", [seconds, len(pickle.dumps(model)), *predict()])
"""
R = """
args <- commandArgs(TRUE); folder <- args[2]
train <- read.csv(file.path(folder, "train.csv")); new <- read.csv(file.path(folder, "test.csv"))
X <- as.matrix(train[names(new)]); loadNamespace(args[1])
seconds <- system.time(model <- if (args[1] == "grf") {
  grf::survival_forest(X, train$time, train$event, num.trees = 100, min.node.size = 15, mtry = 5,
    honesty = FALSE, sample.fraction = 0.632, fast.logrank = TRUE, compute.oob.predictions = FALSE)
} else {
  ranger::ranger(x = X, y = survival::Surv(train$time, train$event), num.trees = 100, mtry = 5,
    min.bucket = 15, oob.error = FALSE, num.threads = 0, time.interest = 100, verbose = FALSE)
})[["elapsed"]]
risks <- if (args[1] == "grf") {
  at <- quantile(train$time, 1:19 / 20)
  -rowSums(predict(model, as.matrix(new), failure.times = at)$predictions)
} else rowSums(predict(model, new)$chf)
write(c(seconds, length(serialize(model, NULL)), risks), file.path(folder, "found"), 1)
"""


def run(
    library: str, train: pd.DataFrame, test: pd.DataFrame, leaf: int, args: argparse.Namespace
) -> dict[str, float]:
    """The seconds of a fit, the model's size, and its concordance on `test`; or nothing."""
    python = sys.executable if library == "boscage" else args.python
    program = [args.rscript, "-e", R] if library in ("grf", "ranger") else [python, "-c", PYTHON]
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(Path(folder, "train.csv"), index=False)
        test.drop(columns=["time", "event"]).to_csv(Path(folder, "test.csv"), index=False)
        command = [*program, library, folder, str(leaf)]
        try:
            subprocess.run(command, check=True, timeout=args.limit, stdout=subprocess.DEVNULL)
        except subprocess.SubprocessError:
            return {}
        seconds, size, *risks = np.loadtxt(Path(folder, "found"))
    score = concordance(test[["event", "time"]], risks)
    return {"seconds": seconds, "megabytes": size / 1e6, "concordance": score}


def lifetimes(n_rows: int) -> pd.DataFrame:
    """Weibull times whose hazard follows five of twenty features. About a third are censored."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 20)).round(5)
    risk = 0.6 * X[:, 0] - 0.5 * X[:, 1] + 0.4 * X[:, 2] * X[:, 3] + 0.5 * np.abs(X[:, 4])
    time, end = rng.weibull(1.5, n_rows) * np.exp(-risk / 1.5), rng.exponential(1.8, n_rows)
    table = pd.DataFrame(X).add_prefix("x")
    return table.assign(time=np.minimum(time, end).round(6), event=(time <= end).astype(int))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["speed", "scores"])
    parser.add_argument("data", help="a number of rows, or a folder with an index.json")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--limit", type=float, default=300, help="the most seconds of a process")
    parser.add_argument("--leaf", type=int, default=15, help="with scores, the rows in a leaf")
    parser.add_argument("--libraries", nargs="+")
    args = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    if args.job == "speed":
        table = lifetimes(int(args.data) + 2000)
        for library in args.libraries or ["boscage", "comprisk", "grf", "ranger", "sksurv"]:
            found = run(library, table[2000:], table[:2000], 15, args)
            print(library, found or "did not finish", flush=True)
        return
    for entry in json.loads(Path(args.data, "index.json").read_text(encoding="utf-8")):
        if entry["task"] == "survival":
            table = pd.read_csv(Path(args.data, entry["file"]))
            table = table.rename(columns={entry["target"]: "time", "status": "event"})
            table = pd.get_dummies(table, dtype=int).sample(frac=1, random_state=0)
            # On more rows than this, scikit-survival does not finish.
            table = table[:6000]
            folds = np.arange(len(table)) % 5
            for library in ("boscage", "sksurv"):
                each = [
                    run(library, table[folds != fold], table[folds == fold], args.leaf, args)
                    for fold in range(5 if len(table) < 3000 else 2)
                ]
                print(entry["name"], library, pd.DataFrame(each).mean().to_dict(), flush=True)


if __name__ == "__main__":
    main()
