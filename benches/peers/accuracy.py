"""Is boscage as accurate as scikit-learn, and as the forests of Breiman's paper?

Boscage gets each table with its real categories and missing values.
"""

import csv
import importlib
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np

from .datasets import Catalogue, Dataset, Rows, read
from .forest import forest_class
from .job import N_TREES, score
from .report import table

N_HOLD_OUTS = 100


@dataclass(frozen=True)
class Verdict:
    text: str
    passed: bool


def allowed_shortfall(differences: list[float]) -> float:
    """Two standard errors of the mean of paired differences, or half a point if that is more."""
    return max(0.5, 2 * stdev(differences) / math.sqrt(len(differences)))


def against_scikit_learn(catalogue: Catalogue, seeds: int, threads: int) -> Verdict:
    """Test scores on the same splits. scikit-learn gets ordinal codes, and NaN where missing."""
    boscage, sklearn = map(importlib.import_module, ("boscage", "sklearn.ensemble"))
    rows, behind = [], []
    for name, load in catalogue.items():
        dataset = load()
        matrix = dataset.matrix()
        ours, theirs = [], []
        for seed in range(seeds):
            train, test = dataset.split(seed)
            settings = {"random_state": seed, "n_jobs": threads}
            model = _fit(boscage, dataset, dataset.features.iloc[train], train, **settings)
            ours.append(_score(model, dataset, dataset.features.iloc[test], test))
            model = _fit(sklearn, dataset, matrix[train], train, **settings)
            theirs.append(_score(model, dataset, matrix[test], test))
        differences = [a - b for a, b in zip(ours, theirs, strict=True)]
        difference, allowed = fmean(differences), allowed_shortfall(differences)
        if difference < -allowed:
            behind.append(name)
        figures = (fmean(ours), fmean(theirs), difference, -allowed)
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
        print(*rows[-1], file=sys.stderr)
    scores = table(["set", "boscage", "scikit-learn", "difference", "least allowed"], rows)
    summary = f"Over {seeds} seeds, behind scikit-learn on: {', '.join(behind) or 'no set'}."
    return Verdict(f"{scores}\n\n{summary}", passed=not behind)


def against_breiman(table2: Path, threads: int) -> Verdict:
    """Test errors beside Forest-RI's in Table 2 of Breiman's "Random Forests" (2001)."""
    rows, differences = [], []
    for entry in csv.DictReader(table2.read_text(encoding="utf-8").splitlines()):
        dataset = read(table2.parent / entry["file"], entry | {"task": "classification"})
        if entry["train_rows"]:
            first, rest = np.split(np.arange(len(dataset.target)), [int(entry["train_rows"])])
            splits = [(first, rest)]
        else:
            splits = [dataset.split(seed, test_share=0.1) for seed in range(N_HOLD_OUTS)]
        ours = fmean(
            _forest_ri_error(dataset, *split, seed, threads) for seed, split in enumerate(splits)
        )
        published = float(entry["forest_ri_selection"])
        differences.append(ours - published)
        rows.append([entry["name"], f"{ours:.1f}", f"{published:.1f}", f"{ours - published:+.1f}"])
        print(*rows[-1], file=sys.stderr)
    errors = table(["set", "boscage, % error", "Breiman, % error", "difference"], rows)
    summary = f"Mean difference from Breiman: {fmean(differences):+.2f} points; 1 is allowed."
    return Verdict(f"{errors}\n\n{summary}", passed=abs(fmean(differences)) <= 1)


def _forest_ri_error(dataset: Dataset, train: Rows, test: Rows, seed: int, threads: int) -> float:
    """Of forests with 1 and with log₂ M + 1 features a split, tests the better out of bag."""
    boscage = importlib.import_module("boscage")
    x = dataset.features.iloc[train]
    settings = {"oob_score": True, "random_state": seed, "n_jobs": threads}
    forests = [
        _fit(boscage, dataset, x, train, max_features=n_features, **settings)
        for n_features in (1, int(math.log2(x.shape[1]) + 1))
    ]
    best = max(forests, key=lambda forest: forest.oob_score_)
    return 100 - _score(best, dataset, dataset.features.iloc[test], test)


def _fit(module: Any, dataset: Dataset, x: Any, rows: Rows, **settings: Any) -> Any:
    make = forest_class(module, dataset.is_classification)
    return make(N_TREES, **settings).fit(x, dataset.target[rows])


def _score(model: Any, dataset: Dataset, x: Any, rows: Rows) -> float:
    return score(dataset.target[rows], model.predict(x), dataset.is_classification)
