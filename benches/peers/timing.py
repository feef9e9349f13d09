"""The one way in which every Python library is measured. ranger.R follows the same steps."""

import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .forest import Forest
from .job import Job, Measurement, score

WARM_UP_ROWS, WARM_UP_FEATURES = 100, 4


def measure(make_forest: type[Forest], job: Job) -> Measurement:
    x_train, y_train, x_test = job.load("x_train"), job.load("y_train"), job.load("x_test")
    _warm_up(make_forest(job))

    forest = make_forest(job)
    x, y = forest.features(x_train), forest.target(y_train)
    first_fit, memory = peak_memory(lambda: forest.fit(x, y))
    fit = [first_fit]
    while len(fit) < job.repeats and sum(fit) < job.fit_budget:
        forest = make_forest(job)  # Frees the last model outside the timing.
        fit.append(_seconds(lambda: forest.fit(x, y)))  # noqa: B023

    batch = forest.features(x_test)
    predict = [_seconds(lambda: forest.predict(batch))]
    predict += _repeat(lambda _: forest.predict(batch), job.repeats, job.predict_budget)
    predicted = forest.decode(forest.predict(batch))

    rows = [forest.features(row[np.newaxis]) for row in x_test[:10]]
    one_row = []
    for threads in sorted({job.threads, 1}):
        forest.use_threads(threads)
        calls = _repeat(
            lambda call: forest.predict(rows[call % len(rows)]),
            job.one_row_calls,
            job.predict_budget / 2,
        )
        one_row.append(statistics.median(calls))

    return Measurement(
        version=forest.version(),
        fit=fit,
        predict=predict,
        one_row=min(one_row),
        memory_bytes=memory,
        model_bytes=forest.saved_bytes(),
        score=score(job.load("y_test"), predicted, job.is_classification),
    )


def _warm_up(forest: Forest) -> None:
    """Loads the library's code and starts its threads, on a table too small to leave a trace."""
    x = np.random.default_rng(0).random((WARM_UP_ROWS, WARM_UP_FEATURES), dtype=np.float32)
    y = (x[:, 0] > 0.5).astype(np.intp if forest.job.is_classification else np.float32)
    forest.fit(forest.features(x), forest.target(y))
    forest.predict(forest.features(x))


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _repeat(call: Callable[[int], object], most: int, budget: float) -> list[float]:
    """The seconds of `call(0)`, `call(1)`, and so on: one at least, then while the budget lasts."""
    seconds: list[float] = []
    while len(seconds) < most and sum(seconds) < budget:
        seconds.append(_seconds(lambda: call(len(seconds))))
    return seconds


def peak_memory(call: Callable[[], object]) -> tuple[float, int | None]:
    """The seconds of a call, and how far resident memory rose during it."""
    before = _reset_peak_memory()
    seconds = _seconds(call)
    return seconds, None if before is None else _status_bytes("VmHWM") - before


def _reset_peak_memory() -> int | None:
    """The resident bytes, from which the peak starts again. None where there is no /proc."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return _status_bytes("VmRSS")


def _status_bytes(field: str) -> int:
    [kibibytes] = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(kibibytes)
