"""Exported forests in onnxruntime: the same predictions, on thresholds too, and the time they take.

python -m peers.exporting FOLDER [N_TREES] [SET,SET]

Both use all cores, and get the same matrix of a numeric table. Of any other, boscage's time
includes reading the data frame, and onnxruntime gets its arrays ready made.
"""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd

import boscage

from .datasets import Dataset, from_folder
from .timing import _repeat

MOST_ON_THRESHOLDS = 300


def own_form(rows: pd.DataFrame) -> Any:
    is_numeric = rows.select_dtypes("category").empty
    return np.ascontiguousarray(rows, np.float64) if is_numeric else rows


def feeds(rows: pd.DataFrame) -> dict[str, Any]:
    if (own := own_form(rows)) is not rows:
        return {"X": own}
    texts = rows.select_dtypes("category").astype(object).fillna("").astype(str)
    return {
        name: texts[name].to_numpy(object) if name in texts else rows[name].to_numpy(np.float64)
        for name in rows
    }


def on_thresholds(forest: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows that are moved onto a threshold of their path in the first tree, and just above it."""
    rows, tree = rows[:MOST_ON_THRESHOLDS], forest[0].tree_
    paths, rng = (
        forest.decision_path(own_form(rows))[0][:, : tree.node_count],
        np.random.default_rng(0),
    )
    numeric = np.flatnonzero([dtype != "category" for dtype in rows.dtypes])
    on, above = (rows.iloc[:, numeric].to_numpy(np.float64, copy=True) for _ in range(2))
    for row, path in enumerate(np.split(paths.indices, paths.indptr[1:-1])):
        if len(splits := path[np.isin(tree.feature[path], numeric)]):
            split = rng.choice(splits)
            cell = row, numeric.searchsorted(tree.feature[split])
            on[cell] = tree.threshold[split]
            above[cell] = np.nextafter(on[cell], np.inf)
    numbers = pd.DataFrame(np.vstack([on, above]), columns=rows.columns[numeric])
    levels = pd.concat([rows.select_dtypes("category")] * 2, ignore_index=True)
    return pd.concat([numbers, levels], axis=1)[rows.columns]


def measure(data: Dataset, n_trees: int) -> dict[str, float]:
    train, test = data.split(seed=0)
    kind = (
        boscage.RandomForestClassifier if data.is_classification else boscage.RandomForestRegressor
    )
    forest = kind(n_trees, random_state=0)
    forest.fit(own_form(data.features.iloc[train]), data.target[train])
    file, rows = forest.to_onnx(), data.features.iloc[test]
    onnx.checker.check_model(file)
    predict = forest.predict_proba if data.is_classification else forest.predict
    given, own = feeds(rows), own_form(rows)
    # Before the session starts, whose threads spin between calls.
    ours = min(_repeat(lambda _: predict(own), 20, 0.1))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(file, options)

    n_labels_apart = 0
    for checked in (rows, on_thresholds(forest, rows)):
        found = session.run(None, feeds(checked))
        np.testing.assert_allclose(found[-1], predict(own_form(checked)), rtol=1e-12, atol=1e-14)
        if data.is_classification:
            n_labels_apart += (found[0] != forest.predict(own_form(checked))).sum()

    theirs = min(_repeat(lambda _: session.run(None, given), 20, 0.1))
    return {
        "rows": len(rows),
        "labels apart": n_labels_apart,
        "file MB": len(file) / 1e6,
        "onnxruntime ms": 1e3 * theirs,
        "boscage ms": 1e3 * ours,
        "lead": theirs / ours,
    }


def main(folder: str, n_trees: str = "5", sets: str = "") -> None:
    catalogue = from_folder(Path(folder))
    names = sets.split(",") if sets else catalogue
    table = pd.DataFrame({name: measure(catalogue[name](), int(n_trees)) for name in names}).T
    print(table.round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
