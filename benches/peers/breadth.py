"""One feature at a time, beside the peers that have it and share scikit-learn's interface.

The tables are generated.
"""

import importlib
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

from . import libraries, report
from .datasets import generate

N_TREES = 20
Data = tuple[Any, Any]
PEER_MODULES = {"sklearn": "sklearn.ensemble", "intelex": "sklearnex.ensemble"}


@dataclass(frozen=True)
class Case:
    data: Callable[[], Data]
    settings: dict[str, Any] = field(default_factory=dict)
    estimator: str = "RandomForestClassifier"
    has_intelex: bool = True
    """False where intelex lacks the feature, and would fall back to scikit-learn."""
    is_weighted: bool = False


def dense(n_rows: int = 30_000, n_features: int = 24, n_classes: int = 3) -> Data:
    data = generate(n_rows, n_features, n_classes)
    return data.matrix(), data.target


def with_missing() -> Data:
    x, y = dense()
    x[np.random.default_rng(1).random(x.shape) < 0.15] = np.nan
    return x, y


def with_category() -> Data:
    """The first column has 10,000 levels. The peers take its codes as numbers."""
    x, y = dense()
    x[:, 0] = np.random.default_rng(1).permutation(10_000)[x[:, 0].argsort().argsort() // 3]
    return x, y


def sparse() -> Data:
    rng = np.random.default_rng(1)
    x = scipy.sparse.random_array((10_000, 20_000), density=0.002, format="csr", rng=rng)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x.astype(np.float32), x @ rng.standard_normal(20_000) > 0


def two_outputs() -> Data:
    x, y = numbers()
    return x, np.column_stack([y, x[:, 9] * y])


def counts() -> Data:
    x, y = numbers()
    return x, np.random.default_rng(1).poisson(np.exp(y / 2))


numbers = partial(dense, 15_000, 12, 0)
REGRESSOR = "RandomForestRegressor"

CASES = {
    "entropy": Case(dense, {"criterion": "entropy"}, has_intelex=False),
    "weights": Case(dense, is_weighted=True),
    "weights without bootstrap": Case(dense, {"bootstrap": False}, is_weighted=True),
    "missing values": Case(with_missing, has_intelex=False),
    "10000 levels": Case(with_category, {"categorical_features": [0]}),
    "1000 classes": Case(partial(dense, 10_000, 16, 1000)),
    "all features": Case(dense, {"max_features": None}),
    "depth 4": Case(partial(dense, 200_000), {"max_depth": 4}),
    "leaves of 20": Case(dense, {"min_samples_leaf": 20}),
    "256 leaves": Case(dense, {"max_leaf_nodes": 256}),
    "out of bag": Case(dense, {"oob_score": True}),
    "exact": Case(dense, {"exact": True}, has_intelex=False),
    "one exact tree": Case(partial(dense, 100_000), {}, "DecisionTreeClassifier", False),
    "extra trees": Case(dense, {}, "ExtraTreesClassifier"),
    "extra trees for numbers": Case(numbers, {}, "ExtraTreesRegressor"),
    "sparse": Case(sparse, has_intelex=False),
    "two outputs": Case(two_outputs, {}, REGRESSOR, False),
    "Poisson": Case(counts, {"criterion": "poisson"}, REGRESSOR, False),
    "absolute error": Case(
        partial(dense, 4000, 12, 0), {"criterion": "absolute_error"}, REGRESSOR, False
    ),
    "monotone": Case(numbers, {"monotonic_cst": [1] * 4 + [0] * 8}, REGRESSOR, False),
    "pruning": Case(dense, {"ccp_alpha": 1e-4}, has_intelex=False),
}
STEPS = ["fit", "predict", "pickle", "unpickle"]


def run(names: list[str], threads: int) -> str:
    """A table of boscage's time for each step, and its lead over the fastest peer."""
    rows = []
    for name in names:
        case, data = CASES[name], CASES[name].data()
        ours = _seconds(make("boscage", case, threads), case, data)
        peers = {peer: _seconds(make(peer, case, threads), case, data) for peer in _peers(case)}
        rows.append([name])
        for step, seconds in enumerate(ours):
            best, peer = min((times[step], peer) for peer, times in peers.items())
            rows[-1].append(f"{seconds * 1000:,.1f} ms, {best / seconds:.1f}x {peer}")
        print(*rows[-1], sep="; ", file=sys.stderr)
    return report.table(["feature", *STEPS], rows, n_names=1 + len(STEPS))


def _peers(case: Case) -> Iterator[str]:
    yield "sklearn"
    if case.has_intelex and libraries.is_installed("intelex"):
        yield "intelex"


def make(library: str, case: Case, threads: int) -> Any:
    module, settings = PEER_MODULES.get(library, library), dict(case.settings)
    if "Tree" in case.estimator and "Trees" not in case.estimator:
        module = module.replace("ensemble", "tree")
    else:
        settings |= {"n_estimators": N_TREES, "n_jobs": threads}
    if library != "boscage":
        settings.pop("exact", None)
        settings.pop("categorical_features", None)
    return getattr(importlib.import_module(module), case.estimator)(random_state=0, **settings)


def row_weights(case: Case, y: Any) -> Any:
    return np.random.default_rng(2).random(len(y)) if case.is_weighted else None


def _seconds(model: Any, case: Case, data: Data) -> list[float]:
    """The best time of each step, which is repeated once if it is quick."""
    x, y = data
    weights = row_weights(case, y)
    fit, _ = best_time(lambda: model.fit(x, y, sample_weight=weights))
    predict, _ = best_time(lambda: model.predict(x))
    save, saved = best_time(lambda: pickle.dumps(model))
    load, _ = best_time(lambda: pickle.loads(saved))
    return [fit, predict, save, load]


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    seconds: list[float] = []
    while len(seconds) < 2 and sum(seconds) < 1:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result
