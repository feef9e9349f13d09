"""The same features through Rust, the command line and Python, on a small and a large table.

The Rust figure is the library call inside the command. The command's own is its whole run, with
starting, reading a CSV or LIBSVM file, and the summary.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

from . import report
from .breadth import CASES, N_TREES, Case, best_time, make, row_weights

SMALL_ROWS = 500

OPTIONS = {
    "entropy": "--criterion entropy",
    "weights": "--weight weight",
    "missing values": "",
    "10000 levels": "--categorical 0",
    "1000 classes": "",
    "all features": "--max-features all",
    "depth 4": "--max-depth 4",
    "out of bag": "",
    "one exact tree": "--learner tree",
    "extra trees": "--learner extra-trees",
    "sparse": "",
}
"""The command's options for each of the `CASES` that is timed here."""


def run(command: str, threads: int) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, options in OPTIONS.items():
            case, (x, y) = CASES[name], CASES[name].data()
            rows.append([name])
            for data in (x[:SMALL_ROWS], y[:SMALL_ROWS]), (x, y):
                seconds = _seconds(command, case, options, data, threads, Path(folder))
                rows[-1].append(" / ".join(f"{1000 * part:,.1f}" for part in seconds))
            print(*rows[-1], sep="; ", file=sys.stderr)
    header = ["Fit in Rust / Python / the command, ms", f"{SMALL_ROWS} rows", "all rows"]
    starts = {
        "the command": [command, "--version"],
        "boscage's estimators": [sys.executable, "-c", "from boscage import DecisionTreeRegressor"],
        "scikit-learn's": [sys.executable, "-c", "import sklearn.ensemble"],
    }
    start_up = [[name, f"{1000 * _run(start)[0]:,.1f}"] for name, start in starts.items()]
    return f"{report.table(header, rows)}\n\n{report.table(['Start-up', 'ms'], start_up)}"


def _seconds(
    command: str, case: Case, options: str, data: Any, threads: int, folder: Path
) -> list[float]:
    (x, y), weights = data, row_weights(case, data[1])
    if scipy.sparse.issparse(x):
        path, target = folder / "table.svm", "label"
        dump_svmlight_file(x, y, str(path))
    else:
        path, target = folder / "table.csv", "y"
        columns = {"y": y} if weights is None else {"y": y, "weight": weights}
        pd.DataFrame(x).rename(columns=str).assign(**columns).to_csv(path, index=False)
        options += " --header"
    if "Decision" not in case.estimator:
        options += f" --trees {N_TREES}" + ("" if "oob_score" in case.settings else " --no-oob")
    options += f" --target {target} --task classification --threads {threads} --json"
    whole, output = _run([command, "train", str(path), *options.split()])
    model = make("boscage", case, threads)
    python, _ = best_time(lambda: model.fit(x, y, sample_weight=weights))
    return [json.loads(output)["seconds"]["fit"], python, whole]


def _run(command: list[str]) -> tuple[float, bytes]:
    seconds, done = best_time(lambda: subprocess.run(command, capture_output=True, check=True))
    return seconds, done.stdout
