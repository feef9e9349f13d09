"""SHAP values beside the shap package, and partial dependence beside scikit-learn, on one thread.

python -m peers.explaining FOLDER [NAME ...]   # a folder of data sets with an index.json
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shap
from numpy.testing import assert_allclose
from sklearn import ensemble, inspection

import boscage

from .datasets import Dataset, from_folder, impute

NAMES = ["california_housing", "adult", "higgs", "letter"]
N_TREES, MOST_TRAINING_ROWS = 10, 20_000
SHAP_ROWS, DEPENDENCE_ROWS = 256, 4_000


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the best time of as many runs as start within a third of a second."""
    seconds: list[float] = []
    while sum(seconds) < 0.3:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def same_trees(forest: Any) -> dict[str, Any]:
    """A forest in the form in which the shap package takes any model."""

    def arrays(tree: Any) -> dict[str, Any]:
        return {
            "children_left": tree.children_left,
            "children_right": tree.children_right,
            "children_default": tree.children_left,
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": tree.value[:, 0] / N_TREES,
            "node_sample_weight": tree.weighted_n_node_samples,
        }

    return {"trees": [arrays(member.tree_) for member in forest.estimators_]}


def compare_shap(forest: Any, x: Any, scale: float) -> str:
    """Both explain the very same trees. The shap package's time leaves out its setting up."""
    explainer = shap.TreeExplainer(same_trees(forest))
    parts = []
    for rows in (x[:SHAP_ROWS], x[:1]):
        ours, our_time = timed(lambda: forest.shap_values(rows))  # noqa: B023
        theirs, their_time = timed(lambda: explainer.shap_values(rows))  # noqa: B023
        assert_allclose(ours, theirs, atol=1e-6 * scale)
        parts.append(f"{len(rows)} rows {versus(our_time, their_time)}")
    predicted = getattr(forest, "predict_proba", forest.predict)(x)
    error = np.abs(forest.expected_value_ + forest.shap_values(x).sum(1) - predicted).max() / scale
    assert error < 1e-9
    return f"{'; '.join(parts)}; adds up within {error:.0e}"


def compare_dependence(forest: Any, peer: Any, x: Any) -> str:
    """On a much-used column of many values, where a row reaches the most leaves."""
    n_values = np.array([len(np.unique(column)) for column in x.T]).clip(max=100)
    column = int(np.argmax(forest.feature_importances_ * n_values))
    ours, our_time = timed(lambda: forest.partial_dependence(x, column))
    _, their_time = timed(lambda: inspection.partial_dependence(peer, x, [column], method="brute"))
    brute = inspection.partial_dependence(forest, x, [column], method="brute")
    assert_allclose(ours.average, brute.average, rtol=1e-9, atol=1e-12)
    return f"{len(x)} rows x {ours.average.shape[1]} points {versus(our_time, their_time)}"


def versus(ours: float, theirs: float) -> str:
    return f"{1e3 * ours:.1f} ms against {1e3 * theirs:.0f} ms ({theirs / ours:.1f}x)"


def compare(name: str, data: Dataset) -> None:
    train, test = data.split(seed=0)
    x, train = impute(data.matrix(), train), train[:MOST_TRAINING_ROWS]
    kind = "RandomForestClassifier" if data.is_classification else "RandomForestRegressor"
    forest, peer = (
        getattr(library, kind)(N_TREES, n_jobs=1, random_state=0).fit(x[train], data.target[train])
        for library in (boscage, ensemble)
    )
    leaves = [sum(tree.get_n_leaves() for tree in each.estimators_) for each in (forest, peer)]
    x, scale = x[test[:DEPENDENCE_ROWS]], 1 if data.is_classification else data.target.std()
    print(f"{name}: {leaves[0]} leaves, and {leaves[1]} in scikit-learn's forest")
    print("  SHAP:", compare_shap(forest, x, scale), flush=True)
    print("  dependence:", compare_dependence(forest, peer, x.astype(np.float64)), flush=True)


if __name__ == "__main__":
    catalogue = from_folder(Path(sys.argv[1]))
    for name in sys.argv[2:] or NAMES:
        compare(name, catalogue[name]())
