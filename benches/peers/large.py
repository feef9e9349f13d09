"""Very tall and very wide tables, which are generated.

python -m peers.large bytes    # a default regression tree on 2,000,000 x 10, on disk and in memory
python -m peers.large hashed   # 2,000 rows over 2²² sparse columns
python -m peers.large sample   # 5,000,000 x 28 with small bags, beside fastforest's defaults
"""

import ctypes
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import boscage

from .datasets import generate


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def seconds_to_fit(model: Any, x: Any, y: Any) -> float:
    start = time.perf_counter()
    model.fit(x, y)
    return time.perf_counter() - start


def resident_bytes() -> int:
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def tree_bytes() -> None:
    """The memory is what the process gives back when the forest is dropped."""
    data, n_trees = generate(2_000_000, 10, n_classes=0), 20
    noise = 1e-3 * np.random.default_rng(1).standard_normal(len(data.target))
    for target in (data.target, data.target + noise):
        forest = boscage.RandomForestRegressor(n_trees, random_state=0).fit(data.matrix(), target)
        with tempfile.TemporaryDirectory() as folder:
            forest.save(Path(folder, "model.bsc"))
            on_disk = Path(folder, "model.bsc").stat().st_size
        held = resident_bytes()
        del forest
        sizes = [size / n_trees / 1e6 for size in (on_disk, held - resident_bytes())]
        print(f"{target.dtype} targets: {sizes[0]:.1f} MB a tree on disk, {sizes[1]:.1f} in memory")


def hashed() -> None:
    """Each row counts 50 words, drawn from 50,000 by Zipf's law."""
    rng = np.random.default_rng(0)
    words = (50_000 ** rng.random(100_000)).astype(int)
    places = np.arange(100_000) // 50, rng.integers(2**22, size=50_000)[words]
    x = scipy.sparse.csr_matrix((np.ones(100_000, np.float32), places), shape=(2_000, 2**22))
    signal = rng.standard_normal(50_000)[words].reshape(-1, 50).sum(axis=1)
    y = signal > np.median(signal)
    forest = boscage.RandomForestClassifier()
    before, seconds = peak_megabytes(), seconds_to_fit(forest, x, y)
    print(f"{seconds:.2f} s, and {peak_megabytes() - before:.0f} MB more at the peak")


def sample() -> None:
    from fastforest import FastForestClassifier

    data, n_tested = generate(5_200_000, 28, n_classes=2), 200_000
    x, y = data.matrix(), data.target
    ours = boscage.RandomForestClassifier(
        40, max_samples=250_000, min_samples_leaf=10, max_features=0.6, random_state=0
    )
    for forest in (ours, FastForestClassifier(seed=0)):
        seconds = seconds_to_fit(forest, x[n_tested:], y[n_tested:])
        accuracy = np.mean(forest.predict(x[:n_tested]) == y[:n_tested])
        print(f"{type(forest).__name__}: {seconds:.1f} s, accuracy {accuracy:.4f}", flush=True)


if __name__ == "__main__":
    {"bytes": tree_bytes, "hashed": hashed, "sample": sample}[sys.argv[1]]()
