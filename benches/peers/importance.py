"""Permutation importance beside scikit-learn's, and what the summary of `train` costs.

python -m peers.importance FOLDER [NAME,..]
python -m peers.importance FOLDER [NAME,..] --summary BOSCAGE   # the command's binary

Each library shuffles the same test rows for its own forest of the same settings, on one thread.
"""

import argparse
import importlib
import json
import subprocess
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any

import numpy as np
from sklearn.inspection import permutation_importance

from .datasets import Dataset, from_folder
from .forest import forest_class
from .report import table

COMPARED = "titanic,wine_quality,higgs,letter,california_housing,adult,madelon"
SUMMARISED = (
    "votes,titanic,mushroom,higgs,letter,california_housing,adult,connect4,diabetes130,"
    "madelon,basehock,arcene,mice_snp"
)
N_TREES = 30
N_REPEATS = 5


def beside_scikit_learn(data: Dataset) -> list[str]:
    x, (train, test) = data.matrix(), data.split(0)

    def fitted(module: str) -> Any:
        make = forest_class(importlib.import_module(module), data.is_classification)
        return make(N_TREES, n_jobs=1, random_state=0).fit(x[train], data.target[train])

    def timed(shuffle: Any, model: Any) -> tuple[Any, float]:
        start = process_time()
        found = shuffle(model, x[test], data.target[test], n_repeats=N_REPEATS, random_state=0)
        return found, process_time() - start

    model = fitted("boscage")
    ours, our_time = timed(type(model).permutation_importance, model)
    _, their_time = timed(permutation_importance, fitted("sklearn.ensemble"))
    # The check gives scikit-learn our forest, so only the shuffles differ. A few repeats tell their
    # own spread too poorly to judge by.
    checked, check_time = timed(permutation_importance, model)
    steady = model.permutation_importance(x[test], data.target[test], n_repeats=40, random_state=1)
    allowed = 4 * steady.importances_std * np.sqrt(1 / N_REPEATS + 1 / 40) + 2 / len(test)
    for found in (ours, checked):
        assert (abs(found.importances_mean - steady.importances_mean) <= allowed).all()
    times = (f"{1000 * seconds:.1f}" for seconds in (our_time, their_time, check_time))
    return [f"{len(test)} x {x.shape[1]}", *times, f"{their_time / our_time:.0f}x"]


def summary_cost(command: Path, folder: Path, entry: dict[str, Any]) -> list[str]:
    table = str(folder / entry["file"])
    arguments = [str(command), "train", table, "--target", entry["target"], "--json"]
    arguments += ["--task", entry["task"]]
    arguments += [f"--categorical={name}" for name in entry.get("categorical", [])]
    runs = [json.loads(subprocess.check_output(arguments)) for _ in range(3)]
    fit, added = (median(run["seconds"][step] for run in runs) for step in ("fit", "importance"))
    top, leaks = [top["name"] for top in runs[0]["top_features"]], runs[0]["likely_leaks"]
    figures = [f"{1000 * fit:.1f}", f"{1000 * added:.1f}", f"{added / fit:.0%}"]
    return [*figures, ", ".join(top[:3]), ", ".join(leaks)]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="?")
    parser.add_argument("--summary", type=Path)
    options = parser.parse_args()
    names = (options.sets or (SUMMARISED if options.summary else COMPARED)).split(",")
    if options.summary:
        index = json.loads((options.folder / "index.json").read_text(encoding="utf-8"))
        entries = {entry["name"]: entry for entry in index}
        rows = [[n, *summary_cost(options.summary, options.folder, entries[n])] for n in names]
        print(table(["set", "fit, ms", "summary, ms", "added", "top", "leaks"], rows))
    else:
        catalogue = from_folder(options.folder)
        rows = [[name, *beside_scikit_learn(catalogue[name]())] for name in names]
        times = ["boscage, ms", "scikit-learn, ms", "theirs on our forest, ms"]
        print(table(["set", "test rows", *times, "lead"], rows))


if __name__ == "__main__":
    main()
