"""How boscage's time and memory change with its threads, and with ten times the data."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from . import report
from .breadth import Data, best_time, dense
from .timing import peak_memory

USUAL = {"rows": 20_000, "columns": 40, "classes": 10, "levels": 100}


def run(threads: int) -> str:
    return f"{_by_threads(threads)}\n\n{_by_size(threads)}"


def _by_threads(threads: int) -> str:
    """A serial stage leaves threads idle, so the idle share bounds all such stages together."""
    import boscage

    forest = partial(boscage.RandomForestClassifier, 100, oob_score=True, random_state=0)
    x, y = dense(200_000, 28, 2)
    model = forest().fit(x, y)
    jobs: dict[str, Callable[[int], Any]] = {
        "forest, with out of bag": lambda n: forest(n_jobs=n).fit(x, y),
        "one exact tree": lambda n: boscage.RandomForestClassifier(
            1, bootstrap=False, max_features=None, exact=True, n_jobs=n
        ).fit(x, y),
        "predict": lambda n: model.set_params(n_jobs=n).predict(x),
    }
    rows = []
    for name, job in jobs.items():
        # Taking turns, so that both meet the same noise from the machine.
        turns = [(_clocks(partial(job, 1)), _clocks(partial(job, threads))) for _ in range(3)]
        (alone, _), (wall, busy) = (min(runs) for runs in zip(*turns, strict=True))
        idle = 1 - busy / wall / threads
        rows.append([name, f"{alone:.2f}", f"{wall:.2f}", f"{alone / wall:.2f}x", f"{idle:.1%}"])
    header = ["200,000 x 28", "1 thread, s", f"{threads} threads, s", "gain", "idle"]
    return report.table(header, rows)


def _clocks(call: Callable[[], Any]) -> tuple[float, float]:
    """The seconds that a call takes, and the seconds that its threads work."""
    start, busy = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - start, time.process_time() - busy


def _by_size(threads: int) -> str:
    shapes = [USUAL, *(USUAL | {name: 10 * size} for name, size in USUAL.items())]
    # A process for each, so that none reuses the memory of another.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as processes:
        usual, *larger = processes.map(partial(_costs, threads), shapes)
    rows = [["usual", f"{usual[0]:.2f} s", f"{usual[1] * 1000:.0f} ms", f"{usual[2] / 1e6:.0f} MB"]]
    for name, costs in zip(USUAL, larger, strict=True):
        ratios = (f"{cost / base:.1f}x" for cost, base in zip(costs, usual, strict=True))
        rows.append([f"10 times the {name}", *ratios])
    shape = ", ".join(f"{size:,} {name}" for name, size in USUAL.items())
    return report.table([shape, "fit", "predict", "memory"], rows)


def _costs(threads: int, shape: dict[str, int]) -> tuple[float, float, float]:
    import boscage

    x, y = _table(**shape)
    model = boscage.RandomForestClassifier(n_jobs=threads, categorical_features=[0])
    _, memory = peak_memory(lambda: model.fit(x, y))
    fit, predict = best_time(lambda: model.fit(x, y)), best_time(lambda: model.predict(x))
    return fit[0], predict[0], np.nan if memory is None else memory


def _table(rows: int, columns: int, classes: int, levels: int) -> Data:
    x, y = dense(rows, columns, classes)
    ranks = x[:, 0].argsort().argsort()
    x[:, 0] = np.random.default_rng(1).permutation(levels)[ranks * levels // rows]
    return x, y
